// Package parallel shares a loop of small jobs among the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls do for each index below count. A short loop stays on the caller's goroutine.
func For(count int, do func(i int)) {
	ForWorkers(count, func() func(int) { return do })
}

// ForWorkers is [For] for jobs that need scratch space: each worker gets a function of its own from newWorker.
func ForWorkers(count int, newWorker func() func(i int)) {
	// Jobs are taken in runs, so that workers do not write to the same cache lines.
	const leastPerWorker, run = 16, 8
	var taken atomic.Int64
	work := func() {
		do := newWorker()
		for end := int(taken.Add(run)); end-run < count; end = int(taken.Add(run)) {
			for i := end - run; i < min(end, count); i++ {
				do(i)
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, count/leastPerWorker) {
		workers.Go(work)
	}
	work()
	workers.Wait()
}
