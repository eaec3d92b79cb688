package logfile

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/jevctx/jevctx/objects/internal/field"
)

// A Ref is a name for a small value. In a frame, a nil value deletes the ref.
type Ref struct {
	Name  string
	Value []byte
}

// The limits on a ref, which keep it inside an index's table.
const (
	MaxRefName  = 4 << 10
	MaxRefValue = 128 << 10
)

// SortedRefs returns values as refs, sorted by name.
func SortedRefs(values map[string][]byte) []Ref {
	refs := make([]Ref, 0, len(values))
	for name, value := range values {
		refs = append(refs, Ref{name, value})
	}
	slices.SortFunc(refs, func(a, b Ref) int { return cmp.Compare(a.Name, b.Name) })
	return refs
}

// SameValue compares the values of refs. It tells an absent ref from an empty one.
func SameValue(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

func encodeRefs(refs []Ref) []byte {
	var data []byte
	for _, ref := range refs {
		data = field.AppendValue(data, []byte(ref.Name))
		data = field.AppendValue(data, ref.Value)
	}
	return field.AppendSum(data)
}

// decodeRefs reads one of a frame's two copies.
func decodeRefs(section []byte) (refs []Ref, sound bool) {
	in := field.Checked(section)
	for in.More() {
		name := string(in.Value())
		refs = append(refs, Ref{name, in.Value()})
	}
	return refs, !in.Failed
}
