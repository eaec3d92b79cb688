//go:build hosts && linux

package e2e

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// withAndWithout plays one script in a host twice, side by side. Enable puts jevctx to work in one of the two worlds.
// It returns that world, and its bill as a share of the other's. The script must have made the same number of requests.
func withAndWithout(t *testing.T, name string, enable, script func(w *world)) (with *world, share float64) {
	t.Helper()
	with, without := newWorld(t, name), newWorld(t, name)
	enable(with)
	t.Run("script", func(t *testing.T) {
		for label, w := range map[string]*world{"with": with, "without": without} {
			t.Run(label, func(t *testing.T) {
				t.Parallel()
				w.T = t
				defer w.restart()
				script(w)
			})
		}
	})
	with.T, without.T = t, t
	if t.Failed() {
		t.FailNow()
	}
	pruned, plain := with.model.Bill(), without.model.Bill()
	if pruned.Requests-pruned.Renewals != plain.Requests {
		t.Errorf("the model was called %d times with jevctx and %d times without", pruned.Requests, plain.Requests)
	}
	share = pruned.Dollars / plain.Dollars
	t.Logf("with jevctx %+v, without %+v: %.3f of the bill", pruned, plain, share)
	return with, share
}

// readFiles takes turns in each of which the model reads that many new files of about 2,000 tokens, one at a time.
// The calls are named as the files are: "file-TURN-READ". It returns all the requests.
func (w *world) readFiles(turns, reads int) (requests []request) {
	w.Helper()
	for turn := range turns {
		var steps []step
		for read := range reads {
			name := fmt.Sprintf("file-%d-%d", turn, read)
			w.write("project/"+name, chapter(name))
			steps = append(steps, w.read(w, name, name))
		}
		requests = append(requests, w.turn(fmt.Sprint("read batch ", turn), steps...)...)
	}
	return requests
}

// chapter returns about 2,000 tokens in which every line is its own.
func chapter(name string) string {
	var text strings.Builder
	for i := 0; text.Len() < 7700; i++ {
		fmt.Fprintf(&text, "This goes on about nothing in particular for a while, in paragraph %d of %s.\n", i, name)
	}
	return text.String()
}

// Pi renews its cache ten seconds before it would lapse, with the last request as it was sent.
func TestPiRenewsTheSweptCache(t *testing.T) {
	forEach(t, []string{"pi"}, func(w *world) {
		const models = "home/.pi/agent/models.json"
		listed, err := os.ReadFile(filepath.Join(w.root, models))
		w.must(err)
		w.sweep()
		w.write(models, strings.Replace(string(listed), `"short":300`, `"short":12`, 1))
		w.write("project/long", notes("third"))
		w.write("project/longer", notes("fourth"))
		w.model.Script(w.read(w, "long", "long"), w.read(w, "longer", "longer"), w.shell("slow", "sleep 5"))
		w.prompt(w, "wait for it")
		renewals := w.requests(true)
		if len(renewals) == 0 {
			w.Fatal("Pi did not renew its cache")
		}
		last := renewals[len(renewals)-1]
		if w.shortened(last); last.Usage.CacheRead != last.Usage.Input() {
			w.Errorf("the renewal was billed %+v", last.Usage)
		}
		bill := w.model.Bill()
		total := w.gain(bill.Requests)
		if paid := total.Get("raw_cost_usd").Float() - total.Get("net_usd").Float(); math.Abs(paid/bill.Dollars-1) > 0.01 {
			w.Errorf("gain says that the session cost $%.4f, and the bill is $%.4f", paid, bill.Dollars)
		}
	})
}

// gain returns the total savings, once they cover that many requests.
func (w *world) gain(requests int) (total gjson.Result) {
	w.Helper()
	w.eventually("gain has every request", func() bool {
		total = gjson.Get(w.jevctx("gain", "--json"), "total")
		return int(total.Get("requests").Int()) >= requests
	})
	return total
}

func TestGainIsTheMeasuredSaving(t *testing.T) {
	t.Parallel()
	// The other hosts are slow to test, so their session is just long enough for a sweep to pay.
	for name, test := range map[string]struct {
		turns, reads int
		most         float64
	}{"claude": {10, 10, 0.75}, "pi": {8, 7, 0.97}, "opencode": {8, 7, 0.97}, "opencode-v1": {8, 7, 0.97}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var last request
			var total gjson.Result
			w, share := withAndWithout(t, name, (*world).install, func(w *world) {
				requests := w.readFiles(test.turns, test.reads)
				if _, absent := os.Stat(w.store()); absent == nil {
					last, total = requests[len(requests)-1], w.gain(len(requests))
				}
			})
			if share > test.most {
				t.Errorf("the session cost %.3f of the same without jevctx, want %.2f at most", share, test.most)
			}
			claimed := total.Get("net_usd").Float() / total.Get("raw_cost_usd").Float()
			if t.Logf("gain claims %.1f%% and the bills show %.1f%%", 100*claimed, 100*(1-share)); math.Abs(claimed-(1-share)) > 0.03 {
				t.Errorf("that is more than 3 points apart: %s", total.Raw)
			}

			w.contains("the first file", last.Results["file-0-0"].Text, "[jevctx")
			recalled := w.lastOfTurn("fetch it", w.recall("file-0-0", "")).Results["recall"].Text
			w.contains("the recalled text", recalled, strings.Split(strings.TrimSpace(chapter("file-0-0")), "\n")...)
		})
	}
}
