package upkeep

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/objects/hint"
)

func TestGCNamesTheForkThatKeepsADeletedSession(t *testing.T) {
	r := newRig(t)
	r.session("one", "a", "secret")
	r.session("two", "a")
	if done := r.collect(Retention{}); len(done.Ancestors) > 0 {
		t.Errorf("with both branches: %+v", done)
	}
	r.delete("pi/one")
	if done := r.collect(Retention{}); done.Ancestors["pi/one"] != "pi/two" {
		t.Errorf("with the fork alone: %+v", done)
	}
}

// instant returns a time that is later than all earlier writes, and no later than those to come.
func instant() time.Time {
	time.Sleep(2 * time.Millisecond)
	return time.Now()
}

func TestAgeForgetsNothingThatAKeptMarkerNames(t *testing.T) {
	r := newRig(t)
	nested := "before " + r.output("innermost") + " after"
	far := strings.Repeat("x", 256<<10-20) + r.output("across two reads")
	r.output(nested)
	r.output(far)
	r.output("in a summary")
	r.output("only listed")
	r.session("old", "hidden in the old session", "named by nobody")
	cutoff := instant()
	r.session("new", footer(nested), footer(far), "[jevctx hid 9 lines: recall "+idOf("hidden in the old session").Short()+"]",
		"see `recall "+idOf("in a summary").Short()+"`", "output "+idOf("only listed").Short())

	for round, forgotten := range []int{2, 0} {
		if done := r.collect(Retention{Before: cutoff}); len(done.Forgotten) != forgotten || done.Named != 6 {
			t.Errorf("round %d: %+v", round, done)
		}
		r.collect(Retention{})
		for text, want := range map[string]bool{
			nested: true, "innermost": true, far: true, "across two reads": true, "in a summary": true, "hidden in the old session": true,
			"only listed": false, "named by nobody": false,
		} {
			if r.shows(text) != want {
				t.Errorf("round %d: %.30q can be read: %v", round, text, !want)
			}
		}
	}
	r.delete("pi/new")
	if r.collect(Retention{Before: instant()}); r.shows("innermost") || r.shows("hidden in the old session") {
		t.Error("texts outlived the markers that named them")
	}
}

func TestAMarkerDoesNotKeepWhatTheUserRemoves(t *testing.T) {
	r := newRig(t)
	r.output("old")
	r.session("gone", "secret result")
	cutoff := instant()
	r.session("kept", r.output("secret output"), footer("secret result"))
	r.delete("pi/gone")
	r.collect(Retention{Before: cutoff, Outputs: []string{idOf("secret output").Short()}})
	if r.shows("secret output") || r.shows("secret result") {
		t.Error("a secret is left")
	}
}

func TestForgetRefusesATextThatWouldStay(t *testing.T) {
	r := newRig(t)
	r.output("secret")
	r.session("one", "first", "secret")
	r.session("two", "second", "secret")
	keep := Retention{Outputs: []string{idOf("secret").Short()}}
	done, err := Collect(t.Context(), r.store, keep)
	if next := hint.Of(err); len(done.Forgotten) > 0 || !strings.Contains(next, "--delete pi/one") || !strings.Contains(next, "--delete pi/two") {
		t.Fatalf("Collect = %+v, %v; %s", done, err, next)
	}
	r.delete("pi/one")
	r.delete("pi/two")
	if r.collect(keep); r.shows("secret") {
		t.Error("it can still be read")
	}
}

func TestMaxSizeForgetsOnlyWhatDoesNotFit(t *testing.T) {
	for seed := range uint64(6) {
		random, r := rand.New(rand.NewPCG(seed, 1)), newRig(t)
		// Each text's cost is known: noise halves, and a repeated line takes next to nothing.
		cost, marked := map[string]int64{}, map[string]string{}
		for i := range 10 {
			text := noise(seed*100+uint64(i), 4000<<random.IntN(6))
			cost[text] = int64(len(text) / 2)
			if random.IntN(3) == 0 {
				delete(cost, text)
				text = strings.Repeat(fmt.Sprintln("ok", i), 20_000)
				cost[text] = 0
			}
			if marker := r.output(text); random.IntN(3) == 0 {
				r.session(fmt.Sprint(i), marker)
				marked[fmt.Sprint("pi/", i)] = text
			}
		}
		limit := r.collect(Retention{}).SizeAfter * int64(20+random.IntN(60)) / 100
		size := r.collect(Retention{MaxSize: limit}).SizeAfter
		if size > limit {
			t.Errorf("seed %d: %d bytes are left of %d", seed, size, limit)
		}
		// Sizes are estimates, so a tenth of the limit may go unused.
		for text, cost := range cost {
			if !r.shows(text) && size+cost < limit*9/10 {
				t.Errorf("seed %d: forgot %d bytes, with %d to spare", seed, cost, limit-size)
			}
		}
		tips, err := r.now().Branches("")
		r.check(err)
		for _, tip := range tips {
			if !r.shows(marked[tip.Name]) {
				t.Errorf("seed %d: %s has a dead marker", seed, tip.Name)
			}
		}
	}
}
