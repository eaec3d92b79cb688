package objects

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// indexNow indexes the tail, however short it is.
func indexNow(t testing.TB, s *Store) {
	t.Helper()
	present, err := s.disk.current()
	check(t, err)
	err = s.disk.indexTail(present)
	present.close()
	check(t, errors.Join(err, s.disk.removeStale()))
}

// idsInRefs is the reachability of these tests: a ref's value is a list of ids.
func idsInRefs(_ *Snapshot, refs []Ref) (ids []ID, _ error) {
	for _, ref := range refs {
		for id := range slices.Chunk(ref.Value, len(ID{})) {
			ids = append(ids, ID(id))
		}
	}
	return ids, nil
}

// keep writes a message, and a ref that keeps it.
func keep(t testing.TB, s *Store, name string, data []byte) ID {
	t.Helper()
	var batch Batch
	id := batch.Put(Message, data)
	batch.SetRef(name, id[:])
	check(t, s.Write(t.Context(), &batch))
	return id
}

func TestTheDiskAgreesWithAModel(t *testing.T) {
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 1))
		s, model := newStore(t), Memory()
		for range 60 {
			switch random.IntN(12) {
			case 0, 1:
				indexNow(t, s)
			case 2:
				check(t, s.Repack(t.Context(), idsInRefs))
			case 3:
				// A large index is not merged, so that later ones stand on top of it.
				var batch Batch
				for i := range smallIndex + 1 {
					batch.Put(Gap, fmt.Append(nil, seed, i))
				}
				check(t, s.Write(t.Context(), &batch))
				check(t, s.Tidy())
			default:
				batch := randomBatch(random)
				check(t, errors.Join(s.Write(t.Context(), batch), model.Write(t.Context(), batch)))
			}
			if random.IntN(2) == 0 {
				s.Close()
			}
			compareStores(t, s, model)
		}
	}
}

func randomBatch(random *rand.Rand) *Batch {
	batch := &Batch{}
	var value []byte
	for range random.IntN(4) {
		n := random.Uint64N(40)
		id := batch.Put([]Type{Message, Text, Commit}[n%3], prose(n, int(n*n*30)))
		batch.Link(Sum(Text, id[:]), id)
		value = append(value, id[:]...)
	}
	batch.SetRef("ref/"+strconv.Itoa(random.IntN(12)), value)
	return batch
}

func compareStores(t *testing.T, s, model *Store) {
	t.Helper()
	for n := range 12 {
		want, _ := now(t, model).Ref("ref/" + strconv.Itoa(n))
		if got, err := now(t, s).Ref("ref/" + strconv.Itoa(n)); !logfile.SameValue(got, want) || err != nil {
			t.Fatalf("ref %d = %x, %v; want %x", n, got, err, want)
		}
	}
	want, _ := now(t, model).Refs("ref/")
	if got, err := now(t, s).Refs("ref/"); !reflect.DeepEqual(got, want) || err != nil {
		t.Fatalf("Refs = %v, %v; want %v", got, err, want)
	}
	ids, _ := idsInRefs(nil, want)
	for i, id := range ids {
		if found, err := now(t, s).Find(id.String()[:3+i%9]); !slices.Contains(found, id) || err != nil {
			t.Fatalf("Find misses %v: %v", id, err)
		}
		if containers, err := now(t, s).Containers(Sum(Text, id[:])); !slices.Contains(containers, id) || err != nil {
			t.Fatalf("Containers = %v, %v; want %v", containers, err, id)
		}
		want, _ := now(t, model).Get(id)
		if got, err := now(t, s).Get(id); got.Type != want.Type || !bytes.Equal(got.Data, want.Data) || err != nil {
			t.Fatalf("Get(%v) is wrong: %v", id, err)
		}
	}
}

func TestWritersLoseNothingToUpkeep(t *testing.T) {
	const writers, turns = 4, 30
	s := newStore(t)
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			own := Open(s.Dir())
			defer own.Close()
			for turn := 0; turn < turns; own.Close() {
				old, err := now(t, own).Ref("list")
				var batch Batch
				// Other turns have stored the same text under a ref that is gone, for gc to race with.
				id := batch.Put(Message, prose(uint64(turn*writers+writer), smallBatch*2/3))
				batch.Put(Message, prose(uint64((turn+1)*writers+writer), smallBatch*2/3))
				batch.Expect("list", old)
				batch.SetRef("list", slices.Concat(old, id[:]))
				if err = errors.Join(err, own.Write(t.Context(), &batch), own.Tidy()); err == nil {
					turn++
				} else if !errors.Is(err, ErrConflict) {
					t.Error(err)
					return
				}
			}
		})
	}
	done := make(chan struct{})
	go func() { group.Wait(); close(done) }()
	for working := true; working; {
		select {
		case <-done:
			working = false
		default:
			check(t, s.Repack(t.Context(), idsInRefs))
		}
	}
	refs, err := now(t, s).Refs("")
	check(t, err)
	ids, _ := idsInRefs(nil, refs)
	if _, err := now(t, s).GetAll(ids); len(ids) != writers*turns || err != nil {
		t.Errorf("%d of %d writes are left: %v", len(ids), writers*turns, err)
	}
}

// A bad index is silently replaced by the log, so nothing else would notice if none worked.
func TestTidyKeepsTheTailShortAndTheIndexesFew(t *testing.T) {
	s := newStore(t)
	first := keep(t, s, "first", []byte("first"))
	for round := range 12 {
		var batch Batch
		for i := range maxTailEntries + 1 {
			batch.Put(Gap, fmt.Append(nil, round, i))
		}
		closeAll(s)
		check(t, s.Write(t.Context(), &batch))
		check(t, s.Tidy())
		wantRef(t, s, "first", first)
		inventory, err := now(t, s).Check()
		if check(t, err); len(inventory.Flaws) > 0 {
			t.Fatal(inventory.Flaws)
		}
		listed, _ := s.disk.list()
		names := listed.names
		if v := s.disk.reader; len(v.tail) > 0 || len(v.indexes) > 2 || len(names) != 4+len(v.indexes) {
			t.Fatalf("round %d left a tail of %d and the files %v", round, len(v.tail), names)
		}
	}
}

func TestALargeIndexFindsByAnyPrefix(t *testing.T) {
	s := newStore(t)
	var batch Batch
	container := batch.Put(Message, nil)
	linked := func(i int) ID { return Sum(Text, strconv.AppendInt(nil, int64(i), 10)) }
	for i := range largeIndex / 2 {
		batch.Link(linked(i), container)
	}
	check(t, errors.Join(s.Write(t.Context(), &batch), s.Tidy()))
	for digits := 1; digits <= 13; digits += 2 {
		s.Close()
		if found, err := now(t, s).Find(linked(digits).String()[:digits]); !slices.Contains(found, linked(digits)) || err != nil {
			t.Errorf("%d digits find nothing: %v", digits, err)
		}
	}
	if v := s.disk.reader; len(v.indexes) != 1 || v.indexes[0].Entries < 1<<18 {
		t.Error("the long keys were not used")
	}
}
