package render

import (
	"errors"
	"regexp"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A Match is a line that a search found.
type Match struct {
	// Branch is set by a search of all branches, unless the line is in an output that belongs to none.
	Branch string `json:"branch,omitempty"`
	// ID is what 'jevctx show' takes: a result's text, or else the message that holds the line.
	ID     objects.ID `json:"id"`
	CallID string     `json:"call_id,omitempty"`
	// From is the tool, or else the role.
	From   string `json:"from"`
	Line   int    `json:"line"`
	Hidden bool   `json:"hidden"`
	Text   string `json:"text"`
}

// Author names who wrote an item: the tool of a result, or else the kind of message.
func Author(item *branch.Item) string {
	switch {
	case item.Kind == transcript.Result && item.Tool != "":
		return item.Tool
	case item.Kind == transcript.Call:
		return "call"
	case item.Kind == transcript.Thinking:
		return "thinking"
	case item.Kind == transcript.Summary:
		return "summary"
	}
	return [...]string{"system", "user", "assistant", "result"}[item.Role]
}

// Grep searches the session's original texts, hidden ones included, until found returns false.
// What the host has since compacted away or rewound counts as hidden.
func (v *View) Grep(pattern *regexp.Regexp, found func(Match) bool) error {
	passages, err := v.passages()
	if err != nil {
		return err
	}
	return newMatcher(pattern).searchEach(v.Session.Repo(), passages, found)
}

// GrepText searches one stored text, which need belong to no session, until found returns false.
func GrepText(repo *branch.Repo, id objects.ID, pattern *regexp.Regexp, found func(Match) bool) error {
	_, err := newMatcher(pattern).searchOutput(repo, outputPassage(id), found)
	return err
}

// searchEach searches passages until found returns false. It passes over an output that gc has forgotten.
func (m *matcher) searchEach(repo *branch.Repo, passages []passage, found func(Match) bool) error {
	for _, p := range passages {
		if !p.isOutput {
			if !m.searchText(p, found) {
				return nil
			}
			continue
		}
		more, err := m.searchOutput(repo, p, found)
		if !more && !errors.Is(err, objects.ErrForgotten) {
			return err
		}
	}
	return nil
}

// searchText reports the matches in a passage's own text, and whether found wants more.
func (m *matcher) searchText(p passage, found func(Match) bool) (more bool) {
	// Most passages have no match, so a result's own line numbers are read only for the first.
	var numbers []int
	needsNumbers := p.isResult
	m.copied = append(m.copied[:0], p.text...)
	return m.lines(m.copied, func(number int, line []byte) bool {
		if needsNumbers {
			numbers = branch.LineNumbers(p.text)
			needsNumbers = false
		}
		hidden := p.hidden || p.visible != nil && !p.visible[number-1]
		return found(p.match(numbers, number, line, hidden))
	})
}

// searchOutput reports the matches in the stored text that a passage names, and whether found wants more.
func (m *matcher) searchOutput(repo *branch.Repo, p passage, found func(Match) bool) (more bool, err error) {
	output, err := repo.OpenObject(p.id)
	if err != nil {
		return false, err
	}
	defer output.Close()
	numbers := branch.NumbersOf(output)
	return m.stream(output, func(number int, line []byte) bool {
		hidden := p.hidden && !strings.Contains(p.text, string(line))
		return found(p.match(numbers, number, line, hidden))
	})
}

// match returns the match for a line, counted from 1. If the text has numbers of its own, it goes by those.
func (p passage) match(numbers []int, number int, line []byte, hidden bool) Match {
	if numbers != nil {
		number = numbers[number-1]
	}
	return Match{ID: p.id, CallID: p.callID, From: p.from, Line: number, Hidden: hidden, Text: string(line)}
}
