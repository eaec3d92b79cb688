package output

import (
	"slices"
	"strings"
	"unicode"

	"github.com/jevctx/jevctx/judge/logs"
)

const (
	// matchLines is how many lines must agree for a place in a result to be taken for a place in the saved copy.
	matchLines = 8
	// noticeLines is how far from either end of a result a host puts its own words.
	noticeLines = 6

	missingLines = "[jevctx: the agent's saved copy of this output ends here, so lines may be missing]\n"
)

// complete returns all that is known of an output, given the host's saved copy and its cut result, and the host's line about the exit status.
// A host may hand a result over before it has finished the copy, so whatever the result shows beyond the copy is added.
func complete(saved, result string) (whole, status string) {
	shown, status := withoutNotices(result)
	end := strings.LastIndexByte(saved, '\n') + 1
	if len(shown) == 0 {
		return saved, status
	}
	keys := make([]string, len(shown))
	for i, line := range shown {
		keys[i] = letters(line)
	}
	ending := strings.Join(keys[max(0, len(keys)-matchLines):], "")
	tail := lastLines(saved[:end], matchLines)
	for i := range tail {
		tail[i] = letters(tail[i])
	}
	if strings.HasSuffix(letters(saved[max(0, len(saved)-2*len(result)):]), ending) {
		return saved, status
	}
	for i := len(keys); i >= len(tail) && len(tail) > 0; i-- {
		if slices.Equal(keys[i-len(tail):i], tail) && strings.Join(tail, "") != "" {
			return saved[:end] + strings.Join(shown[i:], ""), status
		}
	}
	// The result may be the output's start, as in Claude Code.
	if strings.Contains(letters(saved[:min(len(saved), 2*len(result))]), strings.Join(keys, "")) {
		return saved, status
	}
	if end < len(saved) {
		saved += "\n"
	}
	return saved + missingLines + strings.Join(shown, ""), status
}

// withoutNotices returns a cut result's lines without those that the host added, but for the one that gives an exit status.
func withoutNotices(result string) (lines []string, status string) {
	lines = slices.Collect(strings.Lines(result))
	first, last := 0, len(lines)
	for i, line := range lines {
		if i >= noticeLines && i < len(lines)-noticeLines {
			continue
		}
		line = strings.TrimSpace(line)
		switch lower := strings.ToLower(line); {
		case strings.HasPrefix(lower, "full output saved to"), strings.HasPrefix(lower, "preview (first"):
			first = i + 1
		case strings.HasPrefix(lower, "[showing "), line == "<shell_metadata>", line == "<bash_metadata>", line == "</persisted-output>":
			last = min(last, i)
		case strings.Contains(lower, "exited with code") && i == len(lines)-1 || strings.HasPrefix(lower, "command exited with code"):
			last, status = min(last, i), line
		}
	}
	lines = lines[min(first, last):last]
	for len(lines) > 0 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines, status
}

func lastLines(text string, n int) []string {
	var lines []string
	for text != "" && len(lines) < n {
		start := strings.LastIndexByte(text[:len(text)-1], '\n') + 1
		lines, text = append(lines, text[start:]), text[:start]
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
