package jev

import (
	"fmt"
	"time"
)

// A Cause says in a few words why questions went unanswered.
type Cause string

// The causes.
const (
	NoKey       Cause = "no API key"
	BadKey      Cause = "the key was refused"
	NoCredit    Cause = "the account has no credit"
	Firewall    Cause = "a firewall blocked the content"
	TooLarge    Cause = "a question is too large"
	Rejected    Cause = "the request was rejected"
	Redirected  Cause = "the server redirected the request"
	RateLimited Cause = "rate limited"
	ServerError Cause = "server error"
	Timeout     Cause = "timed out"
	Canceled    Cause = "canceled"
	Unreachable Cause = "the server is unreachable"
	CutReply    Cause = "the reply was cut short"
	BadAnswer   Cause = "invalid answer"
)

// passes reports whether the same request may succeed a moment later.
func (c Cause) passes() bool {
	return c == RateLimited || c == ServerError || c == Timeout || c == Unreachable || c == CutReply
}

// concernsOneBatch reports whether other questions may still be answered.
func (c Cause) concernsOneBatch() bool {
	return c == Firewall || c == TooLarge || c == Rejected || c == BadAnswer
}

// needsUser reports whether no request can succeed until the user acts.
func (c Cause) needsUser() bool { return c == NoKey || c == BadKey || c == NoCredit }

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
	case e.Cause == NoKey || e.Cause == BadKey:
		return "run 'jevctx login' to store a key"
	case e.Cause == NoCredit:
		return "add credit, then run 'jevctx judge'"
	case e.Cause == Redirected || e.Cause == Unreachable && !e.Paused:
		return "check the network and the endpoint that 'jevctx status' shows"
	case e.Cause == Timeout && !e.Paused:
		return "allow more time with 'jevctx config jev-timeout 2m'"
	case e.Cause == Firewall && !e.Paused:
		return "'jevctx judge --preview' prints the text that was not accepted"
	}
	return "run 'jevctx judge' to try again"
}
