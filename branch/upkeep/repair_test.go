package upkeep

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func (r *rig) logPath() string {
	logs, _ := filepath.Glob(filepath.Join(r.store.Dir(), "objects", "log-*"))
	return logs[0]
}

func (r *rig) log() []byte {
	data, err := os.ReadFile(r.logPath())
	r.check(err)
	return data
}

// copyWithLog returns a copy of the store that has another log, and no caches.
func (r *rig) copyWithLog(log []byte) *rig {
	other := newRig(r.TB)
	r.check(os.CopyFS(other.store.Dir(), os.DirFS(r.store.Dir())))
	r.check(os.RemoveAll(filepath.Join(other.store.Dir(), "objects", "cache")))
	r.check(os.WriteFile(other.logPath(), log, 0o600))
	return other
}

func (r *rig) repair() *Repaired {
	r.Helper()
	done, err := Repair(r.Context(), r.store)
	r.check(err)
	return done
}

func TestLosingTheLastBytesAfterGCCostsNothing(t *testing.T) {
	original := newRig(t)
	for i := range 5 {
		original.output(noise(uint64(i), 500))
	}
	original.session("s", "result")
	original.collect(Retention{})
	log := original.log()
	for cut := 1; cut < 2000; cut *= 3 {
		r := original.copyWithLog(log[:len(log)-cut])
		if done := r.repair(); done.Bytes == 0 || len(done.Lost)+len(done.Rewound)+len(done.Recovered) > 0 {
			t.Errorf("%d bytes: %+v", cut, done)
		}
		if done := r.collect(Retention{}); done.Dropped > 0 || r.exported("pi/s") != string(piSession("s", "result")) {
			t.Errorf("%d bytes: %+v", cut, done)
		}
	}
}

func TestACutWriteTakesItsBranchBackOneStep(t *testing.T) {
	original := newRig(t)
	original.session("s", "first")
	original.session("s", "first", "second")
	log := original.log()
	r := original.copyWithLog(log[:len(log)-1])
	if done := r.repair(); len(done.Rewound) != 1 || done.Rewound[0].Name != "pi/s" || len(done.Lost) > 0 {
		t.Errorf("Repair = %+v", done)
	}
	if r.collect(Retention{}); r.exported("pi/s") != string(piSession("s", "first")) || !r.shows("second") {
		t.Error("more than the commit was lost")
	}
	if rest := piSession("s", "first", "second")[len(piSession("s", "first")):]; !r.shows(string(rest)) {
		t.Error("the commit's messages were not kept")
	}
}

// Whatever stretch is lost, gc keeps all that could be read after the repair, and writing things again heals the rest.
func TestGCNeverFinishesWhatDamageBegan(t *testing.T) {
	original := newRig(t)
	var outputs, results []string
	for i := range uint64(4) {
		outputs, results = append(outputs, noise(i, 900)), append(results, noise(10+i, 900))
	}
	original.session("a", results[0])
	original.session("b", results[2])
	write := func(r *rig) {
		for _, output := range outputs {
			r.output(output)
		}
		r.session("a", results[:2]...)
		r.session("b", results[2:]...)
	}
	write(original)
	for _, stage := range []string{"as written", "after gc"} {
		log := original.log()
		for at := 16; at < len(log); at += len(log) / 12 {
			zeroed := bytes.Clone(log)
			clear(zeroed[at:min(at+700, len(log))])
			for kind, left := range map[string][]byte{"zeroed": zeroed, "cut": log[:at]} {
				t.Log(stage, kind, at)
				r := original.copyWithLog(left)
				r.repair()
				var saved []string
				for _, text := range append(outputs, results...) {
					if r.shows(text) {
						saved = append(saved, text)
					}
				}
				// gc refuses while a message is damaged, which loses nothing either.
				_, _ = Collect(t.Context(), r.store, Retention{})
				for _, text := range saved {
					if !r.shows(text) {
						t.Fatalf("gc dropped %.16s", text)
					}
				}
				_, err := Check(r.store)
				r.check(err)
				write(r)
				r.collect(Retention{})
			}
		}
		original.collect(Retention{})
	}
}

func TestRepairRecoversWhatLostItsRefButNotWhatWasDeleted(t *testing.T) {
	original := newRig(t)
	original.output("an output")
	original.session("s", "a result")
	original.collect(Retention{})
	original.session("deleted", "a secret")
	original.delete("pi/deleted")
	log := original.log()
	for _, name := range []string{"branch/pi/s", "output/"} {
		log = bytes.ReplaceAll(log, []byte(name), make([]byte, len(name)))
	}
	r := original.copyWithLog(log)
	done := r.repair()
	if len(done.Recovered) != 2 || len(r.repair().Recovered) > 0 {
		t.Fatalf("Repair = %+v", done)
	}
	r.collect(Retention{})
	if r.exported(done.Recovered[0].Name) != string(piSession("s", "a result")) || !r.shows("an output") || r.shows("a secret") {
		t.Error("the wrong things were recovered")
	}
}
