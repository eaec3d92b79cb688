package branch

import (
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
	s := (&Repo{Store: objects.Memory()}).emptySession("b")
	fill(reflect.ValueOf(&s.State).Elem(), rand.New(rand.NewPCG(seed, 0)))
	s.uncached = cacheEvery
	return s.repo.cacheIfDue(s)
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
	whole := s.repo.Store.ReadCache(TipRefs + "b")
	for size := 1; size < len(whole); size++ {
		if err := s.repo.Store.WriteCache(TipRefs+"b", whole[:size]); err != nil {
			t.Fatal(err)
		}
		if len(s.repo.cached("b").Records) > 0 {
			t.Fatalf("a cache cut to %d bytes was used", size)
		}
	}
}

func TestLargeSectionsOfTheCacheAreReadAtOnce(t *testing.T) {
	s := cachedSession(1)
	for range 3000 {
		s.Records = append(s.Records, s.Records[0])
		s.Entries = append(s.Entries, s.Entries[0])
	}
	s.repo.writeCache(s, s.encodeForCache())
	if got := s.repo.cached("b").State; !reflect.DeepEqual(got, s.State) {
		t.Error("the state changed on its way through the cache")
	}
}
