package branch

import (
	"fmt"
	"sync"

	"github.com/jevctx/jevctx/objects"
)

// A textCache holds the bytes of the messages, gaps and verdicts that a session has read or has yet to save.
// It goes by content, so the sessions that are made from one another share it.
type textCache struct {
	mu   sync.Mutex
	data map[objects.ID][]byte
}

// newline is what the zero id stands for, as a gap or a tail.
var newline = []byte{'\n'}

func newTextCache() *textCache {
	return &textCache{data: map[objects.ID][]byte{{}: newline}}
}

func (c *textCache) add(id objects.ID, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.data[id] = data
}

// read returns the bytes of some objects. It fetches those that it lacks from the store, all at once.
func (c *textCache) read(repo *Repo, ids []objects.ID) ([][]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.fetch(repo, ids); err != nil {
		return nil, fmt.Errorf("read the session's texts: %w", err)
	}
	all := make([][]byte, len(ids))
	for i, id := range ids {
		all[i] = c.data[id]
	}
	return all, nil
}

func (c *textCache) fetch(repo *Repo, ids []objects.ID) error {
	var missing []objects.ID
	wanted := map[objects.ID]bool{}
	for _, id := range ids {
		if _, held := c.data[id]; !held && !wanted[id] {
			wanted[id] = true
			missing = append(missing, id)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	fetched, err := repo.Snapshot().GetAll(missing)
	if err != nil {
		return err
	}
	for i, id := range missing {
		c.data[id] = fetched[i]
	}
	return nil
}
