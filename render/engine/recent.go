package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/jevctx/jevctx/branch"
)

// A conversation is what an engine remembers of the requests on one branch. Its lock lets one of them through at a time.
type conversation struct {
	sync.Mutex
	name string
	// last is the latest body as it was sent, under this version of the view. behind says that it was sent after a failure.
	last    branch.Edited
	version int
	behind  bool
	sending *Sending
	// unsaved counts the requests since the branch was last saved.
	unsaved int

	// body is last's, but guarded by the list's lock.
	body *branch.Body
}

// enter takes the lock. A client can send its next request a moment before the last reply's usage is noted, so that is waited for.
func (c *conversation) enter(next *branch.Body) {
	const patience = 100 * time.Millisecond
	if c.Lock(); c.sending == nil || len(next.Pieces) <= len(c.last.Body.Pieces) {
		return
	}
	finished := c.sending.finished
	c.Unlock()
	select {
	case <-finished:
	case <-time.After(patience):
	}
	c.Lock()
}

// recentConversations holds the conversations that were used last, the latest at the end.
type recentConversations struct {
	mutex sync.Mutex
	list  []*conversation
}

// closest returns the last body of a branch or, with no name, of the branch whose last body starts most like data.
func (r *recentConversations) closest(name string, data []byte) (branchName string, body *branch.Body) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	most := 0
	for _, c := range slices.Backward(r.list) {
		if c.name == name {
			return name, c.body
		}
		if name == "" && c.body != nil {
			if _, shared := c.body.Shared(data); shared > most {
				branchName, body, most = c.name, c.body, shared
			}
		}
	}
	return branchName, body
}

func (r *recentConversations) get(name string) *conversation {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	c := &conversation{name: name}
	if index := slices.IndexFunc(r.list, func(c *conversation) bool { return c.name == name }); index >= 0 {
		c = r.list[index]
		r.list = slices.Delete(r.list, index, index+1)
	}
	r.list = append(r.list, c)
	return c
}

// keep notes a conversation's latest body, and forgets the oldest conversations beyond the limits.
func (r *recentConversations) keep(c *conversation, body *branch.Body) {
	const mostConversations, mostBytes = 64, 64 << 20
	r.mutex.Lock()
	defer r.mutex.Unlock()
	c.body = body
	first := len(r.list)
	for held := 0; first > 0 && len(r.list)-first < mostConversations && held < mostBytes; first-- {
		if kept := r.list[first-1].body; kept != nil {
			held += len(kept.Data)
		}
	}
	r.list = slices.Delete(r.list, 0, first)
}
