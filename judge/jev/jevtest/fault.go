package jevtest

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	"github.com/jevctx/jevctx/judge/jev"
)

// A Fault is one way in which the service fails.
type Fault string

// The faults. The three faulty answers spoil the last answer of a request.
const (
	None           Fault = ""
	Hang           Fault = "hang"
	Disconnect     Fault = "disconnect"
	Redirect       Fault = "307"
	TooLarge       Fault = "400-size"
	BadKey         Fault = "401"
	NoCredit       Fault = "402"
	missingKey     Fault = "403-json"
	Firewall       Fault = "403-html"
	Invalid        Fault = "422"
	RateLimit      Fault = "429"
	RateLimitLong  Fault = "429-long"
	internalError  Fault = "500"
	Overloaded     Fault = "529"
	CutBody        Fault = "cut-body"
	notJSON        Fault = "not-json"
	MissingAnswer  Fault = "missing-answer"
	MistypedAnswer Fault = "mistyped-answer"
	OutOfRange     Fault = "out-of-range"
)

// Faults maps every fault to the cause that a client with a key reports. [Hang] lasts until the client gives up.
func Faults() map[Fault]jev.Cause {
	return map[Fault]jev.Cause{
		Hang:           "timed out",
		Disconnect:     "the server is unreachable",
		Redirect:       "the server redirected the request",
		TooLarge:       "a question is too large",
		BadKey:         "the key was refused",
		NoCredit:       "the account has no credit",
		missingKey:     "the key was refused",
		Firewall:       "a firewall blocked the content",
		Invalid:        "the request was rejected",
		RateLimit:      "rate limited",
		RateLimitLong:  "rate limited",
		internalError:  "server error",
		Overloaded:     "server error",
		CutBody:        "the reply was cut short",
		notJSON:        "invalid answer",
		MissingAnswer:  "invalid answer",
		MistypedAnswer: "invalid answer",
		OutOfRange:     "invalid answer",
	}
}

// A reply is what the server would send were there no fault.
type reply struct {
	request Request
	body    object
}

// play reports whether it has answered the request. Otherwise the reply, which it may have spoiled, is still to be sent.
func (f Fault) play(w http.ResponseWriter, r *http.Request, reply *reply) bool {
	refuse := func(status int, kind, message string) {
		writeJSON(w, status, object{"detail": object{"error_type": kind, "message": message}})
	}
	page := func(status int, title string) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "<!DOCTYPE html><title>"+title+"</title>")
	}
	switch f {
	case None:
		return false
	case MissingAnswer, MistypedAnswer, OutOfRange:
		reply.spoil(f)
		return false
	case Hang:
		<-r.Context().Done()
	case Disconnect:
		panic(http.ErrAbortHandler)
	case Redirect:
		http.Redirect(w, r, r.URL.Path+"?redirected", http.StatusTemporaryRedirect)
	case TooLarge:
		writeJSON(w, http.StatusBadRequest, object{"detail": object{"error_type": "max_tokens_exceeded"}})
	case BadKey:
		// Some gateways echo the key, and a client must not pass it on.
		refuse(http.StatusUnauthorized, "authentication_error", "Cannot authenticate with "+r.Header.Get("Authorization"))
	case NoCredit:
		refuse(http.StatusPaymentRequired, "billing_error", "The balance is used up")
	case missingKey:
		refuse(http.StatusForbidden, "authentication_error", "Must supply an API key")
	case Firewall:
		page(http.StatusForbidden, "Attention Required")
	case Invalid:
		writeJSON(w, http.StatusUnprocessableEntity, object{"detail": []object{
			{"loc": []string{"body", "state"}, "msg": "Input is not valid", "type": "value_error", "input": reply.request.Body},
		}})
	case RateLimit:
		w.Header().Set("Retry-After-Ms", "20")
		refuse(http.StatusTooManyRequests, "rate_limit_error", "Slow down")
	case RateLimitLong:
		w.Header().Set("Retry-After", "120")
		refuse(http.StatusTooManyRequests, "rate_limit_error", "Slow down")
	case internalError:
		page(http.StatusInternalServerError, "Internal Server Error")
	case Overloaded:
		w.WriteHeader(529)
	case CutBody:
		whole, _ := json.Marshal(reply.body)
		w.Header().Set("Content-Length", strconv.Itoa(len(whole)))
		_, _ = w.Write(whole[:len(whole)/2])
	case notJSON:
		page(http.StatusOK, "Sign in to this network")
	default:
		panic("jevtest: unknown fault " + f)
	}
	return true
}

func (r *reply) spoil(fault Fault) {
	last := r.request.Questions[len(r.request.Questions)-1]
	answers := r.body["answers"].(object)
	answer := answers[last.ID].(object)
	switch {
	case fault == MissingAnswer:
		delete(answers, last.ID)
	case fault == MistypedAnswer && last.Type == "choice":
		answer["choice"] = 0
	case fault == MistypedAnswer:
		answer[last.Type] = "0"
	case last.Type == "choice":
		answer["choice"] = "an option that was not offered"
	default:
		answer[last.Type] = -0.5
	}
}
