package objects

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
)

func TestASnapshotKeepsItsMoment(t *testing.T) {
	allKinds(t, func(t *testing.T, s *Store) {
		var snapshots []*Snapshot
		var ids []ID
		for i := range 8 {
			ids = append(ids, keep(t, s, "head", prose(uint64(i), 50)))
			snapshots = append(snapshots, s.Snapshot())
			if s.disk != nil && i == 3 {
				indexNow(t, s)
			} else if s.disk != nil && i == 5 {
				check(t, s.Repack(t.Context(), idsInRefs))
			}
		}
		for i, snapshot := range snapshots {
			head, err := snapshot.Ref("head")
			if _, getErr := snapshot.Get(ids[i]); !bytes.Equal(head, ids[i][:]) || err != nil || getErr != nil {
				t.Errorf("snapshot %d: head = %x, %v, %v", i, head, err, getErr)
			}
			for _, later := range ids[i+1:] {
				found, _ := snapshot.Find(later.Short())
				if _, err := snapshot.Get(later); !errors.Is(err, ErrNotFound) || found != nil {
					t.Errorf("snapshot %d sees a later write: %v, %v", i, found, err)
				}
			}
			snapshot.Close()
			if _, err := snapshot.Get(ids[i]); !errors.Is(err, errClosed) {
				t.Errorf("Get after Close = %v", err)
			}
		}
	})
}

func TestANewSnapshotSeesWhatOthersDid(t *testing.T) {
	s := newStore(t)
	other := Open(s.Dir())
	defer other.Close()
	steps := []func(){
		func() {},
		func() {},
		func() { indexNow(t, other) },
		func() { check(t, other.Repack(t.Context(), idsInRefs)) },
	}
	// Windows lets nobody remove a store that is open.
	if runtime.GOOS != "windows" {
		remove := func() { check(t, os.RemoveAll(s.Dir())) }
		steps = append(steps, remove, remove)
	}
	for i, meanwhile := range steps {
		meanwhile()
		wantRef(t, s, "head", keep(t, other, "head", prose(uint64(i), 50)))
	}
}

func TestOneStoreServesManyGoroutines(t *testing.T) {
	const writers, turns = 16, 8
	allKinds(t, func(t *testing.T, s *Store) {
		// addTurn appends to a shared list, having read all that the list names.
		addTurn := func(text string) error {
			snapshot := s.Snapshot()
			defer snapshot.Close()
			old, err := snapshot.Ref("list")
			ids, _ := idsInRefs(nil, []Ref{{Name: "list", Value: old}})
			_, readErr := snapshot.GetAll(ids)
			var batch Batch
			id := batch.Put(Message, []byte(text))
			batch.Expect("list", old)
			batch.SetRef("list", slices.Concat(old, id[:]))
			return errors.Join(err, readErr, s.Write(t.Context(), &batch), s.Tidy())
		}
		var group sync.WaitGroup
		for writer := range writers {
			group.Go(func() {
				for turn := 0; turn < turns; {
					if err := addTurn(fmt.Sprint(writer, turn)); err == nil {
						turn++
					} else if !errors.Is(err, ErrConflict) || errors.Is(err, ErrCorrupt) || errors.Is(err, ErrNotFound) {
						t.Error(err)
						return
					}
				}
			})
		}
		for i := 0; s.disk != nil && i < 5; i++ {
			other := Open(s.Dir())
			check(t, other.Repack(t.Context(), idsInRefs))
		}
		group.Wait()
		if list, err := now(t, s).Ref("list"); len(list) != writers*turns*len(ID{}) || err != nil {
			t.Errorf("%d of %d writes are left: %v", len(list)/len(ID{}), writers*turns, err)
		}
	})
}

func BenchmarkSnapshot(b *testing.B) {
	s := newStore(b)
	keep(b, s, "head", []byte("x"))
	for b.Loop() {
		snapshot := s.Snapshot()
		_, err := snapshot.Ref("head")
		snapshot.Close()
		check(b, err)
	}
}
