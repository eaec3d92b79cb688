// Package modeltest is a scripted language model on loopback, for testing inside real agent hosts.
//
// It speaks Anthropic Messages, also as Vertex and Bedrock do, OpenAI Responses,
// Chat Completions and Gemini. It records every
// request, and rejects what a provider would: a call without its result or the reverse,
// an empty message, and thinking that was signed over a different prefix.
//
// It keeps a prefix cache by each provider's documented rules, and bills at list
// prices. A token is four bytes.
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
	"time"

	"github.com/klauspost/compress/zstd"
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
	// When, if set, keeps the step for the first request that it accepts, so that two conversations can share a script.
	When func(Request) bool
	// Parallel are further calls in the same reply.
	Parallel []Step
	Text     string
	// Thought, when set, is about how many tokens the model thinks before it replies.
	Thought int
	// Tokens, when set, is reported as the request's size. The bill goes by the true size.
	Tokens int
}

func (s Step) calls() []Step {
	if s.Tool == "" {
		return nil
	}
	return append([]Step{s}, s.Parallel...)
}

// A Request is what the model was sent.
type Request struct {
	Path   string
	Header http.Header
	Body   string
	// Aside marks a request for a summary, a title or a warm cache, which takes no step of the script.
	Aside bool
	// Renewal marks a request for no output at all.
	Renewal bool
	Tools   []string
	// Results are keyed by call id.
	Results map[string]Result
	// Messages are in a canonical form, without cache markers, so that prefixes can be compared.
	Messages []string
	// Thinking counts the signed blocks that were sent back.
	Thinking int
	// DroppedReasoning counts the further ones that GPT, from 6.2, discards without an error since their prefix has changed.
	DroppedReasoning int
	Usage            Usage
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
	cache    cache
	bill     Usage
	// skipped is how far the cache's clock is ahead of the real one.
	skipped time.Duration
	// speed is how many times as fast as the real one it has run since the start.
	speed   float64
	started time.Time
}

// Start returns a model that ends every turn at once until it is given a script.
func Start() *Model {
	m := &Model{cache: cache{}, speed: 1, started: time.Now()}
	m.Server = httptest.NewServer(http.HandlerFunc(m.serve))
	return m
}

// Bill returns the total of all requests so far, those aside from the script included.
func (m *Model) Bill() Usage {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.bill
}

// Idle ages the cache, as if that much time had passed.
func (m *Model) Idle(pause time.Duration) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.skipped += pause
}

// ShortenCache makes a five-minute cache last that long. It must be called before the first request.
func (m *Model) ShortenCache(lifetime time.Duration) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.speed = float64(5*time.Minute) / float64(lifetime)
}

func (m *Model) now() time.Time {
	return m.started.Add(m.skipped + time.Duration(m.speed*float64(time.Since(m.started))))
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
	accepted = m.requests
	rejected = m.rejected
	m.requests = nil
	m.rejected = nil
	return accepted, rejected
}

type object = map[string]any

// An exchange is a request that has been read, and the way to answer it.
type exchange struct {
	Request
	prompt *prompt
	// thinking returns the signature of a reply's thinking, or nothing if it has none.
	thinking func(step Step, serial int) string
	// write returns the reply in one piece and as a stream.
	write func(reply) (whole object, events []object)
}

// A reply is a step as the model takes it. The serial number keeps ids distinct.
type reply struct {
	Step
	serial    int
	signature string
	usage     Usage
}

// An api is one of the protocols, with its provider's cache and prices.
type api struct {
	read   func(body gjson.Result) (exchange, error)
	cache  func(cache, *prompt, time.Time) Usage
	prices prices
	// last ends a stream.
	last string
}

var (
	messagesAPI  = api{readMessages, cache.atBreakpoints, anthropicPrices, ""}
	responsesAPI = api{readResponses, cache.automatic, openAIPrices, ""}
	chatAPI      = api{readChat, cache.automatic, openAIPrices, "data: [DONE]\n\n"}
	geminiAPI    = api{readGemini, cache.implicit, geminiPrices, ""}
)

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	route, found := routeOf(r.URL)
	if !found || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	if r.Header.Get("Content-Encoding") == "zstd" {
		body, _ = zstd.DecodeTo(nil, body)
	}
	whole, events, err := m.answer(route, r, body)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case err != nil:
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, encode(object{"type": "error", "error": object{"type": "invalid_request_error", "message": err.Error()}}))
	case route.stream != nil:
		route.stream(w, events)
	case gjson.GetBytes(body, "stream").Bool():
		streamEvents(w, events)
		fmt.Fprint(w, route.last)
	default:
		fmt.Fprint(w, encode(whole))
	}
}

func (m *Model) answer(a route, request *http.Request, body []byte) (whole object, events []object, err error) {
	e, err := a.read(gjson.ParseBytes(a.withModel(body)))
	e.Path = request.URL.Path
	e.Header = request.Header
	e.Body = string(body)

	m.mutex.Lock()
	defer m.mutex.Unlock()
	if err != nil {
		m.rejected = append(m.rejected, Rejection{e.Request, err})
		return nil, nil, err
	}
	m.replies++
	r := reply{Step: m.nextStep(e.Request), serial: m.replies}
	if e.thinking != nil && !e.Aside {
		r.signature = e.thinking(r.Step, r.serial)
	}
	e.Usage = a.cache(m.cache, e.prompt, m.now())
	e.Usage.Output = thinkingTokens(r.signature) + tokensIn(r.Text)
	for _, call := range r.calls() {
		e.Usage.Output += tokensIn(call.CallID + encode(call.Input))
	}
	e.Usage.Requests = 1
	if e.Renewal {
		e.Usage.Renewals = 1
	}
	e.Usage.Dollars = a.prices.of(e.Usage)
	m.requests = append(m.requests, e.Request)
	m.bill = m.bill.plus(e.Usage)
	r.usage = e.Usage
	if r.Tokens != 0 {
		r.usage = Usage{Uncached: r.Tokens, Output: e.Usage.Output}
	}
	whole, events = e.write(r)
	return whole, events, nil
}

func (m *Model) nextStep(request Request) Step {
	step := Step{Text: "Done."}
	switch {
	case request.Renewal:
		step.Text = ""
	case gjson.Get(request.Body, "max_tokens").Raw == "1":
		step.Text = "."
	case request.Aside:
		step.Text = summary
		if last := len(request.Messages) - 1; last >= 0 && strings.Contains(request.Messages[last], "<summary>") {
			step.Text = "<summary>" + summary + "</summary>"
		}
	default:
		if next := slices.IndexFunc(m.script, func(s Step) bool { return s.When == nil || s.When(request) }); next >= 0 {
			step = m.script[next]
			m.script = slices.Delete(slices.Clone(m.script), next, next+1)
		}
	}
	if step.InputFrom != nil {
		step.Input = step.InputFrom(request)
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
