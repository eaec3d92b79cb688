package sessions

import (
	"slices"
	"sync"
	"time"

	"github.com/jevctx/jevctx/branch"
)

// A conversation is what a manager remembers of the requests on one branch.
type conversation struct {
	name string
	// mu lets one of the requests through at a time.
	mu sync.Mutex
	// lastSent is the latest body as it was sent.
	lastSent branch.Edited
	// version is that of the view under which it was sent.
	version int
	// fellBack says that a failure made that body go out under an older view than the branch may have.
	fellBack bool
	// replyNoted is closed once the latest request's reply is noted. It is nil before the first request.
	replyNoted chan struct{}
	// unsaved counts the requests since the branch was last saved.
	unsaved int
	// latestWillSave says that the latest request has yet to reach [Prepared.Save], so earlier ones may leave that to it.
	latestWillSave bool

	// outline is the latest body's. Writers hold both mu and the lock of [recentConversations], so readers need only one.
	outline branch.Outline
}

// awaitLastReply waits a moment for the last reply's usage to be noted,
// since a quick client's next request can get here first.
func (c *conversation) awaitLastReply(next *branch.Body) {
	const longestWait = 100 * time.Millisecond
	c.mu.Lock()
	noted := c.replyNoted
	isRetry := len(next.Layout) <= len(c.outline.Layout)
	c.mu.Unlock()
	if noted == nil || isRetry {
		return
	}
	select {
	case <-noted:
	case <-time.After(longestWait):
	}
}

// oldView returns the version that the last request was sent under, if that was after a failure.
func (c *conversation) oldView() *int {
	if !c.fellBack {
		return nil
	}
	return new(c.version)
}

// recentConversations holds the conversations that were used last, the latest at the end.
type recentConversations struct {
	mu   sync.Mutex
	list []*conversation
}

// outlines returns the last outline of a branch or, with no name, of every branch, the latest first.
func (r *recentConversations) outlines(name string) (names []string, outlines []branch.Outline) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range slices.Backward(r.list) {
		if name == "" || c.name == name {
			names = append(names, c.name)
			outlines = append(outlines, c.outline)
		}
	}
	return names, outlines
}

// get returns a branch's conversation, or a new one, and makes it the latest. A full list forgets its oldest.
func (r *recentConversations) get(name string) *conversation {
	const most = 64
	r.mu.Lock()
	defer r.mu.Unlock()
	c := &conversation{name: name}
	if index := slices.IndexFunc(r.list, func(c *conversation) bool { return c.name == name }); index >= 0 {
		c = r.list[index]
		r.list = slices.Delete(r.list, index, index+1)
	}
	if len(r.list) == most {
		r.list = slices.Delete(r.list, 0, 1)
	}
	r.list = append(r.list, c)
	return c
}

func (r *recentConversations) setOutline(c *conversation, outline branch.Outline) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c.outline = outline
}
