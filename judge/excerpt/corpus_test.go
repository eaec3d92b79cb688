package excerpt_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/excerpt"
	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/judge/outline"
)

// A sample is a recorded result, cut as a judge might that chose its parts at random.
type sample struct {
	call.Result
	// lines are the result's own, and shown says which of them stay whole.
	lines []string
	shown []bool
	// ofHost marks the lines that the host put there.
	ofHost []bool
}

// properties has entries for each row of the table. Each looks at the text in its own, simpler way.
var properties = map[string]struct {
	applies func(s *sample) bool
	// broken returns the index of a line that breaks the rule, or -1.
	broken func(s *sample) int
}{
	"a command keeps its last line":      {is(call.CommandOutput), (*sample).endHidden},
	"a command keeps its failing totals": {both(is(call.CommandOutput), has(failingTotals)), func(s *sample) int { return s.lastHidden(failingTotals) }},
	"a list keeps its first row":         {is(call.Rows), (*sample).firstHidden},
	"a document keeps its first line":    {is(call.Document), (*sample).firstHidden},
	"a document keeps its headings":      {is(call.Document), func(s *sample) int { return s.anyHidden(heading) }},
	"anything else keeps its start":      {is(0), (*sample).firstHidden},
	"anything else keeps its end":        {is(0), (*sample).endHidden},
	"a function is named, and its body whole or absent": {
		both(is(call.Source), isPlainGo), func(s *sample) int { return s.split(goFunction, goBody, 1) },
	},
	"a diff keeps its files":    {is(call.Patch), func(s *sample) int { return s.anyHidden(fileHeader) }},
	"a hunk is whole or absent": {is(call.Patch), func(s *sample) int { return s.split(hunkHeader, hunkBody, 0) }},
	"the host's words stay":     {has(hostWords), func(s *sample) int { return s.anyHidden(hostWords) }},
	"a short result stays":      {func(s *sample) bool { return len(s.Text) < 400 }, func(s *sample) int { return s.anyHidden(anyWord) }},
}

func is(kinds call.Kinds) func(*sample) bool {
	return func(s *sample) bool { return s.Kinds == kinds }
}

func has(pattern *regexp.Regexp) func(*sample) bool {
	return func(s *sample) bool { return slices.ContainsFunc(s.lines, pattern.MatchString) }
}

// isPlainGo leaves out the files that this test would misread, since they hold code in strings,
// and those whose functions are so small that their outline is cut short.
func isPlainGo(s *sample) bool {
	functions := strings.Count(s.Text, "func ")
	return has(goFunction)(s) && !strings.Contains(s.Text, "`") && (len(s.lines) > 25*functions || functions < 10)
}

func both(a, b func(*sample) bool) func(*sample) bool {
	return func(s *sample) bool { return a(s) && b(s) }
}

var (
	anyWord       = regexp.MustCompile(`\pL`)
	failingTotals = regexp.MustCompile(`^(test result: FAILED|=* ?[1-9]\d* failed| [1-9]\d* fail$)`)
	goBody        = regexp.MustCompile(`^(\t|}?$)`)
	hunkBody      = regexp.MustCompile(`^([ +]|-[^-])`)
	blank         = regexp.MustCompile(`^[\s=-]*$|-\d+-$`)
	notBlank      = regexp.MustCompile(`\S`)
	lineNumber    = regexp.MustCompile(`^ *\d+(\t|→|: )`)
	heading       = regexp.MustCompile(`^##+ \w`)
	goFunction    = regexp.MustCompile(`^func .*\{$`)
	fileHeader    = regexp.MustCompile(`^diff --git `)
	hunkHeader    = regexp.MustCompile(`^@@ -`)
	hostWords     = regexp.MustCompile(`^(Process (running|exited) with|Output too large|</?system-reminder>$|\[\d+ more lines in file|\.\.\. \[\d+ \w+ truncated)`)
)

// hidden does not count a line that is too long to stay whole.
func (s *sample) hidden(n int) bool { return !s.shown[n] && len(s.lines[n]) < 300 }

func (s *sample) lastHidden(pattern *regexp.Regexp) int {
	for n := len(s.lines) - 1; n >= 0; n-- {
		if pattern.MatchString(s.lines[n]) && !s.ofHost[n] {
			return s.ifHidden(n)
		}
	}
	return -1
}

// endHidden looks at the last line, unless that is only a number or a bracket, or may be in a formatter's hunk.
func (s *sample) endHidden() int {
	if strings.Contains(s.Text, "Diff in ") {
		return -1
	}
	if n := s.lastHidden(notBlank); n >= 0 && anyWord.MatchString(s.lines[n]) {
		return n
	}
	return -1
}

func (s *sample) firstHidden() int {
	for n, line := range s.lines {
		if !blank.MatchString(line) && !s.ofHost[n] {
			return s.ifHidden(n)
		}
	}
	return -1
}

func (s *sample) ifHidden(n int) int {
	if s.hidden(n) {
		return n
	}
	return -1
}

func (s *sample) anyHidden(pattern *regexp.Regexp) int {
	for n, line := range s.lines {
		if s.hidden(n) && pattern.MatchString(line) {
			return n
		}
	}
	return -1
}

// split finds a block that is partly shown. A block follows a head, and its first so many lines must stay.
func (s *sample) split(head, body *regexp.Regexp, staying int) int {
	for first := range s.lines {
		if !head.MatchString(s.lines[first]) {
			continue
		}
		if staying > 0 && s.hidden(first) {
			return first
		}
		for n := first + 1; n < len(s.lines) && body.MatchString(s.lines[n]); n++ {
			if s.ofHost[n] || s.lines[n-1] == "}" {
				break
			}
			if s.lines[n] != "" && s.shown[n] != s.shown[first+staying] {
				return n
			}
		}
	}
	return -1
}

func TestEachRowOfTheTableHoldsForRecordedResults(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	applied := map[string]int{}
	for _, path := range transcripttest.SharedFiles(t, "corpus/*sessions/*/*[0369].json*.gz") {
		for _, result := range resultsIn(t, path) {
			s := newSample(result, random)
			for name, property := range properties {
				if !property.applies(s) {
					continue
				}
				applied[name]++
				if broken := property.broken(s); broken >= 0 {
					t.Errorf("%s: not so for line %d, %q, of a result in %s", name, broken+1, s.lines[broken], path)
				}
			}
		}
	}
	for name := range properties {
		if applied[name] == 0 {
			t.Errorf("%s: no result put this to the test", name)
		}
	}
}

func newSample(result call.Result, random *rand.Rand) *sample {
	parts, _ := excerpt.Divide(result, outline.Parse(result.Text, call.CodexHeader(result.Text)))
	chosen := make([]bool, len(parts))
	for n := range chosen {
		chosen[n] = random.IntN(5) == 0
	}
	kept := parts.Complete(chosen)
	s := &sample{Result: result}
	at := 0
	for line := range strings.Lines(result.Text) {
		for len(kept) > 0 && kept[0].End <= at {
			kept = kept[1:]
		}
		s.shown = append(s.shown, len(kept) > 0 && kept[0].Start <= at && at+len(line) <= kept[0].End)
		s.lines = append(s.lines, strings.TrimRight(line[len(lineNumber.FindString(line)):], "\r\n"))
		s.ofHost = append(s.ofHost, slices.ContainsFunc(result.Host, func(span call.Span) bool { return span.Start <= at && at < span.End }))
		at += len(line)
	}
	return s
}

func resultsIn(t *testing.T, path string) []call.Result {
	data, err := stream.Read(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	document, err := transcript.Split(data)
	if err != nil {
		t.Fatal(err)
	}
	var results []call.Result
	for _, block := range hindsight.Read(document).Blocks {
		if block.Kind == judge.Result {
			results = append(results, block.Call.Classify(block.Text, block.Failed))
		}
	}
	return results
}
