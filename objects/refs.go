package objects

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A Ref is a name for a small value.
type Ref struct {
	Name  string
	Value []byte
}

// A refHistory holds each value that each ref has had, so that snapshots of different ages can share it.
type refHistory map[string][]refChange

type refChange struct {
	// at is the position of the write. Positions only grow.
	at    int64
	value []byte
}

func (h refHistory) add(refs []Ref, at int64) {
	for _, ref := range refs {
		h[ref.Name] = append(h[ref.Name], refChange{at, ref.Value})
	}
}

// match returns the refs that start with name or, if exact, equal it, as the writes before end left them.
func (h refHistory) match(name string, exact bool, end int64) map[string][]byte {
	found := map[string][]byte{}
	take := func(name string) {
		for _, change := range slices.Backward(h[name]) {
			if change.at < end {
				found[name] = change.value
				return
			}
		}
	}
	if exact {
		take(name)
		return found
	}
	for other := range h {
		if strings.HasPrefix(other, name) {
			take(other)
		}
	}
	return found
}

func liveRefs(values map[string][]byte) []Ref {
	maps.DeleteFunc(values, func(_ string, value []byte) bool { return value == nil })
	return sortedRefs(values)
}

func sortedRefs(values map[string][]byte) []Ref {
	refs := make([]Ref, 0, len(values))
	for name, value := range values {
		refs = append(refs, Ref{name, value})
	}
	slices.SortFunc(refs, func(a, b Ref) int { return cmp.Compare(a.Name, b.Name) })
	return refs
}
