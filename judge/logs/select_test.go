package logs

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// repeat formats count lines, numbered from first.
func repeat(format string, first, count int) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, format, first+i)
	}
	return b.String()
}

func passingTests(first, count int) string {
	return repeat("=== RUN   TestCase%[1]d\n--- PASS: TestCase%[1]d (0.00s)\n", first, count)
}

func shown(s Selection) string {
	var b strings.Builder
	for _, line := range s.Kept {
		b.Write(line.Text)
	}
	return b.String()
}

var failures = map[string]string{
	"go test": "    cart_test.go:41: total mismatch\n        got:  12\n        want: 13\n--- FAIL: TestTotal (0.01s)\n",
	"go panic": "panic: assignment to entry in nil map\n\ngoroutine 7 [running]:\n" +
		repeat("example.com/shop.step%[1]d(0xc000%[1]d)\n\t/src/shop/cart.go:%[1]d +0x1d\n", 10, 12),
	"python": "Traceback (most recent call last):\n" +
		repeat("  File \"/src/cart.py\", line %[1]d, in step\n    step%[1]d()\n", 10, 12) + "KeyError: 'price'\n",
	"jest": "  ● cart › adds tax\n\n    expect(received).toEqual(expected)\n\n" + repeat("    -   \"item\": %d,\n", 0, 30) +
		"      at Object.<anonymous> (cart.test.js:9:20)\n",
	"java":         "java.lang.IllegalStateException: closed\n" + repeat("\tat shop.Cart.step(Cart.java:%d)\n", 10, 25),
	"rust":         "error[E0308]: mismatched types\n --> src/main.rs:5:5\n  |\n5 |     Ok(())\n  |     ^^^^^^ expected `()`\n",
	"says OK":      "AssertionError: status differs\n  expected: 200 OK\n  body: PASSED\n  header: text/plain\n",
	"unfamiliar":   "stat /src/cmd/shop: directory is elsewhere\n",
	"chinese":      "错误：无法连接数据库\n  主机：本地\n",
	"russian":      "Ошибка: нет соединения\n",
	"spelled out":  "^[[31mFAIL^[[0m^[[1m: test_total^[[0m\n",
	"stray bytes":  "error: cannot open caf\xe9.txt\n",
	"windows line": "cart.cs(12,5): error CS1002: ; expected\r\n",
}

func TestKeepsAFailureWhole(t *testing.T) {
	stamp := regexp.MustCompile(`(?m)^(.*\n)`)
	dress := map[string]func(string) string{
		"plain":   func(s string) string { return s },
		"stamped": func(s string) string { return stamp.ReplaceAllString(s, "2026-01-02T03:04:05.6789012Z $1") },
		"job":     func(s string) string { return stamp.ReplaceAllString(s, "unit\tRun tests\t2026-01-02T03:04:05Z $1") },
	}
	for name, failure := range failures {
		for style, dressed := range dress {
			t.Run(name+"/"+style, func(t *testing.T) {
				got := Select(dressed(passingTests(0, 700)+failure+passingTests(700, 800)+"FAIL\n"), Options{})
				if !strings.Contains(shown(got), dressed(failure)) {
					t.Errorf("the failure is not whole:\n%s", shown(got))
				}
				if extra := len(got.Kept) - strings.Count(failure, "\n"); extra > 15 {
					t.Errorf("kept %d lines beside the failure:\n%s", extra, shown(got))
				}
			})
		}
	}
}

func TestKeepsAFailureAcrossWindows(t *testing.T) {
	failure := failures["python"]
	for _, at := range []int{windowPieces - overlap - 10, windowPieces - 10} {
		got := Select(passingTests(0, at/2)+failure+passingTests(at, windowPieces), Options{})
		if !strings.Contains(shown(got), failure) {
			t.Errorf("the failure at line %d is not whole:\n%s", at, shown(got))
		}
	}
}

func TestAlikeErrorsDoNotPushOutAnother(t *testing.T) {
	log := passingTests(0, 50) + repeat("ERROR request %d: connection refused\n", 0, 2000) + "ERROR disk is full\n" + passingTests(50, 50)
	got := shown(Select(log, Options{Budget: 600}))
	if n := strings.Count(got, "connection refused"); n < 1 || !strings.Contains(got, "disk is full") {
		t.Errorf("kept %d repeats:\n%s", n, got)
	}
}

func TestKeepsARepeatedTraceOnce(t *testing.T) {
	for _, name := range []string{"java", "python", "go panic"} {
		trace := failures[name]
		got := shown(Select(passingTests(0, 50)+strings.Repeat(trace, 200)+passingTests(0, 50), Options{}))
		if !strings.Contains(got, trace) || len(got) > 2*len(trace) {
			t.Errorf("%s: kept:\n%s", name, got)
		}
	}
}

func TestTestsNamedForErrorsAreNoise(t *testing.T) {
	var log strings.Builder
	words := strings.Fields("cart order price tax user item stock ship refund coupon")
	for i := range 600 {
		fmt.Fprintf(&log, "# Subtest: %[1]s reports %[2]s errors\nok %[3]d - %[1]s reports %[2]s errors\n  ---\n  duration_ms: 0.%[3]d\n  ...\n", words[i%10], words[i/60], i)
		if i == 300 {
			log.WriteString("not ok 301 - totals\n" + failures["jest"])
		}
	}
	if got := Select(log.String(), Options{}); len(got.Kept) > 70 || !strings.Contains(shown(got), failures["jest"]) {
		t.Errorf("kept:\n%s", shown(got))
	}
}

func TestProgressThatNamesPlainWordsIsNoise(t *testing.T) {
	for _, format := range []string{"   Compiling %s v1.0.0\n", "[test:unit] #  ok - %s rejects a bad file\n"} {
		var log strings.Builder
		for i := range 400 {
			fmt.Fprintf(&log, format, string([]byte{'x', byte('a' + i%20), byte('a' + i/20)}))
			if i == 200 {
				log.WriteString("[test:unit] #  not ok - totals\n")
			}
		}
		if got := Select(log.String(), Options{}); len(got.Kept) > 20 || !strings.Contains(shown(got), "not ok") {
			t.Errorf("kept:\n%s", shown(got))
		}
	}
}

func TestKeepsAFewErrorsThatDifferInNumbers(t *testing.T) {
	log := passingTests(0, 99) + "case 17 failed\n" + passingTests(0, 99) + "case 903 failed\n" + passingTests(0, 99)
	if got := shown(Select(log, Options{})); strings.Count(got, "failed") != 2 {
		t.Errorf("kept:\n%s", got)
	}
}

func TestKeepsEachDistinctFailure(t *testing.T) {
	var log strings.Builder
	for i := range 30 {
		fmt.Fprintf(&log, "%s    cart_test.go:%d: got 1\n--- FAIL: TestCase%d (0.00s)\n", passingTests(i*50, 49), 10+i, i*50+49)
	}
	got := shown(Select(log.String(), Options{}))
	if names, causes := strings.Count(got, "--- FAIL"), strings.Count(got, "got 1"); names != 30 || causes != 30 {
		t.Errorf("kept %d names and %d causes of 30", names, causes)
	}
}

func TestKeepsLinesThatMatchTheTask(t *testing.T) {
	for task, line := range map[string]string{
		"does the login test run?": "--- PASS: TestLoginRedirect (0.00s)\n",
		"how long is TestCase777":  "--- PASS: TestCase777 (0.01s)\n",
		"检查登录测试":                   "--- PASS: 用户登录 (0.00s)\n",
	} {
		log := passingTests(0, 500) + line + passingTests(1000, 500)
		if strings.Contains(shown(Select(log, Options{})), line) {
			t.Errorf("%q is kept with no task", line)
		}
		if got := Select(log, Options{Task: task}); !strings.Contains(shown(got), line) || len(got.Kept) > 20 {
			t.Errorf("for %q kept:\n%s", task, shown(got))
		}
	}
}

func TestProgressBarsAndHugeLines(t *testing.T) {
	for name, log := range map[string]string{
		"redrawn": repeat("\x1b[2Kfetching %d%%\r", 0, 5000) + "error: disk is full\r" + repeat("fetching %d%%\r", 0, 5000) + "done\n",
		"huge":    strings.Repeat("日本語 ", 50000) + " error: disk is full " + strings.Repeat("x", 500000),
	} {
		got := Select(log, Options{})
		if text := shown(got); !strings.Contains(text, "disk is full") || len(text) > DefaultBudget || !utf8.ValidString(text) || got.Lines != 1 {
			t.Errorf("%s: kept %d bytes of %d lines: %.200q", name, len(text), got.Lines, text)
		}
	}
}

func TestFailureWordsInNamesAreNoAlarm(t *testing.T) {
	for _, line := range []string{
		"--- PASS: TestErrorHandling (0.00s)", "test parse::reports_error ... ok", "  ✓ throws an error when it fails",
		"tests/test_error.py::test_failure PASSED [ 10%]", "Installing libgpg-error-1.4", "gcc -Werror -c src/error.c",
		"Tests run: 4, Failures: 0, Errors: 0", "12 passed, 0 failed", "curl --fail example", "exit code 0",
	} {
		if got := plainLexicon().read([]byte(line)); got.has(errorLine | errorWord | failedExit) {
			t.Errorf("%q has signs %b", line, got.signs)
		}
	}
}

var escapes = regexp.MustCompile("\x1b(?:\\[[0-?]*[ -/]*[@-~]|\\][^\x00-\x1f]*(?:\a|\x1b\\\\)|[ -/]*[0-Z\\\\-~]|[ -/]+\\[)")

// checkSelection asserts what holds for any input.
func checkSelection(t *testing.T, log string, o Options, chunk int) {
	t.Helper()
	got := Select(log, o)
	var end int64
	size := 0
	for _, line := range got.Kept {
		if line.Start < end || line.End <= line.Start || line.Number != 1+strings.Count(log[:line.Start], "\n") {
			t.Fatalf("%+v is out of place after offset %d", line, end)
		}
		if want := escapes.ReplaceAllString(log[line.Start:line.End], ""); len(log) < escapeBytes && string(line.Text) != want {
			t.Fatalf("kept %q, want %q", line.Text, want)
		}
		if utf8.ValidString(log) && !utf8.Valid(line.Text) {
			t.Fatalf("%q is cut inside a character", line.Text)
		}
		end, size = line.End, size+len(line.Text)
	}
	if size > o.Budget || got.Bytes != int64(len(log)) {
		t.Fatalf("kept %d of %d bytes, with a budget of %d for %d", size, got.Bytes, o.Budget, len(log))
	}
	streamed := NewSelector(o)
	for rest := []byte(log); len(rest) > 0; {
		n, _ := streamed.Write(rest[:min(chunk, len(rest))])
		rest = rest[n:]
	}
	if !reflect.DeepEqual(streamed.Finish().Kept, got.Kept) {
		t.Fatalf("writes of %d bytes change the selection", chunk)
	}
}

func TestSelectionProperties(t *testing.T) {
	parts := []string{
		"\n", "\n", "\r\n", "\r", " ", "\t", "\x1b[31m", "\x1b[0m", "\x1b]0;title\a", "\x1b", "error: ", "ok ", "é", "語", "a.go:12:", "exit status 2",
		"12:00:00 ", "word", "7", strings.Repeat("長", 700), passingTests(0, 20),
	}
	random := rand.New(rand.NewPCG(4, 4))
	for range 150 {
		var log strings.Builder
		for range random.IntN(1 << random.IntN(12)) {
			log.WriteString(parts[random.IntN(len(parts))])
		}
		checkSelection(t, log.String(), Options{Task: "word 語語", Budget: 1 + random.IntN(20000)}, 1+random.IntN(100000))
	}
}

func TestPoolStaysBounded(t *testing.T) {
	s := NewSelector(Options{})
	log := "fatal: the first cause\n" + repeat("src/a.c:%d: error: unknown type name\n", 0, 4*windowPieces)
	_, _ = s.Write([]byte(log))
	if s.pool.size > 2*poolBytes || len(s.window) > windowPieces {
		t.Errorf("holds %d pooled bytes and %d pieces", s.pool.size, len(s.window))
	}
	if !strings.Contains(shown(s.Finish()), "the first cause") {
		t.Error("the first cause is lost")
	}
}

func FuzzSelect(f *testing.F) {
	for _, failure := range failures {
		f.Add(passingTests(0, 3)+failure, "total 登录", uint16(300))
	}
	f.Add("\x1b[1;31mred\x1b]8;;x\x1b\\\r\r\n\x1b(B", "", uint16(100))
	f.Fuzz(func(t *testing.T, log, task string, budget uint16) {
		checkSelection(t, log, Options{Task: task, Budget: 1 + int(budget)}, 7)
		recognise([]byte(log), task)
	})
}

func BenchmarkSelect(b *testing.B) {
	log := bytes.Repeat([]byte(passingTests(0, 5000)+failures["java"]+repeat("2026-01-02T03:04:05Z \x1b[32mINFO\x1b[0m served /api/cart/%d in 3ms\n", 0, 5000)), 20)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		s := NewSelector(Options{Task: "why is the cart total wrong"})
		s.consume(log, 0)
		s.Finish()
	}
}
