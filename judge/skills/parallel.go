package skills

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel does jobs 0 to count-1. Each worker gets its job function, with any state of its own, from newWorker.
func inParallel(count int, newWorker func() func(job int)) {
	const jobsPerWorker = 64
	var next atomic.Int64
	work := func() {
		do := newWorker()
		for job := next.Add(1) - 1; job < int64(count); job = next.Add(1) - 1 {
			do(int(job))
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, count/jobsPerWorker) {
		workers.Go(work)
	}
	work()
	workers.Wait()
}
