//go:build hosts && linux

package e2e

import (
	"fmt"
	"strings"
	"testing"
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
	if pruned.Requests != plain.Requests {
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
