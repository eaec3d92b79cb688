package call

import (
	"slices"
	"strings"
)

// addTerms notes the alternatives in a search's pattern, as far as they are plain text.
func (c *Call) addTerms(arguments []string) {
	const shortest = 3
	for _, argument := range arguments {
		if !strings.Contains(argument, "|") {
			continue
		}
		for term := range strings.SplitSeq(strings.ReplaceAll(argument, `\b`, ""), "|") {
			term = strings.Trim(strings.ReplaceAll(term, `\`, ""), "^$() ")
			isPlain := !strings.ContainsAny(term, "[]*\n")
			if isPlain && len(term) >= shortest && !slices.Contains(c.terms, term) {
				c.terms = append(c.terms, term)
			}
		}
	}
}
