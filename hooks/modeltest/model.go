// Package modeltest is a scripted language model on loopback, for testing inside real agent hosts.
//
// It speaks Anthropic Messages and OpenAI Responses, records every request, and
// rejects what a provider would: a call without its result or the reverse, an
// empty message, and thinking that was signed over a different prefix.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// summary is the model's answer to any request for a summary or a title.
const summary = "## Objective\n- Scripted summary.\n\n## Work State\n- Done.\n\n## Next Move\n- None."

// A Step is one scripted reply: a tool call or, with no tool, the end of the turn.
type Step struct {
	// CallID, Tool and Input make the call. A string input is sent as a custom tool call.
	CallID, Tool string
	Input        any
	// InputFrom, when set, derives the input from the request that is being answered.
	InputFrom func(Request) any
	Text      string
	// Tokens, when set, is reported as the request's size.
	Tokens int
}

// A Request is what the model was sent.
type Request struct {
	Body string
	// Aside marks a request for a summary or a title, which takes no step of the script.
	Aside bool
	Tools []string
	// Results are keyed by call id.
	Results map[string]Result
	// Messages are in a canonical form, without cache markers, so that prefixes can be compared.
	Messages []string
	// Thinking counts the signed blocks that were sent back.
	Thinking int
}

// A Result is a tool's answer as the model saw it.
type Result struct {
	Text   string
	Failed bool
}

// Extends reports whether the request starts with every message of an earlier one.
func (r Request) Extends(earlier Request) bool {
	return len(r.Messages) >= len(earlier.Messages) && slices.Equal(r.Messages[:len(earlier.Messages)], earlier.Messages)
}

// A Rejection is a request that a provider would refuse.
type Rejection struct {
	Request Request
	Reason  error
}

// A Model is a running server.
type Model struct {
	*httptest.Server

	mutex    sync.Mutex
	script   []Step
	requests []Request
	rejected []Rejection
	replies  int
}

// Start returns a model that ends every turn at once until it is given a script.
func Start() *Model {
	m := new(Model)
	routes := http.NewServeMux()
	routes.Handle("POST /v1/messages", m.endpoint(readMessages))
	routes.Handle("POST /v1/responses", m.endpoint(readResponses))
	m.Server = httptest.NewServer(routes)
	return m
}

// Script replaces the steps still to come.
func (m *Model) Script(steps ...Step) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.script = steps
}

// Take returns the requests accepted and rejected since it was last called.
func (m *Model) Take() (accepted []Request, rejected []Rejection) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	accepted, rejected = m.requests, m.rejected
	m.requests, m.rejected = nil, nil
	return accepted, rejected
}

// A replier answers a request with a step, in one piece and as a stream. The serial number keeps ids distinct.
type replier func(step Step, serial int) (whole object, events []object)

type object = map[string]any

func (m *Model) endpoint(read func(body gjson.Result) (Request, replier, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request, reply, err := read(gjson.ParseBytes(body))
		request.Body = string(body)

		m.mutex.Lock()
		defer m.mutex.Unlock()
		if err != nil {
			m.rejected = append(m.rejected, Rejection{request, err})
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, encode(object{"type": "error", "error": object{"type": "invalid_request_error", "message": err.Error()}}))
			return
		}
		m.requests = append(m.requests, request)
		m.replies++
		whole, events := reply(m.nextStep(request), m.replies)
		if !gjson.GetBytes(body, "stream").Bool() {
			fmt.Fprint(w, encode(whole))
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encode(event))
		}
	}
}

func (m *Model) nextStep(request Request) Step {
	step := Step{Text: "Done."}
	switch {
	case request.Aside:
		step.Text = summary
		if strings.Contains(request.Messages[len(request.Messages)-1], "<summary>") {
			step.Text = "<summary>" + summary + "</summary>"
		}
	case len(m.script) > 0:
		step, m.script = m.script[0], m.script[1:]
	}
	if step.InputFrom != nil {
		step.Input = step.InputFrom(request)
	}
	if step.Tokens == 0 {
		step.Tokens = len(request.Body) / 4
	}
	return step
}

func asksForSummary(prompt string) bool {
	return strings.Contains(strings.ToLower(prompt), "summar") && !strings.Contains(prompt, "Scripted summary")
}

// textOf joins the text parts of content, which may also be a plain string.
func textOf(content gjson.Result) string {
	if content.Type == gjson.String {
		return content.Str
	}
	var parts []string
	for _, text := range content.Get("#.text").Array() {
		parts = append(parts, text.Str)
	}
	return strings.Join(parts, "\n")
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
