package sessions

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
	// finished is that of the latest call, or nil before the first.
	finished chan struct{}
	// unsaved counts the requests since the branch was last saved.
	unsaved int

	// outline is the latest body's. It changes under both this lock and the list's.
	outline branch.Outline
}

// enter takes the lock. A client can send its next request a moment before the last reply's usage is noted, so that is waited for.
func (c *conversation) enter(next *branch.Body) {
	const patience = 100 * time.Millisecond
	if c.Lock(); c.finished == nil || len(next.Layout) <= len(c.outline.Layout) {
		return
	}
	finished := c.finished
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

// closest returns the last outline of a branch or, with no name, of the branch whose last body starts most like data.
func (r *recentConversations) closest(name string, data []byte) (branchName string, outline branch.Outline) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	most := 0
	for _, c := range slices.Backward(r.list) {
		if c.name == name {
			return name, c.outline
		}
		if name == "" {
			if shared := c.outline.Shared(data); shared > most {
				branchName, outline, most = c.name, c.outline, shared
			}
		}
	}
	return branchName, outline
}

// get makes a conversation the latest, and forgets the oldest.
func (r *recentConversations) get(name string) *conversation {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	c := &conversation{name: name}
	if index := slices.IndexFunc(r.list, func(c *conversation) bool { return c.name == name }); index >= 0 {
		c = r.list[index]
		r.list = slices.Delete(r.list, index, index+1)
	}
	const most = 64
	r.list = append(slices.Delete(r.list, 0, max(0, len(r.list)+1-most)), c)
	return c
}

func (r *recentConversations) keep(c *conversation, outline branch.Outline) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	c.outline = outline
}
