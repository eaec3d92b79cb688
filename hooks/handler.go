// Package hooks puts jevctx to work inside coding agents.
//
// Each host has a small plugin that passes an event to "jevctx hook" and applies the answer. Pi and OpenCode ask for
// a view before each request (request.go). Claude Code goes through a proxy where it may (route.go), and otherwise
// has the host rewrite its history (due.go, rewrite.go and confirm.go).
//
// A hook fails open: whatever goes wrong is logged and answered with an error that the plugin passes over,
// never with an exit status.
package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/install"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// A handler answers one event of one host.
type handler struct {
	host  *install.Host
	event protocol.Event
	// store is the store's folder.
	store    string
	layers   settings.Layers
	sessions *sessions.Manager
	// repo is for the model's tools, which only read.
	repo *branch.Repo
	// opened are the repos of the sessions that the event has loaded. They are closed once it is answered.
	opened []*branch.Repo
}

// Serve reads one of a host's events and writes its answer.
// Given a known host, it fails only if the answer cannot be written.
func Serve(ctx context.Context, hostName string, repo *branch.Repo, in io.Reader, out io.Writer) error {
	host, err := hostNamed(hostName)
	if err != nil {
		return err
	}
	event, reply, err := readEvent(host, in)
	h := &handler{host: host, event: event, store: repo.Store.Dir(), repo: repo}
	var answer protocol.Answer
	if err == nil && event.Kind != "" {
		answer, err = h.answer(ctx)
	}
	if err != nil {
		h.logFailure(err, false)
		answer = protocol.Answer{Error: explain(err)}
	}
	shaped := reply(answer)
	if shaped == nil {
		return nil
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(shaped)
}

// readEvent returns an event with no kind if the host's own event is of no interest.
// The reply function gives an answer the shape that the sender expects, even after an error.
func readEvent(host *install.Host, in io.Reader) (event protocol.Event, reply func(protocol.Answer) any, _ error) {
	reply = func(answer protocol.Answer) any { return answer }
	data, err := stream.Read("-", in)
	if err != nil {
		return event, reply, fmt.Errorf("read the event: %w", err)
	}
	payload, rest, err := cutJSON(data)
	if err != nil {
		return event, reply, fmt.Errorf("stdin holds no JSON event: %w", err)
	}
	if host.Translate != nil && gjson.GetBytes(payload, "hook_event_name").Exists() {
		event, reply, wanted := host.Translate(payload)
		if !wanted {
			event.Kind = ""
		}
		return event, reply, nil
	}
	if err := json.Unmarshal(payload, &event); err != nil {
		return event, reply, fmt.Errorf("decode the event: %w", err)
	}
	if event.Kind == "" {
		return event, reply, errors.New(`the event has no "event" field`)
	}
	event.Transcript = bytes.TrimSpace(rest)
	return event, reply, nil
}

// cutJSON splits data after its first value.
func cutJSON(data []byte) (value json.RawMessage, rest []byte, err error) {
	// Usually nothing follows, and a decoder would copy a long output and read it twice.
	if json.Valid(data) {
		return data, nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	err = decoder.Decode(&value)
	return value, data[decoder.InputOffset():], err
}

// methods holds the method that answers each kind of event.
var methods = map[protocol.Kind]func(*handler, context.Context) (protocol.Answer, error){
	protocol.KindStart:    (*handler).start,
	protocol.KindPrompt:   (*handler).prompt,
	protocol.KindRequest:  (*handler).request,
	protocol.KindRoute:    (*handler).route,
	protocol.KindDefer:    (*handler).chooseDeferred,
	protocol.KindDeferred: (*handler).noteDeferred,
	protocol.KindIdle:     (*handler).idle,
	protocol.KindDue:      (*handler).due,
	protocol.KindSweep:    (*handler).sweep,
	protocol.KindSwept:    (*handler).confirmSweep,
	protocol.KindOutput:   (*handler).output,
	protocol.KindTurn:     (*handler).turn,
	protocol.KindJudge:    (*handler).judge,
	protocol.KindCompact:  (*handler).compact,
	protocol.KindCommand:  (*handler).command,
	protocol.KindStatus:   (*handler).showStatus,
	protocol.KindTool:     (*handler).runTool,
}

func (h *handler) answer(ctx context.Context) (_ protocol.Answer, err error) {
	// A panic ends a Go program with status 2, which a command hook's host takes for a veto.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	defer h.closeOpened()
	method, known := methods[h.event.Kind]
	if !known {
		return protocol.Answer{}, errors.New("no such event")
	}
	layers, err := settings.Load()
	if err != nil {
		return protocol.Answer{}, err
	}
	h.layers = layers.ForHook()
	options := sessions.Options{Layers: h.layers}
	if holdsUpAgent := h.event.Kind != protocol.KindJudge && h.event.Kind != protocol.KindCommand; holdsUpAgent {
		options.LockTimeout = sessions.HookLockTimeout
	}
	h.sessions = sessions.New(h.repo.Store, options)
	if h.event.Agent != "" && h.host.AgentTranscript != nil {
		h.event.Path = h.host.AgentTranscript(h.event.Path, h.event.Agent)
	}
	return method(h, ctx)
}

// logFailure records a failure for status and doctor. If even that fails, there is nowhere left to say so.
func (h *handler) logFailure(err error, answered bool) {
	cause := fmt.Sprintf("%s hook: %v", cmp.Or(h.event.Kind, "unknown"), err)
	failure := health.Failure{Time: time.Now().UTC(), Cause: cause, Answered: answered}
	_ = health.Write(h.store, h.host.Name, health.FailureFile, failure)
}

// warn logs whichever of the errors are set, none of which kept the hook from answering.
func (h *handler) warn(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		h.logFailure(err, true)
	}
}

func explain(err error) string {
	if next := hint.Of(err); next != "" {
		return err.Error() + "\nhint: " + next
	}
	return err.Error()
}
