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
	items   map[branch.Key]*branch.Item
	calls   map[string]*branch.Item
}

// ResultsOf indexes a session's texts.
func ResultsOf(s *branch.Session) *Results {
	count := len(s.Items()) / 2
	r := &Results{session: s, items: make(map[branch.Key]*branch.Item, count), calls: make(map[string]*branch.Item, count)}
	for _, items := range [][]branch.Item{s.Departed(), s.Items()} {
		for i := range items {
			if item := &items[i]; item.Kind == transcript.Call {
				r.calls[item.CallID] = item
			} else if !item.ID.IsZero() {
				r.items[item.Key()] = item
			}
		}
	}
	return r
}

// Tokens estimates a text's whole size.
func (r *Results) Tokens(key branch.Key) int {
	if item, known := r.items[key]; known {
		return item.Tokens
	}
	return 0
}

// Subject says what a text is: a result's tool and what its call was about, or else the kind of message.
func (r *Results) Subject(key branch.Key) (string, error) {
	item, known := r.items[key]
	made, called := r.calls[key.CallID]
	switch {
	case !known:
		return "since rewritten", nil
	case item.Kind != transcript.Result || !called:
		return Author(item), nil
	}
	arguments, err := r.session.TextsOf([]branch.Item{*made})
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(made.Tool + " " + call.Display(made.Tool, arguments[0], r.session.Source.Folder)), nil
}
