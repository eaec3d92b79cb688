package hooks

import (
	"context"
	"fmt"
	"strconv"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/sessions"
)

// request answers with the view that the next request should carry.
func (h *handler) request(ctx context.Context) (protocol.Answer, error) {
	outcome, err := h.beforeRequest(ctx, sessions.Upcoming{FullOutput: h.fullOutput})
	if err != nil {
		return protocol.Answer{}, err
	}
	// An error makes the plugin keep its last view, where an empty view would replace it.
	if len(outcome.Session.Items()) == 0 {
		return protocol.Answer{}, fmt.Errorf("%s gave no readable transcript", h.host.Title)
	}
	view, err := viewOf(outcome.View())
	return protocol.Answer{View: view}, err
}

// fullOutput reads the file in which the event says that a call's whole output is.
func (h *handler) fullOutput(callID, _ string) []byte {
	path, isNamed := h.event.Outputs[callID]
	if !isNamed {
		return nil
	}
	data, err := protocol.ReadOutput(path)
	if err != nil {
		// A host clears these files away in time, and then its cut text is all there is.
		return nil
	}
	return data
}

// viewOf keys a view's edits by what a plugin can find in a request.
func viewOf(source *render.View) (*protocol.View, error) {
	edits, err := source.Edits()
	if err != nil {
		return nil, err
	}
	s := source.Session
	view := &protocol.View{Version: s.Views.Version, Results: map[string]string{}}
	items := s.Items()
	for i, key := range resultKeys(items) {
		item := &items[i]
		edit, edited := edits[i]
		if !edited {
			continue
		}
		switch {
		case item.Kind == transcript.Thinking:
			// A plugin matches this many of a signature's last characters.
			const ending = 32
			view.DropThinking = append(view.DropThinking, item.Signature[max(0, len(item.Signature)-ending):])
		case item.Kind == transcript.Result && edit.Drop:
			view.DropCalls = append(view.DropCalls, key)
		case item.Kind == transcript.Result:
			view.Results[key] = edit.Text
		case item.Kind == transcript.Text:
			texts, err := s.Texts(i)
			if err != nil {
				return nil, err
			}
			view.Texts = append(view.Texts, protocol.Replacement{From: texts[0], Nth: item.Nth, To: edit.Text})
		}
	}
	return view, nil
}

// resultKeys returns the key by which a plugin knows each item that is a result.
func resultKeys(items []branch.Item) []string {
	keys := make([]string, len(items))
	uses := map[string]int{}
	for i := range items {
		if items[i].Kind != transcript.Result {
			continue
		}
		id := items[i].CallID
		keys[i] = id
		if uses[id] > 0 {
			keys[i] += "#" + strconv.Itoa(uses[id])
		}
		uses[id]++
	}
	return keys
}
