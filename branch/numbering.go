package branch

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/jevctx/jevctx/branch/linenumber"
)

// LineNumbers returns the number that a reader sees for each line of a result, or nil if that is its place, counted from 1.
//
// A read from an offset shows the file's numbers, so markers, searches and recall must all go by those.
// A line that has no number, such as a header, takes that of a neighbour.
func LineNumbers(text string) []int {
	if !hasNumbers(text) {
		return nil
	}
	numbers := make([]int, 0, CountLines(text))
	numbered, rising, previous := 0, 0, 0
	for line := range strings.Lines(text) {
		if number := leadingNumber(line); number > 0 {
			if numbered == 0 {
				for i := range numbers {
					numbers[i] = number
				}
			}
			if number > previous {
				rising++
			}
			numbered++
			previous = number
		}
		numbers = append(numbers, previous)
	}
	// Dates and times also start with a number, but repeat it. Numbers start over only where another file does.
	if numbered > 1 && 2*numbered >= len(numbers) && 4*rising >= 3*numbered {
		return numbers
	}
	first, count := piExcerpt(text, len(numbers))
	if first <= 1 {
		return nil
	}
	for i := range numbers {
		numbers[i] = first + min(i, count-1)
	}
	return numbers
}

// hasNumbers is a quick test that most texts fail.
func hasNumbers(text string) bool {
	for line := range strings.Lines(text) {
		if leadingNumber(line) > 0 {
			return true
		}
	}
	return strings.HasSuffix(text, piNoticeEnd)
}

// leadingNumber returns a line's number, which may be written L12, or 0 for none.
func leadingNumber(line string) int {
	const mostDigits = 7
	prefix, _ := linenumber.Parse(strings.TrimPrefix(strings.TrimLeft(line, " "), "L"))
	if prefix.Digits > mostDigits {
		return 0
	}
	return prefix.Number
}

const piNoticeEnd = " to continue.]"

var piNotice = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\n\n\[[^\n]* Use offset=(\d{1,9}) to continue\.\]$`)
})

// piExcerpt returns which lines of a file a read by Pi holds.
// Pi numbers none, but ends by saying where the next read starts.
func piExcerpt(text string, lines int) (first, count int) {
	if !strings.HasSuffix(text, piNoticeEnd) {
		return 0, 0
	}
	found := piNotice().FindStringSubmatch(text[max(0, len(text)-200):])
	if found == nil {
		return 0, 0
	}
	next, _ := strconv.Atoi(found[1])
	count = lines - 2
	return next - count, count
}
