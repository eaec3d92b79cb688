package branch

import (
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch/transcript"
)

// titleLength keeps a title from making the refs slow to read. It counts bytes.
const titleLength = 100

// Title returns the name that the host gave the session, or else the start of its first prompt, on one line.
func (s *Session) Title() (string, error) {
	if title := s.givenTitle(); title != "" {
		return title, nil
	}
	for record := range s.Entries {
		// A prompt may start with parts that the host added without saying so.
		for b, block := range slices.Backward(s.Entries[record].Blocks) {
			if block.Kind != transcript.Text || block.Role != transcript.User || block.Injected {
				continue
			}
			texts, err := s.TextsOf([]Item{s.itemAt(record, b)})
			if err != nil {
				return "", err
			}
			if title := oneLine(withoutTags(texts[0])); title != "" {
				return title, nil
			}
		}
	}
	return "", nil
}

func (s *State) givenTitle() string {
	for i := len(s.Entries) - 1; i >= 0; i-- {
		if title := s.Entries[i].Title; title != "" {
			return oneLine(title)
		}
	}
	return oneLine(s.Source.Title)
}

// withoutTags passes over the elements that a wrapper puts before what the user typed, unless there is nothing else.
func withoutTags(prompt string) string {
	opened, tagged := strings.CutPrefix(strings.TrimSpace(prompt), "<")
	name, inner, _ := strings.Cut(opened, ">")
	inner, rest, closed := strings.Cut(inner, "</"+name+">")
	switch {
	case !tagged || !closed:
		return prompt
	case strings.TrimSpace(rest) == "":
		return inner
	}
	return withoutTags(rest)
}

func oneLine(text string) string {
	text = strings.Join(strings.Fields(text[:min(len(text), 10*titleLength)]), " ")
	if len(text) > titleLength {
		return strings.ToValidUTF8(text[:titleLength], "") + "…"
	}
	return text
}
