package branch

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/jevctx/jevctx/objects"
)

// fill gives every field a value that is not zero, so that one the codec forgets shows.
func fill(value reflect.Value, random *rand.Rand) {
	switch value.Kind() {
	case reflect.Float64:
		value.SetFloat(random.Float64())
	case reflect.Bool:
		value.SetBool(true)
	case reflect.String:
		value.SetString(fmt.Sprint("é", random.Int()))
	case reflect.Int, reflect.Int64:
		value.SetInt(random.Int64()>>random.IntN(60) - 100 | 1)
	case reflect.Uint8, reflect.Uint32, reflect.Uint64:
		value.SetUint(random.Uint64() | 1)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 2, 2))
		fallthrough
	case reflect.Array:
		for i := range value.Len() {
			fill(value.Index(i), random)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			fill(value.Field(i), random)
		}
	case reflect.Map:
		value.Set(reflect.MakeMap(value.Type()))
		for range 2 {
			key, element := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
			fill(key, random)
			fill(element, random)
			value.SetMapIndex(key, element)
		}
	default:
		panic(value.Kind())
	}
}

func cachedSession(seed uint64) *Session {
	s := (&Repo{Store: objects.Memory()}).newSession("b")
	fill(reflect.ValueOf(&s.State).Elem(), rand.New(rand.NewPCG(seed, 0)))
	s.uncached = cacheEvery
	s.refreshCache()
	return s
}

func TestCacheKeepsEveryField(t *testing.T) {
	for seed := range uint64(20) {
		s := cachedSession(seed)
		if got := s.repo.cached("b").State; !reflect.DeepEqual(got, s.State) {
			t.Fatalf("seed %d:\n got %+v\nwant %+v", seed, got, s.State)
		}
	}
}

func TestCutCacheIsIgnored(t *testing.T) {
	s := cachedSession(1)
	whole := s.repo.Store.ReadCache(branchRefs + "b")
	for size := 1; size < len(whole); size++ {
		if err := s.repo.Store.WriteCache(branchRefs+"b", whole[:size]); err != nil {
			t.Fatal(err)
		}
		if len(s.repo.cached("b").Records) > 0 {
			t.Fatalf("a cache cut to %d bytes was used", size)
		}
	}
}

// Staging, replaying and the cache are three ways to a state, and must agree.
func TestReplayGivesTheStagedState(t *testing.T) {
	repo := &Repo{Store: objects.Memory()}
	random := rand.New(rand.NewPCG(7, 0))
	var file []byte
	for turn := range 60 {
		if turn%17 == 16 {
			file = exchange(0)
		}
		file = append(file, exchange(turn+1)...)
		s, imported, err := repo.Import(t.Context(), "b", Input{Data: file}, func(s *Session) error {
			s.Set("buffer", []string{"", "1", "2"}[random.IntN(3)])
			s.Suspend(random.IntN(4) == 0)
			s.FallBack(random.IntN(turn + 1))
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		s.SetToolset([]string{"", "a", "b"}[random.IntN(3)])
		item := s.Items()[len(s.Items())-1]
		s.Decide([]Decision{{Key: item.Key(), Action: []Action{Shorten, Pin, Clear}[random.IntN(3)], Shown: "[jevctx \xff]"}})
		if random.IntN(2) == 0 {
			s.MarkSent()
		}
		save(t, s, imported)

		replayed, err := repo.load(s.Head, repo.newSession(""))
		if err != nil {
			t.Fatal(err)
		}
		for way, other := range map[string]*Session{"replay": replayed, "cache": open(t, repo, "b")} {
			if !reflect.DeepEqual(other.Views, s.Views) || !reflect.DeepEqual(other.Decisions, s.Decisions) || describe(t, other) != describe(t, s) {
				t.Fatalf("turn %d: the %s gives another state", turn, way)
			}
		}
	}
}

func describe(t *testing.T, s *Session) string {
	t.Helper()
	data, err := json.Marshal([]any{s.Source, s.Settings, s.Suspended, s.Items(), s.Tail, s.Seen})
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
