package render

import (
	"bufio"
	"io"
	"regexp"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A Match is a line that a search found.
type Match struct {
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
// Results that the host has since compacted away or rewound count as hidden.
func (v *View) Grep(pattern *regexp.Regexp, found func(Match) bool) error {
	s := v.Session
	items := append(s.Departed(), s.Items()...)
	departed := len(items) - len(s.Items())
	texts, err := s.TextsOf(items)
	if err != nil {
		return err
	}
	literal, _ := pattern.LiteralPrefix()
	for i := range items {
		item := &items[i]
		match := Match{ID: item.ID, CallID: item.CallID, From: Author(item)}
		if item.Kind != transcript.Result {
			match.ID = s.Records[item.Record].ID
		}
		decision := v.Decision(item)
		if i < departed {
			decision = branch.Decision{Action: branch.Drop}
		}
		more := true
		if output, linked := s.Outputs[item.CallID]; linked && item.Kind == transcript.Result {
			shown := texts[i]
			if decision.Hides() {
				shown = decision.Shown
			}
			match.ID = output.ID
			if more, err = grepOutput(s.Repo(), pattern, match, shown, decision.Action == branch.Expand, found); err != nil {
				return err
			}
		} else if strings.Contains(texts[i], literal) {
			visible := Visible(decision, branch.CountLines(texts[i]))
			var numbers []int
			if item.Kind == transcript.Result {
				numbers = branch.LineNumbers(texts[i])
			}
			more, _ = grepLines(strings.NewReader(texts[i]), pattern, match, func(m Match) bool {
				m.Hidden, m.Line = !visible[m.Line-1], shownNumber(numbers, m.Line)
				return found(m)
			})
		}
		if !more {
			break
		}
	}
	return nil
}

// GrepText searches one stored text, which need belong to no session, until found returns false.
func GrepText(repo *branch.Repo, id objects.ID, pattern *regexp.Regexp, found func(Match) bool) error {
	_, err := grepOutput(repo, pattern, Match{ID: id}, "", false, found)
	return err
}

func grepOutput(repo *branch.Repo, pattern *regexp.Regexp, match Match, shown string, whole bool, found func(Match) bool) (more bool, err error) {
	output, err := repo.OpenObject(match.ID)
	if err != nil {
		return false, err
	}
	defer output.Close()
	numbers := branch.NumbersOf(output)
	return grepLines(output, pattern, match, func(m Match) bool {
		m.Hidden, m.Line = !whole && !strings.Contains(shown, m.Text), shownNumber(numbers, m.Line)
		return found(m)
	})
}

func shownNumber(numbers []int, line int) int {
	if numbers == nil {
		return line
	}
	return numbers[line-1]
}

func grepLines(text io.Reader, pattern *regexp.Regexp, match Match, found func(Match) bool) (more bool, err error) {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, 1<<31-1)
	for lines.Scan() {
		if match.Line++; pattern.Match(lines.Bytes()) {
			if match.Text = lines.Text(); !found(match) {
				return false, nil
			}
		}
	}
	return true, lines.Err()
}
