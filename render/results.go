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
	texts   map[branch.Key]namedText
}

// A namedText is an item that a decision can name, with its call if it is a result that has one.
type namedText struct{ item, call *branch.Item }

// ResultsOf indexes a session's texts.
func ResultsOf(s *branch.Session) *Results {
	items := s.Items()
	r := &Results{session: s, texts: make(map[branch.Key]namedText, len(items)/2)}
	// Clients reuse call ids, so a departed result goes with the latest call before it that has its id.
	departed := s.Departed()
	latestCall := map[string]*branch.Item{}
	for i := range departed {
		if item := &departed[i]; item.Kind == transcript.Call {
			latestCall[item.CallID] = item
		} else if !item.ID.IsZero() {
			r.texts[item.Key()] = namedText{item, latestCall[item.CallID]}
		}
	}
	for i := range items {
		if items[i].ID.IsZero() {
			continue
		}
		text := namedText{item: &items[i]}
		if made := s.CallOf(i); made >= 0 {
			text.call = &items[made]
		}
		r.texts[items[i].Key()] = text
	}
	return r
}

// Tokens estimates a text's whole size.
func (r *Results) Tokens(key branch.Key) int {
	if text, known := r.texts[key]; known {
		return text.item.Tokens
	}
	return 0
}

// Subject says what a text is: a result's tool and what its call was about, or else the kind of message.
func (r *Results) Subject(key branch.Key) (string, error) {
	text, known := r.texts[key]
	made := text.call
	switch {
	case !known:
		return "since rewritten", nil
	case text.item.Kind != transcript.Result || made == nil:
		return Author(text.item), nil
	}
	arguments, err := r.session.TextsOf([]branch.Item{*made})
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(made.Tool + " " + call.Display(made.Tool, arguments[0], r.session.Source.Folder)), nil
}
