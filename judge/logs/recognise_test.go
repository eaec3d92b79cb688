package logs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/judge/call"
)

func recognise(text []byte, command string) Kind {
	made := call.Shell(command)
	return Recognise(text, &made)
}

func TestRecogniseByContent(t *testing.T) {
	tests := []struct {
		name, text string
		want       Kind
	}{
		{"go test", passingTests(0, 100), Log},
		{"cargo", repeat("   Compiling crate%d v1.0.0\n", 0, 100), Log},
		{"server", repeat("2026-01-02 03:04:05,678 served %d\n", 0, 100), Log},
		{"maven", repeat("[INFO] module %d\n", 0, 100), Log},
		{"ninja", repeat("[%d/100] thing.o\n", 0, 100), Log},
		{"failing jest", strings.Repeat(failures["jest"], 5) + "Tests: 5 failed, 5 total\n", Unknown},
		{"rg", repeat("src/cart.go:%d:\tlog.Print(\"error: failed\") // ok\n", 1, 100), Listing},
		{"linter", repeat("src/cart.go:%d:2: error: unused value\n\tx\n\t^\n", 1, 100) + "100 errors\n", Listing},
		{"find", repeat("./tests/error/case%d.log\n", 0, 100), Unknown},
		{"git status", "On branch main\n" + repeat("\tmodified:   src/file%d.go\n", 0, 100), Document},
		{"csv", "time,level,text\n" + repeat("2026-01-02 03:04:05,INFO,row %d,ok\n", 0, 100), Listing},
		{"csv with semicolons", repeat("2026-01-02 03:04:05;PASS;%d;1,5\r\n", 0, 100), Listing},
		{"tsv", repeat("2026-01-02T03:04:05Z\tPASS\t%d\tx\n", 0, 100), Listing},
		{"table", repeat("| case %d | PASS | 3 ms |\n", 0, 100), Listing},
		{"benchmarks", repeat("BenchmarkCase%d-8   1000   12 ns/op\n", 0, 100) + "PASS\n", Listing},
		{"python", repeat("def case%d(x):\n    print(x)\n    return x\n\n", 0, 50), Source},
		{"numbered source", repeat("%6d\tcall(x);\n", 1, 100), Source},
		{"diff", "diff --git a/x.log b/x.log\n@@ -0,0 +1,100 @@\n" + repeat("+12:00:00 INFO %d\n", 0, 100), Diff},
		{"commit", "commit 1\n\n    Fix\n\ndiff --git a/x b/x\n@@ -0,0 +1,100 @@\n" + repeat("+line %d\n", 0, 100), Diff},
		{"json", "[\n" + repeat("  {\n    \"error\": %d\n  },\n", 0, 50) + "]\n", JSON},
		{"json on one line", `{"items":[` + repeat(`"error: %d",`, 0, 9000) + `0]}`, JSON},
		{"json records", repeat("{\"id\":%d}\n", 0, 100), JSON},
		{"json events", repeat("{\"level\":\"info\",\"n\":%d}\n", 0, 100), Unknown},
		{"yaml", repeat("service%d:\n  image: shop\n  ports:\n    - 80\n", 0, 50), Document},
		{"toml", repeat("[package%d]\nname = \"shop\"\n", 0, 50), Source},
		{"markdown", repeat("## Part %d\n\nRunning the tests needs nothing but the usual tools of the trade.\n\n", 0, 40), Document},
		{"help", "Usage: shop [flags]\n" + repeat("  --flag%d  sets it\n", 0, 100), Document},
		{"binary", strings.Repeat("\x00\x01error\n\xff", 500), Binary},
		{"log with a stray byte", passingTests(0, 100) + "caf\xe9\x00\n", Log},
	}
	for _, test := range tests {
		for _, text := range []string{test.text, "\ufeff" + strings.ReplaceAll(test.text, "\n", "\r\n")} {
			if got := recognise([]byte(text), ""); got != test.want {
				t.Errorf("%s is %q, want %q", test.name, got, test.want)
			}
		}
	}
}

func TestRecogniseByCommand(t *testing.T) {
	for command, want := range map[string]Kind{
		"go test -v ./...":                     Log,
		"cd app && npm test 2>&1 | tail -200":  Log,
		"git commit -m 'Fix the diff in show'": Log,
		"cd ~/jevctx && go test":               Log,
		"cat build.log":                        Listing,
		"go test -v | grep -v RUN":             Listing,
		"git -C app log -p | head":             Listing,
		"bash -lc 'sed -n 1,300p build.log'":   Listing,
		"LC_ALL=C timeout 5 /usr/bin/rg PASS":  Listing,
		"go vet || find . -name '*.go'":        Log,
		`git -C "app" log`:                     Listing,
		"jevctx show 12ab --lines 1-900":       Recalled,
		"~/bin/jevctx show 12ab | tail -500":   Recalled,
	} {
		if got := recognise([]byte(passingTests(0, 100)), command); got != want {
			t.Errorf("the output of %q is %q, want %q", command, got, want)
		}
	}
}

// These files are full of the words of logs.
func TestOwnSourceIsSource(t *testing.T) {
	names, _ := filepath.Glob("*.go")
	for _, name := range names {
		text, err := os.ReadFile(name)
		if got := recognise(text, ""); err != nil || got != Source {
			t.Errorf("%s is %q (%v)", name, got, err)
		}
	}
}

func TestShort(t *testing.T) {
	for _, test := range []struct {
		text         string
		failed, want bool
	}{
		{"", false, true},
		{passingTests(0, 30), false, true},
		{passingTests(0, 30) + "x", false, false},
		{passingTests(0, 200), true, true},
		{passingTests(0, 400), true, false},
		{strings.Repeat("x", 20000), false, false},
	} {
		if got := Short([]byte(test.text), test.failed); got != test.want {
			t.Errorf("Short(%d bytes, %v) = %v", len(test.text), test.failed, got)
		}
	}
}
