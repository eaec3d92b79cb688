//go:build hosts && linux

package e2e

import (
	"fmt"
	"math"
	"os"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// measureOnlyIfAsked skips a comparison of bills that takes minutes, or that a loaded machine would upset.
func measureOnlyIfAsked(t *testing.T) {
	if os.Getenv("JEVCTX_TEST_BILLS") == "" {
		t.Skip("set JEVCTX_TEST_BILLS=1 to measure this")
	}
}

// The pauses are tool calls. One renewal bridges the first and two the second, while the third outlasts two more.
func TestGainIsTheMeasuredSavingWithTheCacheKeptWarm(t *testing.T) {
	measureOnlyIfAsked(t)
	t.Parallel()
	const lifetime = 20 * time.Second
	enable := func(w *world) {
		// Ten earlier sessions let unused tools be deferred too. They are kept off this model's bill.
		earlier := newWorld(t, "claude")
		earlier.lastOfTurn("an earlier session")
		for i := range 10 {
			w.write(fmt.Sprintf("home/.claude/projects/elsewhere/%d.jsonl", i), earlier.transcript())
		}
		w.install()
		w.jevctx("config", "keep-warm", "on")
		w.jevctx("config", "cache-ttl", lifetime.String())
	}
	w, share := withAndWithout(t, "claude", enable, func(w *world) {
		w.model.ShortenCache(lifetime)
		w.write("project/Makefile", "pause:\n\t@sleep $(SECONDS)\n")
		var steps []step
		for i, seconds := range []int{26, 44, 64} {
			for read := range 12 {
				name := fmt.Sprintf("file-%d-%d", i, read)
				w.write("project/"+name, chapter(name))
				steps = append(steps, w.read(w, name, name))
			}
			steps = append(steps, w.shell(fmt.Sprint("pause-", i), fmt.Sprint("make pause SECONDS=", seconds)))
		}
		w.turn("read and wait", steps...)
	})
	total := gjson.Get(w.jevctx("gain", "--json"), "total")
	claimed := total.Get("net_usd").Float() / total.Get("raw_cost_usd").Float()
	t.Logf("gain claims %.3f and the bills show %.3f, with the renewals %s", claimed, 1-share, total.Get("renewals"))
	if made := w.model.Bill().Renewals; made != 5 || share >= 1 || math.Abs(claimed-(1-share)) > 0.03 {
		t.Errorf("there were %d renewals; want 5, a saving, and a claim within 3 points of it", made)
	}
	w.contains("gain", w.jevctx("gain"), "5 renewals")
	w.contains("status", w.jevctx("status"), "deferred")
}
