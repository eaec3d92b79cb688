package excerpt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
)

func TestTheEndOfARecordBringsItsStart(t *testing.T) {
	var records []string
	for id := range 4 {
		body := strings.Repeat(`Some words of no interest to anybody.\n\n`, 40)
		records = append(records, fmt.Sprintf(`{"id":%d,"body":"%s","state":"state %d"}`, id, body, id))
	}
	layouts := map[string]string{
		"lines":       strings.Join(records, "\n"),
		"an array":    "[" + strings.Join(records, ",") + "]",
		"a cut array": "[" + strings.TrimSuffix(strings.Join(records, ","), "}"),
	}
	for name, text := range layouts {
		made := call.Shell("gh api reviews")
		kept := textOf(text, Least(made.Classify(text, false)).Kept)
		if !strings.Contains(kept, "state 3") || !strings.Contains(kept, `{"id":3`) || len(kept) > len(text)/4 {
			t.Errorf("%s: kept %s", name, kept)
		}
	}
}

// jsonLayouts prints a value in each of the ways in which a result may hold it.
func jsonLayouts(t *testing.T, value string) map[string]string {
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(value), "", "  "); err != nil {
		t.Fatal(err)
	}
	var numbered strings.Builder
	for i, line := range strings.Split(pretty.String(), "\n") {
		fmt.Fprintf(&numbered, "%6d\t%s\n", i+1, line)
	}
	return map[string]string{
		"one line": value, "indented": pretty.String(), "numbered": numbered.String(),
		"among other output": filler + pretty.String() + "\n" + strings.Repeat(filler, 3),
	}
}

func someRecords(count int) []string {
	records := make([]string, count)
	for id := range records {
		records[id] = fmt.Sprintf(`{"id":%d,"tags":[{"a":1},{"a":2}],"text":"%s"}`, id, strings.Repeat(`a \"]}, b `, 15))
	}
	return records
}

func TestJSONKeepsWhatSpeaksOfTheWhole(t *testing.T) {
	list := "[" + strings.Join(someRecords(30), ",") + "]"
	padding := `"note":"` + strings.Repeat("some words ", 60) + `"`
	for _, field := range []string{`"truncated":true`, `"total_count":412`, `"pageInfo":{"hasNextPage":true}`, `"ok":false`} {
		for name, text := range jsonLayouts(t, `{"items":`+list+`,`+field+`,`+padding+`,"a":1,"b":2}`) {
			made := call.Shell("curl example.com")
			least := Least(made.Classify(text, false))
			kept := textOf(text, least.Kept)
			if !strings.Contains(strings.ReplaceAll(kept, " ", ""), strings.Trim(field[strings.Index(field, "{")+1:], "}")) {
				t.Errorf("%s: lost %s in %s", name, field, kept)
			}
			if got := describe(least.Tallies); got != `30 "items"` || len(kept) > len(text)/4 {
				t.Errorf("%s: counted %s, and kept %s", name, got, kept)
			}
		}
	}
}

func TestARecordDependsOnNoOther(t *testing.T) {
	for name, text := range jsonLayouts(t, "["+strings.Join(someRecords(30), ",")+"]") {
		made := call.Shell("curl example.com")
		parts := divide(made.Classify(text, false))
		middle := []judge.Span{{Start: len(text) / 2, End: len(text)/2 + 1}}
		if kept := textOf(text, parts.Complete(parts.Touching(middle))); strings.Count(kept, `"id"`) > 4 {
			t.Errorf("%s: kept %s", name, kept)
		}
	}
}

func TestWhatComesSeveralTimesIsCounted(t *testing.T) {
	records := someRecords(9)
	lines := strings.Join(records, "\n") + "\n"
	for _, c := range []struct{ command, text, want string }{
		{"gh api a", lines, "9 records"},
		{"gh api a", "[" + strings.Join(records, ",") + "]", "9 records"},
		{"gh api a | head -c 1900", ("[" + strings.Join(records, ",") + "]")[:1700], "9+ records"},
		{"gh api a", lines + "... [70 lines truncated] ...\n" + lines, "9+ records, 9 records"},
		{"gh api a; echo Next; gh api b", lines + "Next\n" + records[0], `9 records, 2 "tags"`},
		{"cat a.py", "{\n" + strings.Repeat(`"a": [{}, {}],`+"\n", 40) + "}", ""},
		{"cat a.py", strings.Repeat("def handler(request): return compute(request)\n", 90), "90 definitions"},
		{"cat a.py", strings.Repeat("def handler(request): return compute(request)\n", 9), ""},
		{"cat a.py", strings.Repeat("class A:\n    def b(self): return compute(self)\n", 50), "100 definitions"},
		{"gh pr checks", "unit\tpending\t0\nlint\tpending\t0\n" + strings.Repeat(filler, 12), "2 lines about pending jobs"},
		{"git log", strings.Repeat("commit 1a2b3c\n\n    "+filler, 9), "9 entries"},
		{"gh run list", strings.Repeat("completed\tfailure\t"+filler, 9), "9 lines about failures"},
		{"git branch -d a b; git branch", "error: a is not merged\n" + strings.Repeat(filler, 12) + "error: b is not merged\n", "2 lines about failures"},
		{"lint --json", `[{"file":"a","findings":[` + strings.Join(records, ",") + "]}]", `9 "findings"`},
		{"gh pr checks --watch", strings.Repeat("unit\tpending\t0\nlint\tpending\t0\n"+filler, 9) + "unit\tpass\t1m\nlint\tpass\t1m\n", ""},
		{"gh run watch", strings.Repeat("* unit (ID 1)\n* lint (ID 2)\n* docs (ID 3)\n"+filler, 9) + "✓ unit in 9s (ID 1)\n", "2 lines about pending jobs"},
		{"tsc", strings.Repeat("a.ts(1,2): error TS1: no\n"+filler, 9), "9 lines about errors"},
		{"go vet", strings.Repeat("a.go:1:2: undefined: b\n"+filler, 9), "9 lines about errors"},
		{"go vet", strings.Repeat("vet: a.go:1:2: not enough arguments in call to b\n"+filler, 9), "9 lines about errors"},
		{"cargo test", strings.Repeat("test result: ok. 3 passed; 0 failed\n"+filler, 9), "9 summary lines"},
		{"pytest", strings.Repeat("ERROR the card was declined\n"+filler, 9) + "2 passed in 1s", ""},
		{"cargo fmt --check", strings.Repeat("Diff in a.rs:1:\n-"+filler+"+b\n", 9), "9 hunks"},
		{"websearch a", strings.Repeat("Title: a\n"+filler, 9), "9 entries"},
	} {
		made := call.Shell(c.command)
		if got := describe(Least(made.Classify(c.text, false)).Tallies); got != c.want {
			t.Errorf("%s: counted %q, want %q", c.command, got, c.want)
		}
	}
}

func describe(tallies []judge.Tally) string {
	var counts []string
	for _, tally := range tallies {
		count := strconv.Itoa(len(tally.Starts))
		if tally.Cut {
			count += "+"
		}
		counts = append(counts, count+" "+tally.Noun)
	}
	return strings.Join(counts, ", ")
}

func TestTheMatchesOfAFailedSearchAreNoErrors(t *testing.T) {
	made := call.Shell("rg error src missing")
	text := strings.Repeat("src/a.go:12:\treturn fmt.Errorf(\"error: no room\")\n", 20)
	if got := describe(Least(made.Classify(text, true)).Tallies); got != "" {
		t.Errorf("counted %s", got)
	}
}

func TestTheEndOfAnEscapedStringBringsItsDivider(t *testing.T) {
	rows := strings.Repeat(`a row that says nothing much\n`, 20)
	text := `"page one\n` + rows + `---\npage two\n` + rows + `found at 17\ndone"`
	made := call.Shell("./pages")
	var kept strings.Builder
	for _, span := range Least(made.Classify(text, false)).Kept {
		kept.WriteString(text[span.Start:span.End])
	}
	if got := kept.String(); !strings.Contains(got, "---") || len(got) > len(text)/2 {
		t.Errorf("kept %q", got)
	}
}
