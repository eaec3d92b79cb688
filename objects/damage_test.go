package objects

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/objects/internal/logfile"
)

func logPath(t testing.TB, s *Store) string {
	paths, err := filepath.Glob(filepath.Join(s.Dir(), "objects", "log-*"))
	if check(t, err); len(paths) != 1 {
		t.Fatalf("logs: %v", paths)
	}
	return paths[0]
}

func readFile(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// overwrite changes a file in place.
func overwrite(t testing.TB, path string, offset int, data []byte) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	check(t, err)
	_, err = file.WriteAt(data, int64(offset))
	check(t, errors.Join(err, file.Close()))
}

// storeFiles returns every file of a store by its path.
func storeFiles(t testing.TB, s *Store) map[string]string {
	found := map[string]string{}
	check(t, filepath.WalkDir(s.Dir(), func(path string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			found[path] = string(readFile(t, path))
		}
		return err
	}))
	return found
}

func wantRef(t testing.TB, s *Store, name string, id ID) {
	t.Helper()
	if got, err := now(t, s).Ref(name); !bytes.Equal(got, id[:]) || err != nil {
		t.Fatalf("%s = %x, %v; want %v", name, got, err, id)
	}
}

func TestAnyFlippedByteOfTheLogLeavesRefsRightAndHeals(t *testing.T) {
	s := newStore(t)
	texts := [][]byte{prose(1, 90), prose(2, 90)}
	ids := []ID{keep(t, s, "head", texts[0]), keep(t, s, "head", texts[1])}
	path := logPath(t, s)
	original := readFile(t, path)
	for at := 0; at < len(original); at += stride() {
		s.Close()
		check(t, os.Truncate(path, int64(len(original))))
		overwrite(t, path, 0, original)
		overwrite(t, path, at, []byte{original[at] ^ 1<<(at%8)})
		wantRef(t, s, "head", ids[1])
		for i, id := range ids {
			object, err := now(t, s).Get(id)
			if errors.Is(err, ErrCorrupt) && s.Damaged() {
				keep(t, s, "again", texts[i])
				object, err = now(t, s).Get(id)
			}
			if err != nil || !bytes.Equal(object.Data, texts[i]) {
				t.Fatalf("byte %d: Get = %q, %v", at, object.Data, err)
			}
		}
	}
}

func TestAnyFlippedByteOfAnIndexChangesNoAnswer(t *testing.T) {
	s := newStore(t)
	// Enough refs that most blocks lie outside the index's checksum.
	var batch Batch
	for i := range 600 {
		id := batch.Put(Message, prose(uint64(i), 20))
		batch.SetRef(fmt.Sprint("ref/", i), id[:])
	}
	check(t, s.Write(t.Context(), &batch))
	indexNow(t, s)
	original := storeFiles(t, s)
	for path, data := range original {
		if !strings.Contains(path, "index-") {
			continue
		}
		for at := len(data) - 1; at >= 0; at -= 1 + stride()*(len(data)-at)/12 {
			s.Close()
			check(t, os.MkdirAll(filepath.Dir(path), 0o700))
			for path, data := range original {
				if _, err := os.Stat(path); err != nil {
					check(t, os.WriteFile(path, []byte(data), 0o600))
				}
			}
			overwrite(t, path, at, []byte{^data[at]})
			refs, err := now(t, s).Refs("")
			check(t, err)
			ids, _ := idsInRefs(nil, refs)
			if _, err := now(t, s).GetAll(ids); len(ids) != 600 || err != nil {
				t.Fatalf("byte %d of %s: %d refs, %v", at, path, len(ids), err)
			}
			inventory, err := now(t, s).Check()
			check(t, err)
			if _, err := os.Stat(path); err == nil || len(inventory.Objects) != 600 {
				t.Fatalf("byte %d of %s went unnoticed", at, path)
			}
		}
	}
}

// A power cut can keep any part of an unsynced write, and none of the mark that follows it.
func TestATornWriteIsWhollyAbsent(t *testing.T) {
	s := newStore(t)
	old := keep(t, s, "head", prose(1, 50))
	path := logPath(t, s)
	before := readFile(t, path)
	torn := keep(t, s, "head", prose(2, 50))
	frame := readFile(t, path)[len(before):]
	for at := 0; at < len(frame); at += stride() {
		scrambled := bytes.Clone(frame)
		scrambled[at] ^= 0x55
		for _, left := range [][]byte{frame[:at], scrambled} {
			s.Close()
			check(t, os.Truncate(path, int64(len(before))))
			overwrite(t, path, 0, append(bytes.Clone(before), left...))
			wantRef(t, s, "head", old)
			if found, err := now(t, s).Find(torn.String()); found != nil || err != nil {
				t.Fatalf("byte %d: Find = %v, %v", at, found, err)
			}
			if at%16 == 0 {
				next := keep(t, s, "head", []byte("x"))
				s.Close()
				wantRef(t, s, "head", next)
			}
		}
	}
	s.Close()
	overwrite(t, path, 0, append(before, frame...))
	wantRef(t, s, "head", torn)
}

func noRescue([]Ref) error { return nil }

func TestLostWritesAreAnErrorUntilRepaired(t *testing.T) {
	for _, damage := range []string{"zeroed", "truncated"} {
		for _, indexed := range []bool{false, true} {
			t.Run(fmt.Sprint(damage, indexed), func(t *testing.T) {
				s := newStore(t)
				first := keep(t, s, "a", prose(1, 50))
				path := logPath(t, s)
				hole := len(readFile(t, path))
				second := keep(t, s, "a", prose(2, 500))
				third := keep(t, s, "b", prose(3, 50))
				if s.Close(); indexed {
					indexNow(t, s)
				}
				if damage == "zeroed" {
					overwrite(t, path, hole, make([]byte, 200))
				} else {
					check(t, os.Truncate(path, int64(hole+40)))
				}
				if value, err := now(t, s).Ref("a"); !errors.Is(err, ErrCorrupt) && !bytes.Equal(value, second[:]) {
					t.Fatalf("a silent rollback: %x, %v", value, err)
				}
				if _, err := now(t, s).Check(); !errors.Is(err, ErrCorrupt) {
					t.Fatalf("Check = %v", err)
				}
				if lost, err := s.Repair(t.Context(), noRescue); lost == 0 || err != nil {
					t.Fatalf("Repair = %d, %v", lost, err)
				}
				if damage == "zeroed" || indexed {
					wantRef(t, s, "b", third)
				}
				if indexed {
					wantRef(t, s, "a", second)
				} else {
					wantRef(t, s, "a", first)
				}
				keep(t, s, "a", prose(2, 500))
				s.Close()
				if inventory, err := now(t, s).Check(); err != nil || inventory.Objects[second].Size != 500 {
					t.Errorf("Check = %v", err)
				}
			})
		}
	}
}

func TestADamagedLongTextYieldsNoBytes(t *testing.T) {
	s := newStore(t)
	text := prose(1, 3*longTextSize)
	id := keep(t, s, "head", text)
	path := logPath(t, s)
	overwrite(t, path, len(readFile(t, path))-9, []byte("damage"))
	s.Close()
	if _, err := now(t, s).OpenText(id); !errors.Is(err, ErrCorrupt) {
		t.Fatalf("OpenText = %v", err)
	}
	if inventory, err := now(t, s).Check(); err != nil || !inventory.Objects[id].Damaged {
		t.Fatalf("Check missed it: %v", err)
	}
	if err := s.Repack(t.Context(), idsInRefs); !errors.Is(err, ErrCorrupt) {
		t.Fatalf("Repack = %v", err)
	}
	keep(t, s, "head", text)
	reader, err := now(t, s).OpenText(id)
	check(t, err)
	defer reader.Close()
	if got, err := io.ReadAll(reader); !bytes.Equal(got, text) || err != nil {
		t.Errorf("it did not heal: %v", err)
	}
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	s := newStore(t)
	id := keep(t, s, "head", []byte("x"))
	s.Close()
	check(t, os.WriteFile(filepath.Join(s.Dir(), "objects", formatFile), fmt.Appendf(nil, formatText, formatVersion+1), 0o600))
	before := fmt.Sprint(storeFiles(t, s))
	var batch Batch
	batch.SetRef("head", nil)
	_, get := now(t, s).Get(id)
	_, checked := now(t, s).Check()
	_, repair := s.Repair(t.Context(), noRescue)
	for i, err := range []error{get, checked, repair, s.Write(t.Context(), &batch), s.WriteCache("x", nil), s.Repack(t.Context(), idsInRefs)} {
		if err == nil || !strings.Contains(err.Error(), "newer") {
			t.Errorf("call %d = %v", i, err)
		}
	}
	if fmt.Sprint(storeFiles(t, s)) != before {
		t.Error("the store was changed")
	}
}

func TestAStuckWriterStopsOnlyWrites(t *testing.T) {
	s := newStore(t)
	id := keep(t, s, "head", []byte("x"))
	unlock, err := s.disk.lockWrites(t.Context())
	check(t, err)
	defer unlock()
	s.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	var batch Batch
	batch.SetRef("head", nil)
	if err := s.Write(ctx, &batch); !errors.Is(err, ErrBusy) {
		t.Errorf("Write = %v", err)
	}
	wantRef(t, s, "head", id)
}

func TestRepackForgetsWhatIsNotWanted(t *testing.T) {
	s := newStore(t)
	var batch Batch
	// Too short to compress, so it can be searched for on disk.
	secret := batch.Put(Text, []byte("qz7-s3cr3t"))
	linked := Sum(Text, []byte("inner"))
	batch.Link(linked, batch.Put(Message, []byte("outer")))
	check(t, errors.Join(s.Write(t.Context(), &batch), s.WriteCache("copy", []byte("qz7-s3cr3t"))))
	long := keep(t, s, "long", prose(1, logfile.Tight.Size+1))
	for range 2 {
		check(t, s.Repack(t.Context(), idsInRefs))
		for _, id := range []ID{secret, linked} {
			if _, err := now(t, s).Get(id); !errors.Is(err, ErrForgotten) {
				t.Errorf("Get = %v", err)
			}
		}
	}
	for path, data := range storeFiles(t, s) {
		if strings.Contains(data, "qz7-s3cr3t") {
			t.Errorf("%s still holds the text", path)
		}
	}
	batch.SetRef("back", secret[:])
	check(t, s.Write(t.Context(), &batch))
	if _, err := now(t, s).GetAll([]ID{secret, long}); err != nil {
		t.Errorf("GetAll = %v", err)
	}
	if _, err := now(t, s).Get(linked); !errors.Is(err, ErrNotFound) {
		t.Errorf("Get of a link that is back = %v", err)
	}
}

func TestEqualContentIsStoredOnce(t *testing.T) {
	s := newStore(t)
	keep(t, s, "a", prose(1, 2*smallBatch))
	indexNow(t, s)
	before := s.DiskUsage()
	keep(t, s, "b", prose(1, 2*smallBatch))
	if grown := s.DiskUsage() - before; grown > 200 {
		t.Errorf("the store grew by %d bytes", grown)
	}
}

func TestAWriteCannotBuildOnWhatGCTook(t *testing.T) {
	s := newStore(t)
	var parent, child Batch
	child.Need(parent.Put(Commit, []byte("parent")))
	child.SetRef("head", []byte{})
	check(t, errors.Join(s.Write(t.Context(), &parent), s.Write(t.Context(), &child), Open(s.Dir()).Repack(t.Context(), idsInRefs)))
	if err := s.Write(t.Context(), &child); !errors.Is(err, ErrConflict) {
		t.Errorf("Write = %v", err)
	}
}

func TestDamageSparesTheEarlierObjectsOfAPack(t *testing.T) {
	s := newStore(t)
	var batch Batch
	first, last := batch.Put(Message, prose(1, 300<<10)), batch.Put(Message, prose(2, 300<<10))
	check(t, s.Write(t.Context(), &batch))
	path := logPath(t, s)
	overwrite(t, path, len(readFile(t, path))-99, []byte("damage"))
	s.Close()
	if inventory, err := now(t, s).Check(); err != nil || inventory.Objects[first].Damaged || !inventory.Objects[last].Damaged {
		t.Errorf("Check = %+v, %v", inventory, err)
	}
}

func TestAMissingLogIsNotAnEmptyStore(t *testing.T) {
	s := newStore(t)
	keep(t, s, "head", []byte("x"))
	indexNow(t, s)
	check(t, os.Remove(logPath(t, s)))
	if _, err := now(t, s).Refs(""); !errors.Is(err, ErrCorrupt) {
		t.Errorf("Refs = %v", err)
	}
}
