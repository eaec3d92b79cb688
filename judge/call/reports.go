package call

import (
	"regexp"
	"strings"
	"sync"
)

// reportOpening is how Codex gives the state of a subagent that has finished, up to the quote that opens its report.
// The JSON may be indented, or escaped once more.
var reportOpening = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{(?:\s|\\n)*\\*"completed\\*": ?(\\{0,3}")`)
})

// Reports returns the subagents' reports in the result of a call that does not show them coming,
// such as a list of agents or the later output of a script.
func (c *Call) Reports(result string) []string {
	if c.Action != Other && CodexHeader(result) == 0 {
		return nil
	}
	return ReportsIn(result)
}

// ReportsIn returns the subagents' reports in a text, without backslashes, so that copies are equal however they are escaped.
func ReportsIn(text string) (reports []string) {
	if !strings.Contains(text, `"completed`) {
		return nil
	}
	for _, match := range reportOpening().FindAllStringSubmatchIndex(text, -1) {
		quote, rest := text[match[2]:match[3]], text[match[3]:]
		reports = append(reports, strings.ReplaceAll(upToClosing(quote, rest), `\`, ""))
	}
	return reports
}

// upToClosing returns a string's text, given its opening quote and what follows. A quote within it has more backslashes.
func upToClosing(quote, rest string) string {
	for at := range occurrences(rest, quote) {
		if !strings.HasSuffix(rest[:at], `\`) {
			return rest[:at]
		}
	}
	return rest
}
