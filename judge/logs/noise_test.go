package logs

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var knownNoise = []string{
	"=== RUN   TestCase%[1]d\n--- PASS: TestCase%[1]d (0.00s)\n", "ok  \texample.com/p%d\t0.012s\n", "ok  \texample.com/p%d\t(cached)\n", "?   \texample.com/p%d\t[no test files]\n",
	"test parse::case_%d ... ok\n", "test_%d (shop.Cart.test_a) ... ok\n", "tests/a.py::test_%d PASSED      [ 10%%]\n", "tests/test_%d.py ....     [ 10%%]\n",
	"[gw0] [ 10%%] PASSED tests/a.py::test_%d\n", " ✓ src/a%d.test.ts (3 tests) 4ms\n", "    ✔ returns %d when the cart is missing (1.2ms)\n", "PASS src/a%d.test.js\n",
	"# Subtest: adds\nok %d - adds\n  ---\n  duration_ms: 0.5\n  ...\n", "        PASS [   0.012s] shop case_%d\n", "[ RUN      ] Cart.Case%[1]d\n[       OK ] Cart.Case%[1]d (0 ms)\n",
	"%[1]d/500 Test #%[1]d: cart ........   Passed    0.01 sec\n", "CartTest > case%d() PASSED\n", "web:test: ✓ case %d\n",
	"   Compiling crate%d v1.0.0\n", "    Checking crate%d v0.1.0\n", "go: downloading example.com/m%d v1.2.3\n", "[%[1]d/500] Building CXX object a%[1]d.o\n",
	"[INFO] Downloading from central: https://example.com/%d.pom\n", "#7 1.25 Unpacking lib%d (1.0) ...\n", "Get:%d https://example.com stable main [12 kB]\n",
	"2026-01-02T03:04:05Z Collecting package%d\n",
}

var answers = []string{
	"ok  \texample.com/p%[1]d\t0.012s\tcoverage: %[1]d.0%% of statements\n", "shop/m%[1]d.py   19   %[1]d   89%%   18-19\n", "    a_test.go:42: row %d rounds to 4.01\n",
	"--- SKIP: TestCase%d (0.00s)\n", "test case_%d ... ignored\n", "ok %d - adds # SKIP no database\n", "web-%d   1/1   Running   0   3d\n", "host-%[1]d  OK  %[1]d\n",
	"PASS  case  %d  0.93\n", "✓ web-1 replicas=%d\n", "deleting a/%d.txt\n", "Creating bucket-%d\n", "Checking disk %d: 97%% full\n", "[%d/500] loss 0.31\n",
	"2026-01-02T03:04:05Z INFO GET /a/%d 200\n", "BenchmarkCache-8   1000   %d ns/op\n", " src/a%d.go | 12 ++--\n", "Downloading a%d.tar failed, trying again\n",
	"test case_%d ... subtotal is 12\nok\n", "warning: unused\n --> a.rs:%d:1\n  |\n  |\n",
}

func TestWhileThereIsRoomOnlyNoiseIsHidden(t *testing.T) {
	logs := []string{strings.Repeat("waiting for the database\n", 300), strings.Repeat("connecting\nno answer yet\n", 300)}
	for _, noise := range knownNoise {
		logs = append(logs, repeat(noise, 1, 300))
	}
	for _, around := range logs {
		for _, answer := range answers {
			rows := repeat(answer, 1, 90)
			got := Select(around+rows+around, Options{})
			if text := shown(got); !strings.Contains(text, rows) || !got.OnlyNoise || len(got.Kept) > strings.Count(rows, "\n")+40 {
				t.Errorf("%q amid %.60q: kept %d lines:\n%.300s", answer, around, len(got.Kept), text)
			}
		}
	}
}

func TestWhatATestPrintsKeepsItsName(t *testing.T) {
	const printed = "=== RUN   TestRounding\nhalf goes to even\n"
	for _, before := range []int{100, windowPieces} {
		got := Select(passingTests(0, before)+printed+passingTests(0, windowPieces), Options{})
		if !strings.Contains(shown(got), printed) || !got.OnlyNoise {
			t.Errorf("kept:\n%s", shown(got))
		}
	}
}

func TestARowThatStandsOutByAValueStays(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, c := range []struct {
		format string
		usual  func() any
		odd    any
	}{
		{`10.0.0.%d "GET /api/cart HTTP/1.1" %v 512`, func() any { return []int{200, 200, 304}[random.IntN(3)] }, 500},
		{"web-%d   %v   Running   0   3d", func() any { return []string{"1/1", "2/2"}[random.IntN(2)] }, "1/2"},
		{"web-%d   1/1   Running   %v   3d", func() any { return random.IntN(3) }, 212},
		{"shop/m%d.py | 19 | %v%%", func() any { return 60 + random.IntN(41) }, 41},
		{"level=info msg=served path=/a/%d user=me region=eu cache=hit took=%v", func() any { return fmt.Sprint(100+random.IntN(800), "ms") }, "31s"},
		{`{"level":"info","msg":"job is done","id":%d,"queue":"mail","state":"%v"}`, func() any { return "sent" }, "parked"},
		{"[INFO] host%d: disk %v%%", func() any { return 20 + random.IntN(40) }, 99},
		{"step %d loss %v", func() any { return random.Float32() }, "nan"},
		{"account %d balance %v", func() any { return 1000 + random.IntN(9000) }, -3},
	} {
		for _, rows := range []int{1500, windowPieces + 5000} {
			var log strings.Builder
			var odd string
			at := rows/4 + random.IntN(rows/2)
			for i := range rows {
				line := fmt.Sprintf(c.format+"\n", i, c.usual())
				if i == at {
					line = fmt.Sprintf(c.format+"\n", i, c.odd)
					odd = line
				}
				log.WriteString(line)
			}
			got := Select(log.String(), Options{})
			if text := shown(got); !strings.Contains(text, odd) || got.OnlyNoise || len(text) < DefaultBudget*3/4 {
				t.Errorf("%q among %d rows: kept %d bytes, and it is among them: %v", odd, rows, len(text), strings.Contains(text, odd))
			}
		}
	}
}

func TestNoiseThatStandsOutStays(t *testing.T) {
	for odd, usual := range map[string]string{
		"--- PASS: TestImport (41.20s)\n": "--- PASS: TestCase%d (0.01s)\n",
		"✓ GET /pay 500\n":                "✓ GET /a%d 200\n",
		"ok pay replicas 0/3\n":           "ok a%d replicas 3/3\n",
		"Downloading pay.csv 0 rows\n":    "Downloading a.csv 1%03d rows\n",
	} {
		if got := Select(repeat(usual, 0, 300)+odd+repeat(usual, 300, 100), Options{}); !strings.Contains(shown(got), odd) || len(got.Kept) > 15 {
			t.Errorf("kept:\n%s", shown(got))
		}
	}
}
