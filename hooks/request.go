package hooks

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/engine"
)

// largestOutput is the most that a hook reads of a host's output file. Beyond it, the host's own cut stands.
const largestOutput = 64 << 20

func (h *Handler) request(ctx context.Context, event Event) (Answer, error) {
	fullOutputs := map[string][]byte{}
	for callID, path := range event.Outputs {
		// A host clears these files away in time, and then its cut text is all there is.
		if data, err := ReadOutput(path); err == nil {
			fullOutputs[callID] = data
		}
	}
	outcome, err := h.advance(ctx, event, engine.Request{Trigger: engine.BeforeRequest, FullOutputs: fullOutputs})
	if err != nil {
		return Answer{}, err
	}
	// An empty view would undo the one that the plugin holds.
	if len(outcome.Session.Items()) == 0 {
		return Answer{}, fmt.Errorf("%s gave no readable transcript", h.Host.Title)
	}
	view, err := viewOf(outcome.View())
	return Answer{View: view, Status: statusLine(outcome)}, err
}

// ReadOutput reads the file in which a host saved a command's full output.
func ReadOutput(path string) ([]byte, error) {
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !file.Mode().IsRegular() || file.Size() > largestOutput {
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", path, largestOutput>>20)
	}
	return os.ReadFile(path)
}

// viewOf keys a view's edits by what a plugin can find in a request.
func viewOf(source *render.View) (*View, error) {
	edits, err := source.Edits()
	if err != nil {
		return nil, err
	}
	s := source.Session
	view := &View{Epoch: s.Views.Version, Results: map[string]string{}}
	items := s.Items()
	for i, key := range resultKeys(items) {
		item := &items[i]
		switch edit, edited := edits[i]; {
		case !edited:
		case item.Kind == transcript.Thinking:
			view.DropThinking = append(view.DropThinking, item.Signature)
		case item.Kind == transcript.Result && edit.Drop:
			view.DropCalls = append(view.DropCalls, key)
		case item.Kind == transcript.Result:
			view.Results[key] = edit.Text
		case item.Kind == transcript.Text:
			texts, err := s.Texts(i)
			if err != nil {
				return nil, err
			}
			view.Texts = append(view.Texts, replacement{From: texts[0], Nth: item.Nth, To: edit.Text})
		}
	}
	return view, nil
}

// resultKeys returns the key by which a plugin knows each item that is a result.
func resultKeys(items []branch.Item) []string {
	keys, uses := make([]string, len(items)), map[string]int{}
	for i := range items {
		if id := items[i].CallID; items[i].Kind == transcript.Result {
			if keys[i] = id; uses[id] > 0 {
				keys[i] += "#" + strconv.Itoa(uses[id])
			}
			uses[id]++
		}
	}
	return keys
}

// statusLine says how much smaller the request is than the host's history.
func statusLine(outcome *engine.Outcome) string {
	before, after := outcome.Session.Size(nil), outcome.View().Tokens()
	if after >= before {
		return "jevctx " + outcome.Settings.Mode
	}
	return fmt.Sprintf("jevctx -%d%% context", 100*(before-after)/before)
}
