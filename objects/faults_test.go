package objects

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jevctx/jevctx/objects/faultfs"
	"github.com/jevctx/jevctx/objects/hint"
)

// failEachStep runs job once for each of its steps, with that step failing, on a store that setUp has prepared.
// It then passes the outcome to verify, with the store that failed and with one opened afresh.
func failEachStep(t *testing.T, setUp func(*Store), job func(*Store) error, verify func(s *Store, failure error)) {
	original := newStore(t)
	setUp(original)
	for _, broken := range []bool{false, true} {
		for n := int64(1); ; n++ {
			s, system := newStore(t), &faultfs.System{FailAt: n, Broken: broken}
			if _, err := os.Stat(original.Dir()); err == nil {
				check(t, os.CopyFS(s.Dir(), os.DirFS(original.Dir())))
			}
			s.disk.files = system
			err := job(s)
			if !system.Failed() {
				if check(t, err); n == 1 {
					t.Fatal("the job has no step")
				}
				break
			}
			if system.Broken = false; err != nil && hint.Of(err) == "" {
				t.Errorf("step %d: no hint for %v", n, err)
			}
			t.Logf("step %d, broken %v: %v", n, broken, err)
			afresh := Open(s.Dir())
			verify(afresh, err)
			closeAll(afresh)
			verify(s, err)
			wantRef(t, s, "later", keep(t, s, "later", []byte("later")))
			closeAll(s)
		}
	}
}

func TestATextCanBeReplayedAfterAnyFailure(t *testing.T) {
	text := prose(1, 7*longTextSize/2)
	failEachStep(t, func(*Store) {}, func(s *Store) error {
		var batch Batch
		writer := s.NewText()
		defer writer.Discard()
		for part := range slices.Chunk(text, 300_000) {
			_, _ = writer.Write(part)
		}
		_, failure := writer.Finish(&batch)
		if failure == nil {
			failure = s.Write(t.Context(), &batch)
		}
		if failure == nil {
			return nil
		}
		if replayed, err := io.ReadAll(writer.Replay()); err != nil || !bytes.Equal(replayed, text) {
			t.Errorf("after %v: replayed %d of %d bytes: %v", failure, len(replayed), len(text), err)
		}
		return failure
	}, func(*Store, error) {})
}

func TestAWriteThatFailsAtAnyStepDoesNotShow(t *testing.T) {
	text := prose(1, longTextSize+1)
	id := Sum(Text, text)
	for name, setUp := range map[string]func(*Store){
		"a new store": func(*Store) {},
		"a used one":  func(s *Store) { keep(t, s, "other", []byte("x")) },
		"an older format with a torn write": func(s *Store) {
			keep(t, s, "other", []byte("x"))
			setFormat(t, s, 1)
			overwrite(t, logPath(t, s), len(readFile(t, logPath(t, s))), []byte("torn"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			failEachStep(t, setUp, func(s *Store) error {
				var batch Batch
				writer := s.NewText()
				_, _ = writer.Write(text)
				if _, err := writer.Finish(&batch); err != nil {
					return err
				}
				defer batch.closeSpools()
				batch.SetRef("head", id[:])
				return s.Write(t.Context(), &batch)
			}, func(s *Store, failure error) {
				head, err := now(t, s).Ref("head")
				check(t, err)
				_, err = now(t, s).Get(id)
				if failure == nil && (head == nil || err != nil) || failure != nil && (head != nil || !errors.Is(err, ErrNotFound)) {
					t.Fatalf("after %v: head = %x, Get = %v", failure, head, err)
				}
			})
		})
	}
}

func setFormat(t testing.TB, s *Store, version int) {
	check(t, os.WriteFile(filepath.Join(s.Dir(), "objects", formatFile), fmt.Appendf(nil, formatText, version), 0o600))
}

func TestOnlyAWriteRaisesTheFormat(t *testing.T) {
	s := newStore(t)
	id := keep(t, s, "head", []byte("x"))
	setFormat(t, s, 1)
	s.Close()
	wantRef(t, s, "head", id)
	if version, err := s.disk.checkFormat(); version != 1 {
		t.Errorf("after a read the format is %d, %v", version, err)
	}
	keep(t, s, "other", []byte("y"))
	if version, err := s.disk.checkFormat(); version != formatVersion {
		t.Errorf("after a write the format is %d, %v", version, err)
	}
	wantRef(t, s, "head", id)
}

// A long-lived process may read a frame while its writer waits for the sync that then fails.
func TestAReaderDropsAWriteThatWasTakenBack(t *testing.T) {
	for _, replaced := range []bool{false, true} {
		s := newStore(t)
		want := keep(t, s, "head", []byte("old"))
		writer := Open(s.Dir())
		defer writer.Close()
		var batch Batch
		failed := batch.Put(Message, []byte("bad"))
		batch.SetRef("head", failed[:])
		writer.disk.files = &faultfs.System{FailAt: 2, OnFailure: func() {
			wantRef(t, s, "head", failed)
			indexNow(t, s)
			wantRef(t, s, "head", failed)
		}}
		if err := writer.Write(t.Context(), &batch); err == nil {
			t.Fatal("the sync did not fail")
		}
		if replaced {
			want = keep(t, writer, "head", []byte("new"))
		}
		wantRef(t, s, "head", want)
		check(t, s.Write(t.Context(), &batch))
		if _, err := now(t, writer).Get(failed); err != nil {
			t.Errorf("writing it again: %v", err)
		}
	}
}

func TestUpkeepThatFailsAtAnyStepLosesNothing(t *testing.T) {
	const refs = maxTailFrames + 1
	setUp := func(s *Store) {
		var batch Batch
		for i := range refs {
			id := batch.Put(Message, prose(uint64(i), 30))
			batch.SetRef(fmt.Sprint("ref/", i), id[:])
		}
		for i := range maxTailEntries {
			batch.Put(Gap, fmt.Append(nil, i))
		}
		check(t, s.Write(t.Context(), &batch))
	}
	verify := func(s *Store, _ error) {
		found, err := now(t, s).Refs("ref/")
		check(t, err)
		ids, _ := idsInRefs(nil, found)
		if _, err := now(t, s).GetAll(ids); len(ids) != refs || err != nil {
			t.Fatalf("%d refs are left: %v", len(ids), err)
		}
	}
	t.Run("gc", func(t *testing.T) {
		failEachStep(t, setUp, func(s *Store) error { return s.Repack(t.Context(), idsInRefs) }, verify)
	})
	t.Run("index", func(t *testing.T) {
		failEachStep(t, setUp, func(s *Store) error { now(t, s); return s.Tidy() }, verify)
	})
	t.Run("repair", func(t *testing.T) {
		failEachStep(t, func(s *Store) {
			setUp(s)
			keep(t, s, "cut", []byte("x"))
			check(t, os.Truncate(logPath(t, s), int64(len(readFile(t, logPath(t, s)))-30)))
		}, func(s *Store) error {
			_, err := s.Repair(t.Context(), noRescue)
			return err
		}, func(s *Store, failure error) {
			_, err := s.Repair(t.Context(), func([]Ref) error {
				var batch Batch
				batch.SetRef("cut", nil)
				return s.Write(t.Context(), &batch)
			})
			check(t, err)
			verify(s, failure)
		})
	})
}

func TestGCWaitsForARepairToFinish(t *testing.T) {
	s := newStore(t)
	keep(t, s, "head", []byte("x"))
	if _, err := s.Repair(t.Context(), func([]Ref) error { return errors.ErrUnsupported }); !errors.Is(err, errors.ErrUnsupported) {
		t.Fatalf("Repair = %v", err)
	}
	if err := s.Repack(t.Context(), idsInRefs); !errors.Is(err, ErrCorrupt) {
		t.Fatalf("Repack = %v", err)
	}
	_, err := s.Repair(t.Context(), noRescue)
	check(t, errors.Join(err, s.Repack(t.Context(), idsInRefs)))
}

func TestNoOneStretchTakesTheRefsAfterGC(t *testing.T) {
	s := newStore(t)
	var ids []ID
	for i := range 3 {
		ids = append(ids, keep(t, s, fmt.Sprint(i), prose(uint64(i), 9000)))
	}
	check(t, s.Repack(t.Context(), idsInRefs))
	path := logPath(t, s)
	original := readFile(t, path)
	const stretch = 512
	for at := len(original) - 1; at >= 0; at -= 1 + (len(original)-at)/8 {
		zeroed := bytes.Clone(original)
		clear(zeroed[at:min(at+stretch, len(zeroed))])
		for _, left := range [][]byte{zeroed, original[:max(at, stretch)]} {
			s.Close()
			check(t, os.WriteFile(path, left, 0o600))
			_, err := s.Repair(t.Context(), noRescue)
			check(t, err)
			for i, id := range ids {
				wantRef(t, s, fmt.Sprint(i), id)
			}
		}
	}
}
