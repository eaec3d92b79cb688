package upkeep

import (
	"bytes"
	"errors"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/faultfs"
)

// failEachRead runs job on a copy of a store once for each of its reads, with that read failing.
// A job that fails must say why, and is run again. The outcome then goes to verify.
func failEachRead(original *rig, job func(*objects.Store) error, verify func(r *rig, read int64)) {
	log := original.log()
	for read := int64(1); ; read++ {
		r := original.copyWithLog(log)
		system := &faultfs.System{FailAt: read, Reads: true}
		store := objects.OpenOn(system, r.store.Dir())
		err := job(store)
		if errors.Is(err, objects.ErrRead) {
			err = job(store)
		}
		store.Close()
		r.check(err)
		verify(r, read)
		if !system.Failed() {
			return
		}
	}
}

func TestAFailedReadMakesUpkeepLoseNothing(t *testing.T) {
	original := newRig(t)
	original.session("old", "named by a marker")
	cutoff := instant()
	original.session("new", footer("named by a marker"))
	backup := original.bundle("pi/new")
	original.session("new", footer("named by a marker"), "the latest result")
	head := original.open("pi/new").Head

	jobs := map[string]func(*objects.Store) error{
		"gc": func(store *objects.Store) error {
			// Repacking has its own test, and is slow.
			_, err := forget(t.Context(), &branch.Repo{Store: store}, Retention{Before: cutoff})
			return err
		},
		"repair": func(store *objects.Store) error {
			_, err := Repair(t.Context(), store)
			return err
		},
		"import": func(store *objects.Store) error {
			_, err := Import{Allowed: allowed}.Run(t.Context(), store, bytes.NewReader(backup))
			return err
		},
	}
	for name, job := range jobs {
		failEachRead(original, job, func(r *rig, read int64) {
			tips, err := r.now().Branches("")
			r.check(err)
			outputs, err := branch.Outputs(r.now().Snapshot())
			r.check(err)
			// gc turns the old branch into an output, and the import brings one.
			kept := len(tips) == 2 || len(outputs) == 1
			if !kept || len(tips) > 2 || r.open("pi/new").Head != head || r.store.Damaged() {
				t.Errorf("%s, read %d: left %+v and %+v", name, read, tips, outputs)
			}
		})
	}
}
