package objects

import (
	"maps"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/objects/internal/logfile"
)

// A Ref is a name for a small value.
type Ref = logfile.Ref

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

// liveRefs removes the deleted refs from values, and returns the rest sorted by name.
func liveRefs(values map[string][]byte) []Ref {
	maps.DeleteFunc(values, func(_ string, value []byte) bool { return value == nil })
	return logfile.SortedRefs(values)
}
