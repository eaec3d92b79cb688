package render

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"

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

// A passage is one text of a session, with all that a match in it reports.
type passage struct {
	id           objects.ID
	callID, from []byte
	// text is the original, or for a stored output what the model sees of that.
	text []byte
	// visible has a byte for each line, which is 0 if the line is hidden. Without it, passageHidden speaks for all lines.
	visible []byte
	flags   byte
}

// The flags of a passage.
const (
	passageResult = 1 << iota
	passageHidden
	// passageStored marks a stored output, which is too long to hold and is read when it is searched.
	passageStored
)

// Grep searches the session's original texts, hidden ones included, until found returns false.
// What the host has since compacted away or rewound counts as hidden.
func (v *View) Grep(pattern *regexp.Regexp, found func(Match) bool) error {
	passages, err := v.passages()
	m := newMatcher(pattern)
	for i, more := 0, true; i < len(passages) && more && err == nil; i++ {
		more, err = m.searchKept(v.Session.Repo(), &passages[i], found)
	}
	return err
}

// GrepText searches one stored text, which need belong to no session, until found returns false.
func GrepText(repo *branch.Repo, id objects.ID, pattern *regexp.Regexp, found func(Match) bool) error {
	m := newMatcher(pattern)
	_, err := m.search(repo, storedPassage(id), found)
	return err
}

func storedPassage(id objects.ID) *passage {
	return &passage{id: id, from: []byte("output"), flags: passageStored | passageHidden}
}

func (v *View) passages() ([]passage, error) {
	s, sent := v.Session, v.WithDroppedThinking()
	departed := s.Departed()
	items := slices.Concat(departed, s.Items())
	texts, err := s.TextsOf(items)
	if err != nil {
		return nil, err
	}
	// A host that compacts may write what it keeps again.
	said := map[string]bool{}
	for i := len(departed); i < len(items) && len(departed) > 0; i++ {
		said[texts[i]] = true
	}
	pending := maps.Clone(s.Outputs)
	var passages []passage
	for i := range items {
		item, decision := &items[i], sent.Decision(&items[i])
		p := passage{id: s.Records[item.Record].ID, callID: []byte(item.CallID), from: []byte(Author(item)), text: []byte(texts[i])}
		if i < len(departed) {
			if item.Kind != transcript.Result && said[texts[i]] {
				continue
			}
			decision, said[texts[i]] = branch.Decision{Action: branch.Drop}, true
		}
		if item.Kind == transcript.Result {
			p.id, p.flags = item.ID, passageResult
		}
		switch output, saved := s.Outputs[item.CallID]; {
		case saved && item.Kind == transcript.Result:
			delete(pending, item.CallID)
			if p.id, p.flags = output.ID, passageStored; decision.Action != branch.Expand {
				p.flags |= passageHidden
			}
			if decision.Hides() {
				p.text = []byte(decision.Shown)
			}
		case decision.Action == branch.Drop:
			p.flags |= passageHidden
		case decision.Hides():
			p.visible = make([]byte, branch.CountLines(texts[i]))
			for line, visible := range linesKept(decision, len(p.visible)) {
				if visible {
					p.visible[line] = 1
				}
			}
		}
		passages = append(passages, p)
	}
	// A hook may have shortened an output whose result is not imported until the turn ends.
	for _, callID := range slices.Sorted(maps.Keys(pending)) {
		passages = append(passages, *storedPassage(pending[callID].ID))
	}
	return passages, nil
}

// searchKept is [matcher.search] for one passage of many. It passes over an output that gc has forgotten.
func (m *matcher) searchKept(repo *branch.Repo, p *passage, found func(Match) bool) (more bool, err error) {
	if more, err = m.search(repo, p, found); errors.Is(err, objects.ErrForgotten) {
		return true, nil
	}
	return more, err
}

// search reports a passage's matches, and whether found wants more.
func (m *matcher) search(repo *branch.Repo, p *passage, found func(Match) bool) (more bool, err error) {
	var numbers []int
	report := func(number int, line []byte, hidden bool) bool {
		if numbers != nil {
			number = numbers[number-1]
		}
		return found(Match{ID: p.id, CallID: string(p.callID), From: string(p.from), Line: number, Hidden: hidden, Text: string(line)})
	}
	hidden := p.flags&passageHidden != 0
	if p.flags&passageStored == 0 {
		unnumbered := p.flags&passageResult != 0
		return m.lines(p.text, func(number int, line []byte) bool {
			if unnumbered {
				numbers, unnumbered = branch.LineNumbers(string(p.text)), false
			}
			return report(number, line, hidden || len(p.visible) > 0 && p.visible[number-1] == 0)
		}), nil
	}
	output, err := repo.OpenObject(p.id)
	if err != nil {
		return false, err
	}
	defer output.Close()
	numbers = branch.NumbersOf(output)
	return m.stream(output, func(number int, line []byte) bool {
		return report(number, line, hidden && !bytes.Contains(p.text, line))
	})
}

// stream is [matcher.lines] for a text of any length.
func (m *matcher) stream(text io.Reader, found func(number int, line []byte) bool) (more bool, err error) {
	const chunk = 1 << 20
	var buffer bytes.Buffer
	for before := 0; ; {
		held := buffer.Len()
		n, err := buffer.ReadFrom(io.LimitReader(text, chunk))
		if err != nil {
			return false, err
		}
		end := buffer.Len()
		if n == chunk {
			if end = held + bytes.LastIndexByte(buffer.Bytes()[held:], '\n') + 1; end == held {
				continue
			}
		}
		lines := buffer.Next(end)
		if more = m.lines(lines, func(number int, line []byte) bool { return found(before+number, line) }); !more || n < chunk {
			return more, nil
		}
		before += bytes.Count(lines, []byte{'\n'})
	}
}
