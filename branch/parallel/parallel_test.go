package parallel

import (
	"fmt"
	"runtime"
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

func TestAPanicOnAnyWorkerReachesTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer func() {
		if got := fmt.Sprint(recover()); got != "a bug" {
			t.Errorf("the caller recovered %s", got)
		}
	}()
	For(1000, func(int) { panic("a bug") })
}
