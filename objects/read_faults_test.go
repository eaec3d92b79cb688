package objects

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/jevctx/jevctx/objects/faultfs"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// readAll reads every ref and the object that it names, in both ways, and compares them with texts.
func readAll(snapshot *Snapshot, texts map[string][]byte) error {
	for name, want := range texts {
		value, err := snapshot.Ref(name)
		if err != nil {
			return err
		}
		if value == nil {
			return fmt.Errorf("ref %s is gone", name)
		}
		object, err := snapshot.Get(ID(value))
		if err != nil {
			return err
		}
		reader, err := snapshot.OpenText(ID(value))
		if err != nil {
			return err
		}
		streamed, err := io.ReadAll(reader)
		if err := errors.Join(err, reader.Close()); err != nil {
			return err
		}
		if !bytes.Equal(object.Data, want) || !bytes.Equal(streamed, want) {
			return fmt.Errorf("%s came back changed", name)
		}
	}
	return nil
}

// storeOfEveryKindOfRead has an index, a long text, a tail, and a last write that the mark does not cover yet.
func storeOfEveryKindOfRead(t *testing.T) (*Store, map[string][]byte) {
	texts := map[string][]byte{
		"indexed": prose(1, 500), "long": bytes.Repeat([]byte("long\n"), longTextSize/4),
		"tail": prose(3, 500), "unmarked": prose(4, 500),
	}
	s := newStore(t)
	keep(t, s, "indexed", texts["indexed"])
	indexNow(t, s)
	keep(t, s, "long", texts["long"])
	keep(t, s, "tail", texts["tail"])
	mark := readFile(t, logPath(t, s))[:logfile.Start]
	keep(t, s, "unmarked", texts["unmarked"])
	overwrite(t, logPath(t, s), 0, mark)
	return s, texts
}

func TestAFailedReadIsNotTakenForDamage(t *testing.T) {
	original, texts := storeOfEveryKindOfRead(t)
	jobs := map[string]func(*Store) error{
		"read": func(s *Store) error {
			snapshot := now(t, s)
			err := readAll(snapshot, texts)
			if err != nil && snapshot.err == nil {
				check(t, readAll(snapshot, texts))
			}
			return err
		},
		"write": func(s *Store) error {
			var batch Batch
			id := batch.Put(Message, texts["long"])
			batch.SetRef("again", id[:])
			return s.Write(t.Context(), &batch)
		},
		"check": func(s *Store) error {
			inventory, err := now(t, s).Check()
			if err != nil {
				return err
			}
			for id, info := range inventory.Objects {
				if info.Damaged {
					t.Errorf("%s is called damaged", id.Short())
				}
			}
			return nil
		},
		"index": func(s *Store) error {
			present, err := s.disk.current()
			if err != nil {
				return err
			}
			defer present.close()
			return s.disk.indexTail(present)
		},
		"gc": func(s *Store) error { return s.Repack(t.Context(), idsInRefs) },
	}
	for name, job := range jobs {
		t.Run(name, func(t *testing.T) {
			failEachRead(t, original, job, func(s *Store) { check(t, readAll(now(t, s), texts)) })
		})
	}
}

// failEachRead runs job on a copy of a store once for each of its reads, with that read failing.
func failEachRead(t *testing.T, original *Store, job func(*Store) error, verify func(*Store)) {
	for n := int64(1); ; n++ {
		system := &faultfs.System{FailAt: n, Reads: true}
		s := OpenOn(system, t.TempDir())
		check(t, os.CopyFS(s.Dir(), os.DirFS(original.Dir())))
		err := job(s)
		if !system.Failed() {
			check(t, err)
			closeAll(s)
			return
		}
		if err != nil && (!errors.Is(err, ErrRead) || errors.Is(err, ErrCorrupt) || hint.Of(err) == "") {
			t.Errorf("read %d: the error is %v", n, err)
		}
		if s.Damaged() {
			t.Errorf("read %d: the store is marked damaged", n)
		}
		verify(s)
		closeAll(s)
	}
}

func TestAFailedReadCostsARepairNothing(t *testing.T) {
	original := newStore(t)
	texts := map[string][]byte{"before": prose(1, 50), "after": prose(3, 50)}
	keep(t, original, "before", texts["before"])
	hole := len(readFile(t, logPath(t, original)))
	lost := keep(t, original, "lost", prose(2, 500))
	indexNow(t, original)
	keep(t, original, "after", texts["after"])
	overwrite(t, logPath(t, original), hole, make([]byte, 200))
	repair := func(s *Store) error {
		_, err := s.Repair(t.Context(), noRescue)
		return err
	}
	failEachRead(t, original, repair, func(s *Store) {
		check(t, repair(s))
		check(t, readAll(now(t, s), texts))
		wantRef(t, s, "lost", lost)
	})
}
