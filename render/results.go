package render

import (
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
)

// Results describes the texts that decisions name, whether or not they are still live.
type Results struct {
	session *branch.Session
	items   map[branch.Key]branch.Item
	calls   map[string]branch.Item
}

// ResultsOf indexes a session's texts.
func ResultsOf(s *branch.Session) *Results {
	r := &Results{session: s, items: map[branch.Key]branch.Item{}, calls: map[string]branch.Item{}}
	for _, item := range append(s.Departed(), s.Items()...) {
		if item.Kind == transcript.Call {
			r.calls[item.CallID] = item
		} else if !item.ID.IsZero() {
			r.items[item.Key()] = item
		}
	}
	return r
}

// Tokens estimates a text's whole size.
func (r *Results) Tokens(key branch.Key) int { return r.items[key].Tokens }

// Subject says what a text is: a result's tool and what its call was about, or else the kind of message.
func (r *Results) Subject(key branch.Key) (string, error) {
	item, known := r.items[key]
	made, called := r.calls[key.CallID]
	switch {
	case !known:
		return "since rewritten", nil
	case item.Kind != transcript.Result || !called:
		return Author(&item), nil
	}
	arguments, err := r.session.TextsOf([]branch.Item{made})
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(made.Tool + " " + call.Display(made.Tool, arguments[0], r.session.Source.Folder)), nil
}
