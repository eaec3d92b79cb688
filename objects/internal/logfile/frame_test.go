package logfile

import (
	"bytes"
	"testing"

	"github.com/jevctx/jevctx/objects/internal/field"
)

func FuzzFrame(f *testing.F) {
	whole := &Frame{}
	whole.AddPacks([][]Object{{{ID{1}, 't', []byte("text")}}}, Quick)
	whole.Entries = append(whole.Entries, NewLink(ID{2}, ID{1}), Entry{ID: ID{3}, Kind: Forgotten})
	for _, section := range [][]byte{whole.encodeDirectory(), encodeRefs([]Ref{{Name: "name"}})} {
		data, _ := field.CutSum(section)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		section := field.AppendSum(bytes.Clone(data))
		decodeRefs(section)
		decoded := &Frame{End: 1 << 30}
		if !decoded.decodeDirectory(section, 0) {
			return
		}
		for _, e := range decoded.Entries {
			if e.Pack != nil && (e.Start < 0 || e.Start+e.Size > e.Pack.Size) {
				t.Errorf("an object lies outside its pack: %+v", e)
			}
			if e.Kind == Link && e.Container == nil {
				t.Errorf("a link has no container: %+v", e)
			}
		}
	})
}
