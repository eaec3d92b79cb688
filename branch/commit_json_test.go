package branch

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestACommitDecodesAsItWasEncoded(t *testing.T) {
	for seed := range uint64(20) {
		want := Commit{Op: OpSweep, Reason: `"changes":[{}]`}
		fill(reflect.ValueOf(&want.Changes).Elem(), rand.New(rand.NewPCG(seed, 0)))
		want.Changes[0].Shown = "<a href=\"\\\">\x00\u2028😀\n"
		want.Changes = want.Changes[:seed%3]
		if len(want.Changes) == 0 {
			want.Changes = nil
		}
		data, _ := json.Marshal(want)
		own, err := encodeCommit(want)
		var plain Commit
		if err != nil || json.Unmarshal(own, &plain) != nil || !reflect.DeepEqual(plain, want) {
			t.Fatalf("%+v was encoded as %s, %v", want, own, err)
		}
		if got, err := DecodeCommit(data); err != nil || !reflect.DeepEqual(*got, want) {
			t.Fatalf("got %+v, %v from %s", got, err, data)
		}
		for size := range data {
			if _, err := DecodeCommit(data[:size]); err == nil {
				t.Fatalf("%s was taken for a commit", data[:size])
			}
		}
	}
	for _, bad := range []string{`{"changes":[{"id":"xyz"}]}`, `{"changes":[{"needs":7}]}`, `{"changes":[{,}]}`, `{"changes":7}`} {
		if _, err := DecodeCommit([]byte(bad)); err == nil {
			t.Errorf("%s was taken for a commit", bad)
		}
	}
}
