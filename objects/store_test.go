package objects

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t testing.TB) *Store {
	s := Open(filepath.Join(t.TempDir(), "store"))
	t.Cleanup(s.Close)
	return s
}

// now returns a snapshot that lasts until the next one is taken, or the test ends.
func now(t testing.TB, s *Store) *Snapshot {
	snapshot := s.Snapshot()
	if last, ok := lastSnapshots.Swap(s, snapshot); ok {
		last.(*Snapshot).Close()
	}
	t.Cleanup(snapshot.Close)
	return snapshot
}

var lastSnapshots sync.Map

// closeAll closes a store and its last snapshot. Windows cannot remove a folder with an open file in it.
func closeAll(s *Store) {
	if last, ok := lastSnapshots.LoadAndDelete(s); ok {
		last.(*Snapshot).Close()
	}
	s.Close()
}

// stride is the step of a test that tries every byte of a file. A short run tries only some.
func stride() int {
	if testing.Short() {
		return 16
	}
	return 1
}

// prose returns compressible text that differs from seed to seed.
func prose(seed uint64, size int) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	text := fmt.Appendf(nil, "%d:", seed)
	for len(text) < size {
		text = fmt.Appendf(text, "step %d of the build is done\n", random.IntN(1000))
	}
	return text[:size]
}

func allKinds(t *testing.T, test func(*testing.T, *Store)) {
	t.Run("disk", func(t *testing.T) { test(t, newStore(t)) })
	t.Run("memory", func(t *testing.T) { test(t, Memory()) })
	t.Run("temporary", func(t *testing.T) {
		s, err := Temporary()
		check(t, err)
		t.Cleanup(s.Close)
		test(t, s)
	})
}

// reopen makes a store on disk forget what it has read.
func reopen(s *Store) {
	if s.disk != nil {
		s.Close()
	}
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	allKinds(t, func(t *testing.T, s *Store) {
		var batch Batch
		message, gap := batch.Put(Message, []byte("hello")), batch.Put(Gap, nil)
		text := Sum(Text, []byte("ell"))
		batch.Link(text, message)
		batch.SetRef("a/empty", []byte{})
		batch.SetRef("a/head", message[:])
		batch.SetRef("b", []byte("x"))
		check(t, s.Write(t.Context(), &batch))
		reopen(s)

		data, err := now(t, s).GetAll([]ID{message, gap, message})
		if check(t, err); string(bytes.Join(data, []byte("|"))) != "hello||hello" {
			t.Errorf("GetAll = %q", data)
		}
		if _, err := now(t, s).Get(text); !errors.Is(err, ErrNotFound) {
			t.Errorf("Get of a link = %v", err)
		}
		if containers, err := now(t, s).Containers(text); !slices.Equal(containers, []ID{message}) || err != nil {
			t.Errorf("Containers = %v, %v", containers, err)
		}
		if ids, err := now(t, s).Find(text.String()[:7]); !slices.Equal(ids, []ID{text}) || err != nil {
			t.Errorf("Find = %v, %v", ids, err)
		}
		if refs, err := now(t, s).Refs("a/"); len(refs) != 2 || refs[0].Value == nil || refs[1].Name != "a/head" || err != nil {
			t.Errorf("Refs = %v, %v", refs, err)
		}
	})
}

func TestAFailedExpectWritesNothing(t *testing.T) {
	allKinds(t, func(t *testing.T, s *Store) {
		var batch Batch
		batch.Expect("head", nil)
		batch.SetRef("head", []byte{})
		check(t, s.Write(t.Context(), &batch))
		id := batch.Put(Message, []byte("late"))
		if err := s.Write(t.Context(), &batch); !errors.Is(err, ErrConflict) {
			t.Fatalf("Write = %v", err)
		}
		if _, err := now(t, s).Get(id); err == nil {
			t.Error("the object was stored")
		}
	})
}

func TestReadingAMissingStoreCreatesNothing(t *testing.T) {
	s := newStore(t)
	if _, err := now(t, s).Get(ID{1}); !errors.Is(err, ErrNotFound) {
		t.Errorf("Get = %v", err)
	}
	if refs, err := now(t, s).Refs(""); len(refs) != 0 || err != nil || s.Damaged() || s.ReadCache("x") != nil {
		t.Errorf("Refs = %v, %v", refs, err)
	}
	check(t, s.Tidy())
	check(t, s.Write(t.Context(), &Batch{}))
	if _, err := os.Stat(s.Dir()); err == nil {
		t.Error("the store was created")
	}
}

func TestTextsOfAnyLength(t *testing.T) {
	allKinds(t, func(t *testing.T, s *Store) {
		for _, size := range []int{0, 10, longTextSize, longTextSize + 1, 3*longTextSize + 77} {
			text := prose(uint64(size), size)
			writer := s.NewText()
			for piece := range slices.Chunk(text, 70001) {
				_, _ = writer.Write(piece)
			}
			var batch Batch
			id, err := writer.Finish(&batch)
			if check(t, err); id != Sum(Text, text) {
				t.Fatalf("%d bytes have the wrong id", size)
			}
			batch.Need(id)
			check(t, s.Write(t.Context(), &batch))
			reader, err := now(t, s).OpenText(id)
			check(t, err)
			reopen(s)
			streamed, err := io.ReadAll(reader)
			check(t, errors.Join(err, reader.Close()))
			object, err := now(t, s).Get(id)
			if check(t, err); !bytes.Equal(streamed, text) || !bytes.Equal(object.Data, text) {
				t.Errorf("%d bytes came back changed", size)
			}
		}
	})
}

func TestCachesTakeAnyName(t *testing.T) {
	allKinds(t, func(t *testing.T, s *Store) {
		for _, name := range []string{"", "../../up", "a/b", "nul\x00"} {
			check(t, s.WriteCache(name, []byte("old")))
			check(t, s.WriteCache(name, []byte(name+"!")))
			if got := s.ReadCache(name); string(got) != name+"!" {
				t.Errorf("ReadCache(%q) = %q", name, got)
			}
		}
	})
}
