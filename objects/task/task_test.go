package task

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
)

func panicOf(job func()) (cause any) {
	defer func() { cause = recover() }()
	job()
	return nil
}

func TestAPanicReachesTheWaiterAfterAllTasksEnd(t *testing.T) {
	const tasks = 8
	for _, limit := range []int{1, 3, tasks} {
		for faulty := range tasks {
			var group Group
			group.SetLimit(limit)
			var ended atomic.Int32
			for i := range tasks {
				group.Go(func() {
					defer ended.Add(1)
					if i == faulty {
						panic("a bug")
					}
				})
			}
			cause := panicOf(group.Wait)
			if fmt.Sprint(cause) != "a bug" || ended.Load() != tasks {
				t.Fatalf("limit %d, task %d: Wait gave %v after %d tasks", limit, faulty, cause, ended.Load())
			}
		}
	}
}

func faultyParser() { panic("a bug") }

func TestNestedGroupsKeepTheFirstStack(t *testing.T) {
	var outer Group
	outer.Run(func() {
		var inner Group
		inner.Go(faultyParser)
		inner.Wait()
	})
	got, ok := panicOf(outer.Wait).(*Panic)
	if !ok || got.Cause != "a bug" || !strings.Contains(got.Error(), "faultyParser") {
		t.Errorf("Wait gave %v", got)
	}
}
