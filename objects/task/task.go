// Package task runs work on other goroutines, and passes their panics to the goroutine that waits for them.
//
// A panic on a plain goroutine ends the process, whatever its starter recovers from. That would cut an agent off from
// its model if the process is the proxy, and veto a tool call if it is a hook.
package task

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// A Group is a [sync.WaitGroup] whose Wait panics if a task did. The zero Group is ready to use, and has no limit.
//
// The other tasks carry on after a panic, so a task must release with defer whatever they may wait for.
type Group struct {
	running sync.WaitGroup
	slots   chan struct{}
	first   atomic.Pointer[Panic]
}

// SetLimit makes Go wait while so many tasks are running. It must be called before Go.
func (g *Group) SetLimit(tasks int) { g.slots = make(chan struct{}, tasks) }

// Go runs a task on a new goroutine.
func (g *Group) Go(task func()) {
	if g.slots != nil {
		g.slots <- struct{}{}
	}
	g.running.Go(func() {
		if g.slots != nil {
			defer func() { <-g.slots }()
		}
		g.Run(task)
	})
}

// Run runs a task on the caller's goroutine. Its panic waits for Wait too, so that no other task outlives the caller.
func (g *Group) Run(task func()) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Panic:
			g.first.CompareAndSwap(nil, cause)
		default:
			g.first.CompareAndSwap(nil, &Panic{Cause: cause, Stack: debug.Stack()})
		}
	}()
	task()
}

// Wait returns once every task has ended. If any panicked, it then panics with the first [*Panic].
func (g *Group) Wait() {
	g.running.Wait()
	if first := g.first.Swap(nil); first != nil {
		panic(first)
	}
}

// A Panic is what a task panicked with, and where.
type Panic struct {
	Cause any
	Stack []byte
}

// Error includes the stack, because that of the waiting goroutine does not show the bug.
func (p *Panic) Error() string { return fmt.Sprintf("%v\n\n%s", p.Cause, p.Stack) }

// Format prints only the cause, as a one-line message about a recovered panic needs. The runtime calls Error instead.
func (p *Panic) Format(out fmt.State, _ rune) { fmt.Fprint(out, p.Cause) }
