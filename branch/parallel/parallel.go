// Package parallel shares a loop of small jobs among the cores.
package parallel

import (
	"runtime"
	"sync/atomic"

	"github.com/jevctx/jevctx/objects/task"
)

const (
	// leastPerWorker is how many jobs make another goroutine worth starting.
	leastPerWorker = 16
	// Jobs are taken in runs, so that workers do not write to the same cache lines.
	runLength = 8
)

// For calls do for each index below count. A short loop stays on the caller's goroutine. A panic in do reaches the caller.
func For(count int, do func(i int)) {
	ForWorkers(count, func() func(int) { return do })
}

// Map returns what do makes of each input, in order.
func Map[In, Out any](inputs []In, do func(In) Out) []Out {
	outputs := make([]Out, len(inputs))
	For(len(inputs), func(i int) { outputs[i] = do(inputs[i]) })
	return outputs
}

// ForWorkers is [For] for jobs that need scratch space: each worker gets a function of its own from newWorker.
func ForWorkers(count int, newWorker func() func(i int)) {
	var taken atomic.Int64
	work := func() {
		do := newWorker()
		for {
			end := int(taken.Add(runLength))
			start := end - runLength
			if start >= count {
				return
			}
			for i := start; i < min(end, count); i++ {
				do(i)
			}
		}
	}
	var workers task.Group
	for range min(runtime.GOMAXPROCS(0)-1, count/leastPerWorker) {
		workers.Go(work)
	}
	workers.Run(work)
	workers.Wait()
}
