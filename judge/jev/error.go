package jev

import (
	"fmt"
	"slices"
	"time"
)

// A Cause says in a few words why questions went unanswered.
type Cause string

// The causes.
const (
	noKey       Cause = "no API key"
	badKey      Cause = "the key was refused"
	noCredit    Cause = "the account has no credit"
	firewall    Cause = "a firewall blocked the content"
	tooLarge    Cause = "a question is too large"
	rejected    Cause = "the request was rejected"
	redirected  Cause = "the server redirected the request"
	rateLimited Cause = "rate limited"
	serverError Cause = "server error"
	timedOut    Cause = "timed out"
	canceled    Cause = "canceled"
	unreachable Cause = "the server is unreachable"
	cutReply    Cause = "the reply was cut short"
	badAnswer   Cause = "invalid answer"
)

// isTemporary reports whether the same request may succeed a moment later.
func (c Cause) isTemporary() bool {
	return slices.Contains([]Cause{rateLimited, serverError, timedOut, unreachable, cutReply}, c)
}

// concernsOneBatch reports whether other questions may still be answered.
func (c Cause) concernsOneBatch() bool {
	return slices.Contains([]Cause{firewall, tooLarge, rejected, badAnswer}, c)
}

// needsUser reports whether no request can succeed until the user acts.
func (c Cause) needsUser() bool { return c == noKey || c == badKey || c == noCredit }

// An Error says why Jev left questions unanswered. It never holds the key.
type Error struct {
	Cause Cause `json:"cause"`
	// Status is the HTTP status, if there was one.
	Status int    `json:"status,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Paused is set when nothing was sent, because of an earlier failure with this cause.
	Paused bool `json:"-"`

	retryAfter time.Duration
}

func (e *Error) Error() string {
	text := "jev: " + string(e.Cause)
	if e.Paused {
		text = "jev is paused: " + string(e.Cause)
	}
	if e.Status != 0 {
		text += fmt.Sprintf(" (HTTP %d)", e.Status)
	}
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	return text
}

// Hint returns the user's next step.
func (e *Error) Hint() string {
	switch {
	case e.Cause == noKey || e.Cause == badKey:
		return "run 'jevctx login' to store a key"
	case e.Cause == noCredit:
		return "add credit, then run 'jevctx judge'"
	case e.Cause == redirected || e.Cause == unreachable && !e.Paused:
		return "check the network and the endpoint that 'jevctx status' shows"
	case e.Cause == timedOut && !e.Paused:
		return "allow more time with 'jevctx config jev-timeout 2m'"
	case e.Cause == firewall && !e.Paused:
		return "'jevctx judge --preview' prints the text that was not accepted"
	}
	return "run 'jevctx judge' to try again"
}
