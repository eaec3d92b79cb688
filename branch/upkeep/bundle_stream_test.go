package upkeep

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/faultfs"
)

// peakHeap returns by how much the live heap grew, at most, as seen by the collections that ran during a job.
func peakHeap(job func()) int64 {
	live := func() int64 {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	runtime.GC()
	before := live()
	var peak atomic.Int64
	var done atomic.Bool
	var watch func(struct{})
	watch = func(struct{}) {
		peak.Store(max(peak.Load(), live()))
		if !done.Load() {
			runtime.AddCleanup(new([32]byte), watch, struct{}{})
		}
	}
	watch(struct{}{})
	job()
	done.Store(true)
	return peak.Load() - before
}

func TestABundleIsNeverHeldInMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it moves a large bundle")
	}
	const size = 160 << 20
	filler := func(size int) string { return strings.Repeat("plain boxes of stock ", size/21) }
	for name, fill := range map[string]func(*rig){
		"many sessions": func(r *rig) {
			for i := range size >> 21 {
				r.session(fmt.Sprint(i), fmt.Sprint(i, filler(1<<21)))
			}
		},
		"one long output": func(r *rig) { r.output(filler(size)) },
	} {
		here, there := newRig(t), newRig(t)
		fill(here)
		here.now().Store.Close()
		var file []byte
		writing := peakHeap(func() { file = here.bundle() })
		reading := peakHeap(func() {
			_, err := there.tryBundle(file)
			there.check(err)
		})
		t.Logf("%s: %d MB to write, %d MB to import", name, writing>>20, reading>>20)
		if max(writing, reading) > size/2 {
			t.Errorf("%s: more than half of its %d MB was held", name, size>>20)
		}
		there.wantSound()
	}
}

// largeBundle returns a bundle that takes several writes to import, and the results in it.
func largeBundle(t *testing.T) (file []byte, results []string) {
	here := newRig(t)
	for i := range 3 {
		results = append(results, fmt.Sprint(i, strings.Repeat("x", mostHeld/2)))
		here.session(fmt.Sprint(i), results[i])
	}
	return here.bundle(), results
}

func TestAnImportThatFailsMidwayMovesNoBranch(t *testing.T) {
	file, _ := largeBundle(t)
	for step := int64(1); ; step++ {
		there := newRig(t)
		there.session("old", "a result")
		system := &faultfs.System{FailAt: step}
		store := objects.OpenOn(system, there.store.Dir())
		_, err := Import{Allowed: allowed}.Run(t.Context(), store, bytes.NewReader(file))
		store.Close()
		want := 4
		if err != nil {
			want = 1
		}
		if tips, _ := there.now().Branches(""); len(tips) != want {
			t.Fatalf("step %d: %v, and there are %d branches", step, err, len(tips))
		}
		there.wantSound()
		if !system.Failed() {
			return
		}
	}
}

func TestAGCBetweenAnImportsWritesCostsItNothing(t *testing.T) {
	file, results := largeBundle(t)
	there := newRig(t)
	temporary, err := objects.Temporary()
	there.check(err)
	defer temporary.Close()
	contents, err := unpack(t.Context(), bytes.NewReader(file), temporary)
	there.check(err)
	bundle, err := checkBundle(contents, allowed)
	there.check(err)
	m := newMerge(Import{Allowed: allowed}, bundle, there.now())
	there.check(m.plan(t.Context()))
	out := &batchWriter{store: there.store}
	there.check(m.copyObjects(t.Context(), out))
	if dropped := there.collect(Retention{}).Dropped; dropped == 0 {
		t.Fatal("nothing had been written")
	}
	if err := m.moveRefs(t.Context(), out); !errors.Is(err, objects.ErrConflict) {
		t.Fatalf("the last write = %v", err)
	}
	if there.receive(file); !there.shows(results[0]) {
		t.Error("a second try left out a result")
	}
}
