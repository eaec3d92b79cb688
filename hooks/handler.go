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
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/hooks/internal/tools"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/engine"
	"github.com/jevctx/jevctx/render/settings"
)

// A Handler answers one event of one host.
type Handler struct {
	Host *Host
	Repo *branch.Repo

	engine *engine.Engine
}

// Serve reads an event and writes its answer. It fails only if the answer cannot be written.
func (h *Handler) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	event, reply, err := h.read(in)
	var answer Answer
	if err == nil && event.Kind != "" {
		answer, err = h.answer(ctx, event)
	}
	if err != nil {
		h.log(event.Kind, err, false)
		answer = Answer{Error: explain(err)}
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
func (h *Handler) read(in io.Reader) (event Event, reply func(Answer) any, err error) {
	reply = func(answer Answer) any { return answer }
	data, err := branch.ReadInput("-", in)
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

func (h *Handler) answer(ctx context.Context, event Event) (answer Answer, err error) {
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
	h.engine = &engine.Engine{Store: h.Repo.Store, Layers: layers.ForHook()}
	if event.Kind != kindJudge && event.Kind != kindCommand {
		h.engine.Patience = engine.HookPatience
	}
	if event.Agent != "" && h.Host.AgentTranscript != nil {
		event.Path = h.Host.AgentTranscript(event.Path, event.Agent)
	}
	switch event.Kind {
	case kindStart:
		return h.start()
	case kindPrompt:
		return h.prompt(ctx, event)
	case kindRequest:
		return h.request(ctx, event)
	case kindDue:
		return h.due(ctx, event)
	case kindSweep:
		return h.sweep(ctx, event)
	case kindSwept:
		return h.swept(ctx, event)
	case KindOutput:
		return h.output(ctx, event)
	case kindTurn:
		return h.turn(ctx, event)
	case kindJudge:
		return Answer{}, h.judge(ctx, event)
	case kindCompact:
		return h.compact(ctx, event)
	case kindCommand:
		return h.command(ctx, event)
	case kindTool:
		answer.Text, answer.Failed = tools.Run(ctx, h.caller(event), event.Name, event.Arguments)
		return answer, nil
	}
	return answer, errors.New("no such event")
}

// log records a failure for status and doctor. If even that fails, there is nowhere left to say so.
func (h *Handler) log(kind Kind, err error, answered bool) {
	cause := fmt.Sprintf("%s hook: %v", cmp.Or(kind, "unknown"), err)
	_ = writeState(h.Repo.Store.Dir(), h.Host.Name, failureFile, Failure{Time: time.Now().UTC(), Cause: cause, Answered: answered})
}

// warn logs whichever of the errors are set, none of which kept the hook from answering.
func (h *Handler) warn(kind Kind, errs ...error) {
	if err := errors.Join(errs...); err != nil {
		h.log(kind, err, true)
	}
}

func explain(err error) string {
	if hint := objects.HintOf(err); hint != "" {
		return err.Error() + "\nhint: " + hint
	}
	return err.Error()
}

func (h *Handler) branchOf(event Event) string {
	return branch.NameFor(h.Host.Format, event.Session, event.Agent)
}

// advance moves the event's branch. A host may call before its transcript exists or holds a message.
func (h *Handler) advance(ctx context.Context, event Event, request engine.Request) (outcome *engine.Outcome, err error) {
	request.Host, request.NoSweeps = h.Host.Name, h.Host.NoSweeps
	request.Toolset, request.FellBack = event.Surface, event.FellBackTo
	request.Catalog = func() int { return h.removedCatalog(event) }
	if h.Host.Rewrites {
		// A rewrite can change only the text of results, and logs are pruned before the host stores them.
		request.Flags, request.Conditions.NoAdmission = map[string]string{"scope": settings.ScopeResults}, true
	}
	if len(event.Transcript) > 0 {
		request.Input = &branch.Input{Data: event.Transcript}
	} else if hasContent(event.Path) {
		request.Input = &branch.Input{Path: event.Path}
	}
	if request.Input != nil {
		outcome, err = h.engine.Advance(ctx, request)
	}
	if request.Input == nil || errors.Is(err, transcript.ErrNoConversation) {
		if len(request.Set)+len(request.Outputs) == 0 {
			return h.look(event)
		}
		request.Input, request.Branch = nil, h.branchOf(event)
		outcome, err = h.engine.Advance(ctx, request)
	}
	if err == nil {
		h.warn(event.Kind, outcome.Warnings...)
	}
	return outcome, err
}

func hasContent(path string) bool {
	file, err := os.Stat(path)
	return err == nil && file.Size() > 0
}

// look returns the event's branch as it stands, which may be empty, with its settings.
func (h *Handler) look(event Event) (*engine.Outcome, error) {
	h.Repo.Refresh()
	session, err := h.Repo.Open(h.branchOf(event))
	if err != nil {
		return nil, err
	}
	config, err := h.engine.Layers.Resolve(session.Settings)
	return &engine.Outcome{Session: session, Settings: config}, err
}
