package excerpt

import (
	"slices"
	"sync"

	"github.com/jevctx/jevctx/judge/outline"
)

// A scratch holds the lists that dividing one result needs. Together they are larger than its text,
// so they are used again for the next result.
type scratch struct {
	lines           []outline.Line
	marks, unmarked []mark
	partOf          []int
	texts           []string
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// zeroed makes a list hold so many zero values, and returns it.
func zeroed[T any](list *[]T, count int) []T {
	*list = slices.Grow((*list)[:0], count)[:count]
	clear(*list)
	return *list
}
