package logs

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/judge/call"
)

// distinctErrors returns errors that are all worded differently, and so fill any budget.
func distinctErrors(count int) string {
	var log strings.Builder
	for i := range count {
		log.WriteString("error: " + string([]byte{'q', byte('a' + i%26), byte('a' + i/26)}) + " is broken\n")
	}
	return log.String()
}

func TestHowACommandEndedOutranksErrors(t *testing.T) {
	cleanup := repeat("removing container %d\n", 0, 150)
	for _, ending := range []string{
		" 18 pass\n 1 fail\n", "Tests: 3 failed, 9 passed, 12 total\n", "make: exit status 2\n", "412 passed in 3.1s\n",
	} {
		got := shown(Select(distinctErrors(600)+ending+cleanup+"uploaded the report\n", Options{Budget: 700}))
		if !strings.Contains(got, ending) || !strings.HasSuffix(got, "uploaded the report\n") {
			t.Errorf("want %q and the last line:\n%s", ending, got)
		}
	}
}

func TestAVerdictThatOverrulesALineStays(t *testing.T) {
	for before, after := range map[string]string{
		"* v1.2 Ship · 1001\n":                 "✓ v1.2 Ship · 1001\n",
		"* pack (ID 2)\n":                      "✓ pack in 6s (ID 2)\n",
		"  ⠋ 构建\n":                             "  ✔ 构建 (1.2s)\n",
		"X deploy\n":                           "✓ deploy\n",
		"✗ case 17\n":                          "✓ case 17\n",
		"--- FAIL: TestFlaky (0.01s)\n":        "--- PASS: TestFlaky (0.02s)\n",
		"not ok 3 - adds\n":                    "ok 3 - adds\n",
		"test cart::adds ... FAILED\n":         "test cart::adds ... ok\n",
		"tests/a.py::test_b FAILED   [ 10%]\n": "tests/a.py::test_b PASSED   [ 90%]\n",
	} {
		passes := repeat("✓ case number%d\n", 100, 200)
		got := Select(passes+before+passingTests(0, 200)+after+passingTests(200, 200), Options{})
		if text := shown(got); !strings.Contains(text, before) || !strings.Contains(text, after) || len(got.Kept) > 15 {
			t.Errorf("want %q after %q:\n%s", after, before, text)
		}
	}
}

func TestTheLastFrameInViewIsTheLastFrame(t *testing.T) {
	states := []string{"Ready", "Waiting", "Terminating"}
	random := rand.New(rand.NewPCG(6, 6))
	for range 500 {
		header := []string{"", "NAME STATUS\n"}[random.IntN(2)]
		var log, history, last string
		for range 1 + random.IntN(12) {
			last = states[random.IntN(len(states))]
			history += " " + last
			log += header + repeat("web-%d "+last+"\n", 0, 12)
		}
		got := shown(Select(log+"stopped\nsee the dashboard\nbye\n", Options{}))
		_, lastInView, _ := strings.Cut(got[strings.LastIndex(got, "web-5 "):], " ")
		if !strings.HasPrefix(lastInView, last) {
			t.Fatalf("the frames are%s, but the last in view is %.8s", history, lastInView)
		}
	}
}

func TestSpansStayWhateverTheBudget(t *testing.T) {
	wanted := passingTests(9000, 40) + "\n" + repeat("a rule, number %d\n", 0, 100)
	for _, before := range []string{"", distinctErrors(300), passingTests(0, windowPieces/2-20)} {
		keep := []call.Span{{Start: len(before), End: len(before) + len(wanted)}}
		got := shown(Select(before+wanted+distinctErrors(600), Options{Budget: 300, Keep: keep}))
		if !strings.Contains(got, wanted) || len(got) > len(wanted)+400 {
			t.Errorf("after %d bytes, kept:\n%s", len(before), got)
		}
	}
}
