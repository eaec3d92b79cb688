// Package jevtest is a strict Jev server on loopback, for tests.
//
// It enforces the documented schema and limits, answers from a script and can
// play each known fault. It proves the protocol, and says nothing of Jev's quality.
package jevtest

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

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/jevctx/jevctx/judge/jev"
)

// Key is the key that a server accepts, and Model the version that answers.
const (
	Key   = "jevtest-made-up-credential"
	Model = "jev-1.14.0"
)

const maxBodyBytes = 32 << 20

// A Server plays Jev. Its methods may be called while it serves.
type Server struct {
	URL string

	mu       sync.Mutex
	script   script
	requests []Request
	running  int
	busiest  int
}

type script struct {
	key              string
	answer           func(Question) Answer
	fault            func(Request) Fault
	latency          time.Duration
	questionTokens   int
	allRequestTokens int
}

// A Request is what the server received. State and Questions are set if the body was valid.
type Request struct {
	// Number counts from 1.
	Number    int
	Header    http.Header
	Body      string
	Model     string
	State     string
	Questions []Question
}

// New starts a server that stops with the test. Until told otherwise it gives every question the zero [Answer].
func New(t interface{ Cleanup(func()) }) *Server {
	s := &Server{script: script{
		key:              Key,
		answer:           func(Question) Answer { return Answer{} },
		fault:            func(Request) Fault { return None },
		questionTokens:   32_000,
		allRequestTokens: 64_000,
	}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/systemone", s.evaluate)
	routes.HandleFunc("GET /v1/models", s.listModels)
	server := httptest.NewServer(routes)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Config returns the settings of a client of this server.
func (s *Server) Config() jev.Config { return jev.Config{BaseURL: s.URL, Key: Key} }

// Client returns a client of this server.
func (s *Server) Client() *jev.Client {
	client, err := jev.New(s.Config())
	if err != nil {
		panic(err)
	}
	return client
}

// Env returns the variables that point a command at this server.
func (s *Server) Env() []string {
	return []string{jev.URLVariable + "=" + s.URL, jev.KeyVariable + "=" + Key}
}

// Answer scripts the answers. The function is called concurrently.
func (s *Server) Answer(answer func(Question) Answer) { s.locked(func() { s.script.answer = answer }) }

// Fail plays a fault on every request from now on. [None] ends it.
func (s *Server) Fail(fault Fault) { s.FailWhen(func(Request) Fault { return fault }) }

// FailWhen picks the fault for each valid request. The function is called concurrently.
func (s *Server) FailWhen(pick func(Request) Fault) { s.locked(func() { s.script.fault = pick }) }

// Delay makes every reply wait.
func (s *Server) Delay(latency time.Duration) { s.locked(func() { s.script.latency = latency }) }

// RequireKey changes the key that is accepted. With "", none is needed.
func (s *Server) RequireKey(key string) { s.locked(func() { s.script.key = key }) }

// Limit sets the most tokens for the state with one question, and with all of them.
func (s *Server) Limit(question, request int) {
	s.locked(func() {
		s.script.questionTokens = question
		s.script.allRequestTokens = request
	})
}

// Requests returns every request for answers so far, refused ones too.
func (s *Server) Requests() (requests []Request) {
	s.locked(func() { requests = slices.Clone(s.requests) })
	return requests
}

// Sent returns the bodies of all requests, one to a line.
func (s *Server) Sent() string {
	var bodies strings.Builder
	for _, request := range s.Requests() {
		bodies.WriteString(request.Body + "\n")
	}
	return bodies.String()
}

// Busiest returns the most requests that were in progress at once.
func (s *Server) Busiest() (count int) {
	s.locked(func() { count = s.busiest })
	return count
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *Server) evaluate(w http.ResponseWriter, r *http.Request) {
	request := Request{Header: r.Header}
	refused := request.read(r)
	var script script
	s.locked(func() {
		request.Number = len(s.requests) + 1
		s.requests = append(s.requests, request)
		s.running++
		s.busiest = max(s.busiest, s.running)
		script = s.script
	})
	defer s.locked(func() { s.running-- })
	select {
	case <-time.After(script.latency):
	case <-r.Context().Done():
		return
	}
	w.Header().Set("X-Typesafe-Request-Id", fmt.Sprintf("req_%d", request.Number))
	if script.authenticate(r).play(w, r, nil) {
		return
	}
	if refused != nil {
		writeJSON(w, refused.status, object{"detail": refused.detail})
		return
	}
	longest, total := request.tokens()
	fault := script.fault(request)
	if longest > script.questionTokens || total > script.allRequestTokens {
		fault = TooLarge
	}
	answers := object{}
	for _, question := range request.Questions {
		answers[question.ID] = question.encode(script.answer(question))
	}
	reply := &reply{request, object{"model": Model, "answers": answers, "usage": object{"input_tokens": total, "output_tokens": 18 * len(answers)}}}
	if !fault.play(w, r, reply) {
		writeJSON(w, http.StatusOK, reply.body)
	}
}

func (s *Server) listModels(w http.ResponseWriter, r *http.Request) {
	var script script
	s.locked(func() { script = s.script })
	if !script.authenticate(r).play(w, r, nil) {
		writeJSON(w, http.StatusOK, object{"models": []object{
			{"name": jev.DefaultModel, "description": "A scripted stand-in", "release_date": "2026-10-14T00:00:00+00:00"},
		}})
	}
}

func (s script) authenticate(r *http.Request) Fault {
	switch header := r.Header.Get("Authorization"); {
	case s.key == "" || header == "Bearer "+s.key:
		return None
	case header == "":
		return missingKey
	}
	return BadKey
}

func (request *Request) read(r *http.Request) *refusal {
	var body io.Reader = r.Body
	switch r.Header.Get("Content-Encoding") {
	case "":
	case "gzip":
		reader, err := gzip.NewReader(r.Body)
		if err != nil {
			return badBody(err.Error())
		}
		body = reader
	case "zstd":
		reader, err := zstd.NewReader(r.Body)
		if err != nil {
			return badBody(err.Error())
		}
		defer reader.Close()
		body = reader
	default:
		return &refusal{http.StatusUnsupportedMediaType, "Unsupported Content-Encoding"}
	}
	data, err := io.ReadAll(io.LimitReader(body, maxBodyBytes+1))
	request.Body = string(data)
	switch {
	case err != nil:
		return badBody(err.Error())
	case len(data) > maxBodyBytes:
		return &refusal{http.StatusRequestEntityTooLarge, "The body is over 32 MiB"}
	case !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"):
		return badBody("Content-Type must be application/json")
	}
	return request.parse()
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
