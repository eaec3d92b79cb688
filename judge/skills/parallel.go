package skills

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel does jobs 0 to count-1. Each worker gets its job function, with any state of its own, from newWorker.
func inParallel(count int, newWorker func() func(job int)) {
	// Jobs are taken in runs, so that workers do not write to the same cache lines.
	const jobsPerWorker, run = 64, 8
	var taken atomic.Int64
	work := func() {
		do := newWorker()
		for end := int(taken.Add(run)); end-run < count; end = int(taken.Add(run)) {
			for job := end - run; job < min(end, count); job++ {
				do(job)
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, count/jobsPerWorker) {
		workers.Go(work)
	}
	work()
	workers.Wait()
}
