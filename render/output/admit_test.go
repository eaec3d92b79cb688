package output

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// admitted returns what the model sees of a result, having checked that a hook and the planner agree on it.
func admitted(t *testing.T, r Result, protect ...string) string {
	t.Helper()
	pruner := testPruner(t, t.TempDir())
	pruner.Settings.Protect = protect
	pruned, err := pruner.Shorten(t.Context(), r)
	var decision branch.Decision
	admission := Admit(r, pruner.Settings)
	if admission != nil {
		decision = admission.Decision(branch.Key{ID: objects.Sum(objects.Text, []byte(r.Text))})
	}
	if err != nil || strings.Replace(pruned.Text, "local judge; ", "", 1) != decision.Shown {
		t.Errorf("error %v; the hook shows:\n%s\nand the planner:\n%s", err, pruned.Text, decision.Shown)
	}
	if admission == nil {
		return r.Text
	}
	return decision.Shown
}

func TestAdmissionRecordsTheLinesThatItShows(t *testing.T) {
	log := failingLog()
	decision := Admit(shellResult("go test -v", log), settings.Settings{}).Decision(branch.Key{})
	var kept strings.Builder
	for _, run := range decision.Kept {
		kept.WriteString(strings.Join(strings.SplitAfter(log, "\n")[run.First-1:run.Last], ""))
	}
	body, _, _ := strings.Cut(decision.Shown, "[jevctx: only passing tests")
	if !strings.Contains(body, logFailure) || logMarker.ReplaceAllString(body, "") != kept.String() {
		t.Errorf("shows:\n%s\nbut records:\n%s", decision.Shown, kept.String())
	}
}

func TestAdmissionLeavesWhole(t *testing.T) {
	for command, text := range map[string]string{
		"./search":                logLines("a.go:%d: error\n", 3000),
		"./paths":                 logLines("./src/%d.go\n", 3000),
		"./export":                logLines("%d,PASS,3ms\n", 3000),
		"./pods":                  logLines("web-%05d   1/1   Running   0   3d\n", 3000),
		"./bucket":                logLines("2026-11-02 10:00:00   %8d backups/db.sql.gz\n", 3000),
		"python3 frame.py":        logLines("2026-11-02 10:00:00 0.%04[1]d 1.%04[1]d\n", 3000),
		"go test -bench .":        logLines("BenchmarkCase%d-8   1000   12 ns/op\n", 3000) + "PASS\n",
		"go test -v | grep Case":  failingLog(),
		"cat test.log":            failingLog(),
		"make test; cat test.log": failingLog(),
	} {
		if shown := admitted(t, shellResult(command, text)); shown != text {
			t.Errorf("%s is cut to:\n%.500s", command, shown)
		}
	}
}

func TestALogBesideOtherOutputLosesOnlyItsNoise(t *testing.T) {
	source := strings.Repeat(logLines("func f%d() {\n\tok := true\n}\n", 10), 60)
	for command, other := range map[string]string{
		"ls && go test -v ./...":     logLines("file%d.go\n", 90),
		"git status; go test -v":     "On branch main\n" + logLines("\tmodified:   f%d.go\n", 40),
		"cat a.go && go test -v":     source,
		"git diff && go test -v":     "diff --git a/x b/x\n@@ -0,0 +1,900 @@\n" + logLines("+line %d\n", 900),
		"rg -n case . && go test -v": logLines("a.go:%d: case\n", 900),
	} {
		if shown := admitted(t, shellResult(command, other+failingLog())); !strings.HasPrefix(shown, other) || len(shown) > len(other)+1500 {
			t.Errorf("%s: %d bytes are shown beside %d of other output", command, len(shown)-len(other), len(other))
		}
	}
}

func TestAnyNameOfAShellProtectsThemAll(t *testing.T) {
	for _, tool := range []string{"Bash", "bash", "exec_command", "PowerShell"} {
		r := shellResult("go test -v", failingLog())
		r.Tool = tool
		if admitted(t, r, "read", "BASH") != r.Text || admitted(t, r, "read") == r.Text {
			t.Errorf("protection of %s is wrong", tool)
		}
	}
}

func TestWhatTheHostPutAroundALogStays(t *testing.T) {
	// Far more than fits the budget, and none of it noise.
	log := logLines("2026-01-02 03:04:05 ERROR order%d is broken\n", 1500)
	rules := logLines("- Never show truncated name %d.\n", 500)
	const cut = "[Showing lines 1401-1500 of 1500. Full output: /tmp/a.log]\n\n"
	for _, around := range []struct{ before, after string }{
		{"Chunk ID: 0a\nWall time: 30.0 seconds\nProcess running with session ID 7\nOriginal token count: 9\nOutput:\n", ""},
		{"", "Command timed out after 120 seconds"},
		{"", "Command exited with code 2"},
		{"", "Exited with code 3"},
		{"", "<bash_metadata>\nbash tool terminated command after exceeding timeout 120000 ms\n</bash_metadata>"},
		{"", "<system-reminder>\n# Rules\n\n" + rules + "</system-reminder>"},
	} {
		whole := shellResult("./serve", around.before+log+"\n"+around.after)
		saved := shellResult("./serve", around.before+strings.Join(lastLines(log, 100), "")+"\n"+cut+around.after)
		saved.Saved = log
		for _, r := range []Result{whole, saved} {
			shown := admitted(t, r)
			kept := strings.Contains(shown, strings.TrimSpace(around.before)) && strings.Contains(shown, around.after)
			if !kept || !strings.Contains(shown, "more than noise is hidden") || strings.Contains(shown, "[Showing") {
				t.Errorf("around %.60q, the model sees:\n%.300s\n…%s", around, shown, shown[len(shown)-300:])
			}
		}
	}
}

func TestASavedCopyIsCompletedFromTheResult(t *testing.T) {
	log := logLines("\x1b[32mCompiling\x1b[0m module_%04d.o\r\n", 5000)
	lines := strings.SplitAfter(log, "\n")
	tail := strings.Join(lines[3000:], "")
	plain := strings.NewReplacer("\x1b[32m", "", "\x1b[0m", "", "\r", "").Replace(tail)
	random := rand.New(rand.NewPCG(3, 3))
	for host, result := range map[string]string{
		"pi":          plain + "\n[Showing lines 3001-5000 of 5000. Full output: /tmp/a.log]\n\nCommand exited with code 2",
		"opencode v1": "...output truncated...\n\nFull output saved to: /tmp/a\n\n" + tail,
		"opencode v2": tail + "\n[showing lines 3001-5000 of 5000; full output saved to /tmp/a]",
	} {
		part, _ := splitHostText(result)
		if whole := complete(log, part); whole != log {
			t.Errorf("%s: a whole copy grew by %d bytes", host, len(whole)-len(log))
		}
		for range 20 {
			size := 1 + random.IntN(len(log)-5)
			whole := complete(log[:size], part)
			overlaps := size > len(log)-len(tail)+matchLines*len(lines[0])
			if !strings.HasSuffix(letters(whole), letters(tail)) || overlaps && letters(whole) != letters(log) || overlaps == strings.Contains(whole, missingLines) {
				t.Errorf("%s: a copy of %d bytes became %d of %d", host, size, len(whole), len(log))
			}
		}
	}
	for _, start := range []string{log[:2000], fmt.Sprintf("<persisted-output>\nOutput too large.\n\nPreview (first 2KB):\n%s\n...\n</persisted-output>", log[:1990])} {
		part, _ := splitHostText(start)
		if whole := complete(log, part); whole != log {
			t.Errorf("a preview added %d bytes", len(whole)-len(log))
		}
	}
}
