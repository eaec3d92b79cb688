package output

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
	"github.com/jevctx/jevctx/judge/logs"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

const logFailure = "    cart_test.go:41: total mismatch\n        got:  12\n        want: 13\n--- FAIL: TestTotal (0.01s)\n"

func logLines(format string, count int) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func failingLog() string {
	passing := logLines("=== RUN   TestCase%[1]d\n--- PASS: TestCase%[1]d (0.00s)\n", 749)
	return passing + logFailure + passing
}

func testPruner(t *testing.T, dir string) Pruner {
	t.Helper()
	config, err := settings.Layers{}.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	store := objects.Open(dir)
	t.Cleanup(store.Close)
	return Pruner{Store: store, Settings: config}
}

// prunes prunes output as the prune command does.
func (p Pruner) prunes(ctx context.Context, output string, command Command) (Pruned, error) {
	return p.Copy(ctx, io.Discard, strings.NewReader(output), command)
}

func shellResult(command, text string) Result {
	made := call.Shell(command)
	return Result{Tool: "Bash", Call: &made, Text: text, Host: "claude", Task: func() string { return "" }}
}

// openRepo opens the store afresh, as a later process would.
func openRepo(t *testing.T, dir string) *branch.Repo {
	repo := &branch.Repo{Store: testPruner(t, dir).Store}
	t.Cleanup(repo.Close)
	return repo
}

func TestOutputIsStoredBeforeItIsShown(t *testing.T) {
	for _, log := range []string{failingLog(), strings.Repeat(failingLog(), 30)} {
		dir := t.TempDir()
		pruned, err := testPruner(t, dir).prunes(t.Context(), log, Command{Line: "go test", Exit: ExitWith(1)})
		footer := "; exit status 1; local judge; jevctx show " + pruned.ID.Short() + "]\n"
		if err != nil || !strings.Contains(pruned.Text, logFailure) || !strings.HasSuffix(pruned.Text, footer) || strings.Count(pruned.Text, "\n") > 60 {
			t.Fatalf("error %v, text:\n%s", err, pruned.Text)
		}
		later := openRepo(t, dir)
		if text, err := later.ReadText(pruned.ID); err != nil || text != log {
			t.Errorf("read back %d of %d bytes: %v", len(text), len(log), err)
		}
		outputs, err := branch.Outputs(later.Snapshot())
		if err != nil || len(outputs) != 1 || outputs[0].Before.Bytes != int64(len(log)) || outputs[0].After.Bytes != int64(len(pruned.Text)) {
			t.Errorf("recorded %+v: %v", outputs, err)
		}
	}
}

func TestEveryRunOfOneOutputIsCounted(t *testing.T) {
	dir, log := t.TempDir(), failingLog()
	var runs sync.WaitGroup
	for range 6 {
		pruner := testPruner(t, dir)
		runs.Go(func() {
			if pruned, err := pruner.prunes(t.Context(), log, Command{}); pruned.Text == "" {
				t.Errorf("not pruned: %v", err)
			}
		})
	}
	runs.Wait()
	outputs, err := branch.Outputs(openRepo(t, dir).Snapshot())
	if err != nil || len(outputs) != 1 || outputs[0].Runs != 6 || outputs[0].Before.Bytes != int64(6*len(log)) {
		t.Errorf("recorded %+v: %v", outputs, err)
	}
}

func TestWhatPassesThrough(t *testing.T) {
	tests := []struct {
		name, text string
		command    Command
	}{
		{"empty", "", Command{}},
		{"short", logLines("\x1b[32mok\x1b[0m %d\r\n", 60), Command{}},
		{"short failure", logLines("ok %d\n", 1000), Command{Exit: ExitWith(2)}},
		{"source", logLines("call(%d);\n", 40000), Command{}},
		{"diff", "diff --git a/x b/x\n" + failingLog(), Command{}},
		{"binary", strings.Repeat("\x00\xff\n", 200000), Command{}},
		{"recalled", failingLog(), Command{Line: "jevctx show 12ab"}},
	}
	for _, test := range tests {
		var out bytes.Buffer
		dir := filepath.Join(t.TempDir(), "store")
		_, err := testPruner(t, dir).Copy(t.Context(), &out, strings.NewReader(test.text), test.command)
		if _, missing := os.Stat(dir); err != nil || out.String() != test.text || missing == nil {
			t.Errorf("%s: wrote %d of %d bytes, error %v, stored %v", test.name, out.Len(), len(test.text), err, missing == nil)
		}
	}
}

func TestOutputPassesThroughWhenItCannotBeStored(t *testing.T) {
	blocked := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(blocked, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	var dense strings.Builder
	for dense.Len() < 4<<20 {
		fmt.Fprintf(&dense, "INFO %x%x%x%x\n", random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64())
	}
	for _, log := range []string{failingLog(), dense.String()} {
		var out bytes.Buffer
		pruned, err := testPruner(t, blocked).Copy(t.Context(), &out, strings.NewReader(log), Command{})
		if err != nil || pruned.StoreError == nil || out.String() != log {
			t.Errorf("wrote %d of %d bytes, errors %v and %v", out.Len(), len(log), err, pruned.StoreError)
		}
	}
}

func TestALongLogWithNothingToHidePassesThrough(t *testing.T) {
	log := logLines("INFO step %d of the job\n", 100_000)
	var out bytes.Buffer
	pruned, err := testPruner(t, t.TempDir()).Copy(t.Context(), &out, strings.NewReader(log), Command{Budget: 2 * len(log)})
	if err != nil || pruned.Reason != "little of it is noise" || out.String() != log {
		t.Errorf("wrote %d of %d bytes, as %q: %v", out.Len(), len(log), pruned.Reason, err)
	}
}

func TestAFailedReadShowsNoMarker(t *testing.T) {
	var out bytes.Buffer
	broken := io.MultiReader(strings.NewReader(strings.Repeat(failingLog(), 5)), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := testPruner(t, t.TempDir()).Copy(t.Context(), &out, broken, Command{}); err == nil || out.Len() > 0 {
		t.Errorf("error %v after %d bytes", err, out.Len())
	}
}

func TestTheLocalResultStandsWhenJevFails(t *testing.T) {
	log := logLines("--- PASS: TestCase%d\n", 40) + logFailure + logLines("--- PASS: TestCase%d\n", 40)
	local, _ := testPruner(t, t.TempDir()).prunes(t.Context(), log, Command{})
	for fault, cause := range jevtest.Faults() {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			server := jevtest.New(t)
			server.Fail(fault)
			config := server.Config()
			if fault == jevtest.Hang {
				config.Timeout = hookJevWait / 2
			}
			pruner := testPruner(t, t.TempDir())
			pruner.Jev, _ = jev.New(config)
			pruned, err := pruner.prunes(t.Context(), log, Command{})
			want := strings.Replace(local.Text, "local judge", "local judge (Jev: "+string(cause)+")", 1)
			if err != nil || pruned.JevError == nil || pruned.Text != want {
				t.Errorf("error %v, text:\n%s\nwant:\n%s", err, pruned.Text, want)
			}
		})
	}
}

func TestAnUnfamiliarErrorStaysWhenJevAnswersZero(t *testing.T) {
	const cause = "stat /src/cmd/shop: directory is elsewhere\n"
	progress := logLines("downloading example.com/module%d v1.2.3\n", 250)
	pruner := testPruner(t, t.TempDir())
	pruner.Jev = jevtest.New(t).Client()
	pruned, err := pruner.prunes(t.Context(), progress+cause+progress, Command{Exit: ExitWith(1)})
	if err != nil || !strings.Contains(pruned.Text, cause) || !strings.Contains(pruned.Text, "exit status 1; judged with Jev") {
		t.Errorf("error %v, text:\n%s", err, pruned.Text)
	}
}

var logMarker = regexp.MustCompile(`\[jevctx: (part of )?lines? (\d+)(?:-(\d+))? hidden\]\n`)

// Putting back what each marker names must give the log again.
func TestMarkersNameExactlyWhatIsHidden(t *testing.T) {
	parts := []string{"ok 1\n", "ok 2\r\n", "\n", "error: one\n", "  detail\n", "unusual\n", logLines("ok %d\n", 30), "no newline"}
	random := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		var log strings.Builder
		for range 1 + random.IntN(60) {
			log.WriteString(parts[random.IntN(len(parts))])
		}
		lines := strings.SplitAfter(log.String(), "\n")
		shown := keptLines(logs.Select(log.String(), logs.Options{Budget: 1 + random.IntN(600)}), false)
		rebuilt := logMarker.ReplaceAllStringFunc(shown, func(marker string) string {
			match := logMarker.FindStringSubmatch(marker)
			first, _ := strconv.Atoi(match[2])
			last, _ := strconv.Atoi(match[3])
			return strings.Join(lines[first-1:max(first, last)], "")
		})
		if strings.TrimSuffix(rebuilt, "\n") != strings.TrimSuffix(log.String(), "\n") {
			t.Fatalf("%q does not stand for %q", shown, log.String())
		}
	}
}

func TestALineCanBeKeptInPart(t *testing.T) {
	log := "start\n" + logLines("fetching %d%%\r", 5000) + "done\n" + strings.Repeat("x", 90000) + "\nend\n"
	selection := logs.Select(log, logs.Options{})
	shown := keptLines(selection, false)
	if !strings.Contains(shown, "[jevctx: part of line 2 hidden]\n") || !strings.Contains(shown, "x\n[jevctx: part of line 3 hidden]\n") {
		t.Errorf("shown: %q", shown)
	}
	if got := fmt.Sprint(wholeLines(selection)); got != "[{1 1} {4 4}]" {
		t.Errorf("whole lines: %s", got)
	}
}
