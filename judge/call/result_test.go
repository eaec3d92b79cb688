package call

import (
	"strings"
	"testing"
)

func TestAResultIsKnownByItsCallAndItsText(t *testing.T) {
	const (
		hunk     = "@@ -1 +1 @@\n-a\n+b\n"
		headings = "## One\n## Two\n"
		code     = "def a():\ndef b():\n"
	)
	for _, c := range []struct {
		command, text string
		want          Kinds
	}{
		{"make", "", CommandOutput},
		{"go test | grep FAIL", "", CommandOutput},
		{"make > out; tail out", "", CommandOutput},
		{"cat build.log", "", CommandOutput},
		{"grep result out.txt", "", Rows | CommandOutput},
		{"git log", "", Rows},
		{"gh run list", "", Rows},
		{"rg x a.go", code, Rows},
		{"sed -n 1,9p a.go", hunk, Source},
		{"git show HEAD:a.go", "", Source},
		{"cat $file", code, Source},
		{"git diff a.go", hunk, Patch},
		{"cat a.patch", "     1\t" + hunk, Patch},
		{"cat a.md", "", Document},
		{"gh issue view 7", headings, Document | CommandOutput},
		{"cat a.go && rg x && make", "", Source | Rows | CommandOutput},
		{"cat a.json", "", 0},
	} {
		made := Shell(c.command)
		if got := made.Classify(c.text+strings.Repeat("and so on\n", 50), false).Kinds; got != c.want {
			t.Errorf("%s: got %b, want %b", c.command, got, c.want)
		}
		if got := made.Classify(c.text, false).Kinds; got != Brief {
			t.Errorf("%s: a short result is %b", c.command, got)
		}
	}
}

// In each text, the host wrote what stands between "«" and "»".
func TestTheHostsWordsAreToldFromTheResultsOwn(t *testing.T) {
	for _, marked := range []string{
		"«Chunk ID: 0a\nWall time: 1 seconds\nProcess running with session ID 7\nOutput:\n»own\n",
		"«Script completed\nWall time 1 seconds\nOutput:\n\nExit code: 1\nWall time: 1 seconds\nOutput:\n»own\n",
		"«Exit code 1\n»own\n«... [730 characters truncated] ...\n»own\n«Shell cwd was reset to /w»",
		"«<persisted-output>\nOutput too large (80KB).\n\nPreview (first 2KB):\n»own\n«</persisted-output>»",
		"«<path>a</path>\n<content>\n»1: own\n\n«(End of file - total 1 lines)\n</content>\n\n<system-reminder>\nRules.\n</system-reminder>»",
		"own\n«<shell_metadata>\nIt timed out.\n</shell_metadata>»",
		"own\n«a…12 tokens truncated…b\n»own\n«[Showing lines 1-9 of 80. Use offset=10 to continue.]»",
		"<html>\n\tx := \"<system-reminder>\" + \"</system-reminder>\"\n\tif truncated {\n[1, 2]\n</html>",
	} {
		text := strings.NewReplacer("«", "", "»", "").Replace(marked)
		got := ""
		at := 0
		for _, span := range HostText(text) {
			got += text[at:span.Start] + "«" + text[span.Start:span.End] + "»"
			at = span.End
		}
		if got += text[at:]; got != marked {
			t.Errorf("got %q, want %q", got, marked)
		}
	}
}

func TestAReminderDoesMoreThanDescribeItsResult(t *testing.T) {
	for text, want := range map[string]bool{
		"\n(End of file - total 400 lines)\n</content>": true,
		"Exit code 1\n": true,
		"</content>\n<system-reminder>\nUse tabs.\n</system-reminder>\n": false,
	} {
		if got := OnlyDescribesResult(text); got != want {
			t.Errorf("OnlyDescribesResult(%q) = %v", text, got)
		}
	}
}
