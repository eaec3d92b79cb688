package render

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheMatcherAgreesWithRegexpOnEveryLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(count int, choices ...string) string {
		var text strings.Builder
		for range count {
			text.WriteString(choices[random.IntN(len(choices))])
		}
		return text.String()
	}
	for range 3000 {
		pattern, err := regexp.Compile(pick(1, "", "(?i)") + pick(1+random.IntN(5), "ab", "AZ", "@[", `@\[`, "é", "語", "|", "(abAZ)", "(?i:z)", "*", "+", "?", "^", "$", ".", `\n`, `\b`))
		if err != nil {
			continue
		}
		text := pick(random.IntN(40), "ab", "AB", "AZ", "az", "@[", "`{", "é", "É", "語", "\xff", " ", "\n", "\r\n")
		var got, want []string
		number := 0
		for line := range strings.Lines(text) {
			line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
			if number++; pattern.MatchString(line) {
				want = append(want, fmt.Sprint(number, line))
			}
		}
		m := newMatcher(pattern)
		m.lines([]byte(text), func(number int, line []byte) bool {
			got = append(got, fmt.Sprint(number, string(line)))
			return true
		})
		if !slices.Equal(got, want) {
			t.Fatalf("%s in %q: got %q, want %q", pattern, text, got, want)
		}
		filter := newWordFilter(256)
		filter.add([]byte(text))
		if want != nil && !filter.mayMatch(m) {
			t.Fatalf("the filter rules %s out of %q", pattern, text)
		}
	}
}

func TestLinesKeepTheirNumbersAcrossAStreamsChunks(t *testing.T) {
	text := strings.Repeat("plain\n", 300_000) + strings.Repeat("x", 3<<20) + "needle\nplain\nneedle"
	var numbers []int
	m := newMatcher(regexp.MustCompile("needle"))
	_, err := m.stream(strings.NewReader(text), func(number int, _ []byte) bool {
		numbers = append(numbers, number)
		return true
	})
	if err != nil || !slices.Equal(numbers, []int{300_001, 300_003}) {
		t.Errorf("got %v, %v", numbers, err)
	}
}
