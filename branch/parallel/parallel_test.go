package parallel

import (
	"slices"
	"testing"
)

func TestEachIndexIsDoneOnce(t *testing.T) {
	for count := range 100 {
		done := make([]int, count)
		For(count, func(i int) { done[i]++ })
		if slices.ContainsFunc(done, func(times int) bool { return times != 1 }) {
			t.Fatalf("%d jobs were done %v times", count, done)
		}
	}
}
