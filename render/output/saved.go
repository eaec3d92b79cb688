package output

import (
	"slices"
	"strings"
	"unicode"

	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/logs"
)

const (
	// matchLines is how many lines must agree for a place in a result to be taken for a place in the saved copy.
	matchLines = 8

	missingLines = "[jevctx: the agent's saved copy of this output ends here, so lines may be missing]\n"
)

// A host that cuts a long output may save all of it in a file. Its result then has a part of the output, between
// words of its own. This file puts the output together again, and saves those of the host's words that still hold.

// splitHostText parts a result into the command's own output, and what the host put before and after that.
func splitHostText(result string) (own, around string) {
	start := 0
	end := len(result)
	for _, span := range call.HostText(result) {
		if span.Start == 0 {
			start = span.End
		} else if strings.TrimSpace(result[span.End:]) == "" {
			end = span.Start
		}
	}
	return result[start:end], result[:start] + result[end:]
}

// cutNotices are the phrases with which hosts say which part of an output they show.
var cutNotices = []string{
	"truncated", "showing ", "full output", "output too large", "preview (first", "persisted-output>",
}

// withoutCutNotices drops the host's words about its own cut, which are untrue of lines chosen from the whole output.
// An exit status, a timeout or a reminder stays.
func withoutCutNotices(around string) string {
	var kept strings.Builder
	inReminder := false
	for line := range strings.Lines(around) {
		lower := strings.ToLower(line)
		inReminder = inReminder || strings.HasPrefix(lower, "<system-reminder>")
		isNotice := slices.ContainsFunc(cutNotices, func(phrase string) bool { return strings.Contains(lower, phrase) })
		if inReminder || !isNotice {
			kept.WriteString(line)
		}
		inReminder = inReminder && !strings.Contains(lower, "</system-reminder>")
	}
	return strings.TrimSpace(kept.String())
}

// complete returns all that is known of an output, given the host's saved copy and the part that its result shows.
// A host may hand a result over before it has finished the copy, so whatever the part has beyond the copy is added.
func complete(saved, part string) string {
	lines := withoutBlankEnds(slices.Collect(strings.Lines(part)))
	keys := lettersOfEach(lines)
	reach := 2*len(part) + 1000 // The copy may hold escapes that the part lacks.

	// The copy is whole if it ends as the part does.
	ending := strings.Join(keys[max(0, len(keys)-matchLines):], "")
	if strings.HasSuffix(letters(saved[max(0, len(saved)-reach):]), ending) {
		return saved
	}
	// It may end somewhere in the part, perhaps in the middle of a line.
	finished := saved[:strings.LastIndexByte(saved, '\n')+1]
	if tail := lettersOfEach(lastLines(finished, matchLines)); strings.Join(tail, "") != "" {
		for i := len(keys); i >= len(tail); i-- {
			if slices.Equal(keys[i-len(tail):i], tail) {
				return finished + strings.Join(lines[i:], "")
			}
		}
	}
	// The part may be the output's start, as in Claude Code.
	if strings.Contains(letters(saved[:min(len(saved), reach)]), strings.Join(keys, "")) {
		return saved
	}
	if saved != finished {
		saved += "\n"
	}
	return saved + missingLines + strings.Join(lines, "")
}

func withoutBlankEnds(lines []string) []string {
	for len(lines) > 0 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func lettersOfEach(lines []string) []string {
	keys := make([]string, len(lines))
	for i, line := range lines {
		keys[i] = letters(line)
	}
	return keys
}

func lastLines(text string, n int) []string {
	var lines []string
	for text != "" && len(lines) < n {
		start := strings.LastIndexByte(text[:len(text)-1], '\n') + 1
		lines = append(lines, text[start:])
		text = text[:start]
	}
	slices.Reverse(lines)
	return lines
}

// letters keeps what survives a host's cleaning of escapes, line endings and stray bytes.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, logs.WithoutEscapes(text))
}
