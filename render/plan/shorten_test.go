package plan

import (
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
)

func TestMarkersShowEveryGap(t *testing.T) {
	const (
		letters = "a\nb\nc\nd\ne\nf\ng\nh\ni\n"
		header  = "Wall time: 1 seconds\nOutput:\n"
		notice  = "\n[5 more lines in file. Use offset=30 to continue.]"
		cut     = "... [9 lines truncated] ...\n"
		head    = "func a() {\n"
	)
	code := strings.Repeat("// some words of a comment\n", 30) + head + "}\n"
	hunk := "@@ -1 +1,2 @@\n-a\n+b\n+" + strings.Repeat("c", call.BriefBytes) + "\n"
	for _, c := range []struct {
		tool, arguments, text string
		kept                  []string
		want                  string
	}{
		{"bash", `{"command":"make"}`, letters, nil, "9 of 9 lines: ID]"},
		{"bash", `{"command":"make"}`, letters, []string{"b\n", "h\n"}, "7 of 9 lines: ID]\n[jevctx 1]\nb\n[jevctx 3-7]\nh\n[jevctx 9]"},
		{"bash", `{"command":"cat a.txt"}`, letters, []string{"a\n"}, "8 of 9 lines: ID]\na\n[jevctx 2-9]"},
		{"bash", `{"command":"cat a.txt"}`, header + letters, []string{header}, "9 of 9 lines: ID]\n" + header + "[jevctx…]"},
		{"bash", `{"command":"sed -n 21,29p a.txt"}`, letters, []string{"a\n"}, "8 of 9 lines: ID]\na\n[jevctx…]"},
		{"read", `{"path":"a","offset":21}`, letters + notice, []string{"a\n", "i\n" + notice}, "7 of 10 lines: ID]\na\n[jevctx 22-28]\ni\n" + notice},
		{"read", `{"path":"a"}`, "1\ta\n2\tb\n3\tc\n4\td\n", []string{"1\ta\n", "4\td\n"}, "2 of 4 lines: ID]\n1\ta\n[jevctx…]\n4\td"},
		{"bash", `{"command":"cat a.go"}`, header + code, []string{header, head}, "31 of 32 lines: ID]\n" + header + "[jevctx…L31]\n" + head + "[jevctx…]"},
		{"bash", `{"command":"sed -n 21,52p a.go"}`, code, []string{head}, "31 of 32 lines: ID]\n[jevctx…L51]\n" + head + "[jevctx…]"},
		{"read", `{"path":"a.go","offset":21}`, code, []string{head}, "31 of 32 lines: ID]\n[jevctx…L51]\n" + head + "[jevctx…]"},
		{"bash", `{"command":"pwd; cat a.go"}`, code, []string{head}, "31 of 32 lines: ID]\n[jevctx…]\n" + head + "[jevctx…]"},
		{"bash", `{"command":"cat a.go"}`, "a\n" + cut + code, []string{"a\n" + cut, head}, "31 of 33 lines: ID]\na\n" + cut + "[jevctx…]\n" + head + "[jevctx…]"},
		{"bash", `{"command":"cat a.go"}`, "WARN a\n" + code, []string{head}, "32 of 33 lines: ID]\n[jevctx…]\n" + head + "[jevctx…]"},
		{"read", `{"path":"a.go","offset":21}`, code + "\n[5 more lines]", []string{"\n[5 more lines]"}, "32 of 33 lines: ID]\n[jevctx…]\n\n[5 more lines]"},
		{"read", `{"path":"a"}`, letters + "[9 lines elided]", []string{"a\n", "[9 lines elided]"}, "8 of 9 lines: ID]\na\n[jevctx…]\n[9 lines elided]"},
		{"note", `{}`, "A\n\n1 | a\n2 | b\n3 | c\n4 | d\n", []string{"A\n"}, "5 of 6 lines: ID]\nA\n[jevctx…]"},
		{"unfold", `{"path":"a.go"}`, letters, []string{"a\n"}, "8 of 9 lines: ID]\na\n[jevctx…]"},
		{"bash", `{"command":"git diff"}`, "diff --git a b\n" + hunk, []string{"diff --git a b\n"}, "4 of 5 lines: ID]\ndiff --git a b\n[jevctx +2 -1]"},
		{"bash", `{"command":"make"}`, "abcdef\n", []string{"cd"}, "5 of 7 bytes: ID]\n[jevctx…]\ncd\n[jevctx…]"},
	} {
		var kept []judge.Span
		for _, part := range c.kept {
			start := strings.Index(c.text, part)
			kept = append(kept, judge.Span{Start: start, End: start + len(part)})
		}
		made := call.Parse(c.tool, c.arguments)
		cutter := cutter{Result: made.Classify(c.text, false)}
		cutter.numberGaps(&made)
		if got := cutter.shorten(branch.Key{}, kept, "ID").Shown; got != "[jevctx hid "+c.want {
			t.Errorf("%s, %q: got %q", c.arguments, c.text, got)
		}
	}
}

func TestTheFirstLineCountsWhatIsHidden(t *testing.T) {
	c := cutter{Result: call.Result{Text: "a\nb\nc\nd\n"}, tallies: []judge.Tally{
		{Noun: "errors", Starts: []int{0, 2, 6}},
		{Noun: "hunks", Starts: []int{0, 6}},
		{Noun: "records", Starts: []int{2, 4, 6}, Cut: true},
	}}
	shown := c.shorten(branch.Key{}, []judge.Span{{End: 2}, {Start: 6, End: 8}}, "ID").Shown
	if !strings.HasPrefix(shown, "[jevctx hid 2 of 4 lines, with 1 of 3 errors and 2 of 3+ records: ID]\n") {
		t.Errorf("got %q", shown)
	}
}

func TestAListThatIsCutInsideARowSaysHowManyItHad(t *testing.T) {
	for text, want := range map[string]string{
		"one two\nthree\nfour\n":    "[jevctx hid 15 of 19 bytes in 3 lines: ID]\n",
		`one a\nb\nc\n` + "\nend\n": "[jevctx hid 14 of 18 bytes: ID]\n",
	} {
		c := cutter{Result: call.Result{Text: text, Kinds: call.Rows}}
		if shown := c.shorten(branch.Key{}, []judge.Span{{End: 4}}, "ID").Shown; !strings.HasPrefix(shown, want) {
			t.Errorf("got %q, want %q", shown, want)
		}
	}
}

func TestADiffThatTheHostCutShortGetsNoCounts(t *testing.T) {
	const header, hunk = "diff --git a/a b/a\n", "@@ -1,9 +1,9 @@\n-old\n"
	for notice, isCounted := range map[string]bool{
		"Shell cwd was reset to /w":     true,
		"</persisted-output>":           false,
		"... [900 lines truncated] ...": false,
	} {
		text := header + hunk + notice
		c := cutter{Result: call.Result{Text: text, Kinds: call.Patch, Host: call.HostText(text)}}
		kept := []judge.Span{{End: len(header)}, {Start: len(header + hunk), End: len(text)}}
		if shown := c.shorten(branch.Key{}, kept, "ID").Shown; strings.Contains(shown, "+0 -1") != isCounted {
			t.Errorf("got %q", shown)
		}
	}
}
