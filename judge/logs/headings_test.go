package logs

import (
	"strings"
	"testing"
)

func TestAMessageKeepsTheNameOfItsTest(t *testing.T) {
	chatty := func(first int) string {
		return repeat("=== RUN   TestRates/case_%[1]d\n    rates_test.go:12: rate is %[1]d\n", first, 200)
	}
	for _, heading := range []string{"=== RUN   ", "=== NAME  ", "=== CONT  ", "starting "} {
		// The second message differs from those around it only in a number.
		for _, message := range []string{"rates_test.go:19: got 3, want 4", "rates_test.go:12: rate is 7000", "余额 12 ≠ 13"} {
			block := heading + "TestRates/leap_day\n    " + message + "\n"
			verdicts := "--- FAIL: TestRates (0.00s)\n" + repeat("    --- PASS: TestRates/case_%d (0.00s)\n", 0, 400) + "    --- FAIL: TestRates/leap_day (0.00s)\n"
			got := Select(chatty(0)+block+chatty(200)+verdicts+"FAIL\n", Options{Budget: 1500})
			if !strings.Contains(shown(got), block) {
				t.Errorf("want %q among a few lines:\n%s", block, shown(got))
			}
		}
	}
}

func TestCarriageReturnsMayBeTheOnlyLineEndings(t *testing.T) {
	old := strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace
	for name, failure := range failures {
		got := Select(old(passingTests(0, 700)+failure+passingTests(700, 800)+"FAIL\n"), Options{})
		if !strings.Contains(shown(got), old(failure)) || len(got.Kept) > strings.Count(failure, "\n")+15 {
			t.Errorf("%s is not whole among a few lines:\n%q", name, shown(got))
		}
	}
	if kind := recognise([]byte(old(repeat("Chapter %d, in which little happens\n", 0, 500))), ""); kind == Log {
		t.Error("carriage returns alone made a text a log")
	}
}
