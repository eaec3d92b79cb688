// Package hooks puts jevctx to work inside coding agents.
//
// Each host has a small plugin that passes an event to "jevctx hook" and applies
// the answer. A hook fails open: whatever goes wrong is logged and answered
// with an error that the plugin passes over, never with an exit status.
package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/install"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/hooks/internal/tools"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// A handler answers one event of one host.
type handler struct {
	Host *install.Host
	Repo *branch.Repo

	layers   settings.Layers
	sessions *sessions.Manager
}

// Serve reads one of a host's events and writes its answer. Given a known host, it fails only if the answer cannot be written.
func Serve(ctx context.Context, hostName string, repo *branch.Repo, in io.Reader, out io.Writer) error {
	host, err := hostNamed(hostName)
	if err != nil {
		return err
	}
	h := &handler{Host: host, Repo: repo}
	event, reply, err := h.read(in)
	var answer protocol.Answer
	if err == nil && event.Kind != "" {
		answer, err = h.answer(ctx, event)
	}
	if err != nil {
		h.log(event.Kind, err, false)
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

// read returns an event with no kind if the host's own event is of no interest.
func (h *handler) read(in io.Reader) (event protocol.Event, reply func(protocol.Answer) any, err error) {
	reply = func(answer protocol.Answer) any { return answer }
	data, err := stream.Read("-", in)
	if err != nil {
		return event, reply, err
	}
	var payload json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&payload); err != nil {
		return event, reply, fmt.Errorf("stdin holds no JSON event: %w", err)
	}
	if h.Host.Translate != nil && gjson.GetBytes(payload, "hook_event_name").Exists() {
		event, reply, wanted := h.Host.Translate(payload)
		if !wanted {
			event.Kind = ""
		}
		return event, reply, nil
	}
	if err = json.Unmarshal(payload, &event); err == nil && event.Kind == "" {
		err = errors.New(`the event has no "event" field`)
	}
	event.Transcript = bytes.TrimSpace(data[decoder.InputOffset():])
	return event, reply, err
}

func (h *handler) answer(ctx context.Context, event protocol.Event) (answer protocol.Answer, err error) {
	// A panic ends a Go program with status 2, which a command hook's host takes for a veto.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	layers, err := settings.Load()
	if err != nil {
		return answer, err
	}
	h.layers = layers.ForHook()
	options := sessions.Options{Layers: h.layers}
	if event.Kind != protocol.KindJudge && event.Kind != protocol.KindCommand {
		options.LockTimeout = sessions.HookLockTimeout
	}
	h.sessions = sessions.New(h.Repo.Store, options)
	if event.Agent != "" && h.Host.AgentTranscript != nil {
		event.Path = h.Host.AgentTranscript(event.Path, event.Agent)
	}
	switch event.Kind {
	case protocol.KindStart:
		return h.start()
	case protocol.KindPrompt:
		return h.prompt(ctx, event)
	case protocol.KindRequest:
		return h.request(ctx, event)
	case protocol.KindRoute:
		return h.route(ctx, event)
	case protocol.KindDefer:
		return h.chooseDeferred(event)
	case protocol.KindDeferred:
		return protocol.Answer{}, h.noteDeferred(ctx, event)
	case protocol.KindIdle:
		return h.idle(ctx, event)
	case protocol.KindDue:
		return h.due(ctx, event)
	case protocol.KindSweep:
		return h.sweep(ctx, event)
	case protocol.KindSwept:
		return h.swept(ctx, event)
	case protocol.KindOutput:
		return h.output(ctx, event)
	case protocol.KindTurn:
		return h.turn(ctx, event)
	case protocol.KindJudge:
		return protocol.Answer{}, h.judge(ctx, event)
	case protocol.KindCompact:
		return h.compact(ctx, event)
	case protocol.KindCommand:
		return h.command(ctx, event)
	case protocol.KindTool:
		answer.Text, answer.Failed = tools.Run(ctx, h.caller(event), event.Name, event.Arguments)
		return answer, nil
	}
	return answer, errors.New("no such event")
}

// log records a failure for status and doctor. If even that fails, there is nowhere left to say so.
func (h *handler) log(kind protocol.Kind, err error, answered bool) {
	cause := fmt.Sprintf("%s hook: %v", cmp.Or(kind, "unknown"), err)
	_ = health.Write(h.Repo.Store.Dir(), h.Host.Name, health.FailureFile, health.Failure{Time: time.Now().UTC(), Cause: cause, Answered: answered})
}

// warn logs whichever of the errors are set, none of which kept the hook from answering.
func (h *handler) warn(kind protocol.Kind, errs ...error) {
	if err := errors.Join(errs...); err != nil {
		h.log(kind, err, true)
	}
}

func explain(err error) string {
	if next := hint.Of(err); next != "" {
		return err.Error() + "\nhint: " + next
	}
	return err.Error()
}

func (h *handler) branchOf(event protocol.Event) string {
	return branch.NameFor(h.Host.Format, event.Session, event.Agent)
}

// A trigger is one of the manager's methods that advance a branch.
type trigger func(context.Context, sessions.Update) (*sessions.Outcome, error)

// advance moves the event's branch. A host may call before its transcript holds a message, and then nothing moves.
func (h *handler) advance(ctx context.Context, event protocol.Event, run trigger) (*sessions.Outcome, error) {
	update := sessions.Update{Host: h.hostOf(event)}
	switch {
	case isProxied(event):
		// The proxy keeps the branch, and the transcript has nothing to add.
		current, err := h.current(event)
		if err != nil || current.Session.Head.IsZero() {
			return current, err
		}
		update.Branch = current.Session.Name
	case len(event.Transcript) > 0:
		update.Input = &branch.Input{Data: event.Transcript}
	case hasContent(event.Path):
		update.Input = &branch.Input{Path: event.Path}
	default:
		return h.current(event)
	}
	outcome, err := run(ctx, update)
	if errors.Is(err, transcript.ErrNoConversation) {
		return h.current(event)
	}
	if err == nil {
		h.warn(event.Kind, outcome.Warnings...)
	}
	return outcome, err
}

// advanceOrCreate is advance for a change that must be stored even before the transcript holds a message.
func (h *handler) advanceOrCreate(ctx context.Context, event protocol.Event, run trigger) (*sessions.Outcome, error) {
	stored := false
	outcome, err := h.advance(ctx, event, func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
		outcome, err := run(ctx, u)
		stored = err == nil
		return outcome, err
	})
	if err != nil || stored {
		return outcome, err
	}
	return run(ctx, sessions.Update{Branch: h.branchOf(event), Host: h.hostOf(event)})
}

func (h *handler) hostOf(event protocol.Event) sessions.Host {
	return sessions.Host{
		Name:     h.Host.Name,
		NoSweeps: h.Host.NoSweeps,
		Rewrites: h.Host.Rewrites && !isProxied(event),
		FellBack: event.FellBackTo,
		Toolset:  event.Toolset,
		Catalog:  func() int { return h.removedTokens(event) },
		Recount:  event.Kind == protocol.KindDeferred,
	}
}

func hasContent(path string) bool {
	file, err := os.Stat(path)
	return err == nil && file.Size() > 0
}

// current returns the event's branch as it stands, which may be empty, with its settings.
func (h *handler) current(event protocol.Event) (*sessions.Outcome, error) {
	return h.sessions.Current(h.branchOf(event))
}
