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

func TestMapKeepsTheOrder(t *testing.T) {
	for _, count := range []int{0, 1, 15, 16, 17, 1000} {
		inputs := make([]int, count)
		for i := range inputs {
			inputs[i] = i
		}
		outputs := Map(inputs, func(n int) int { return 2 * n })
		if len(outputs) != count {
			t.Fatalf("%d inputs gave %d outputs", count, len(outputs))
		}
		for i, output := range outputs {
			if output != 2*i {
				t.Fatalf("output %d of %d is %d", i, count, output)
			}
		}
	}
}
