package branch

import (
	"slices"
	"sync"
)

// A Pool keeps the sessions that a long-lived process used last, so that a request costs only what is new.
// [Repo.Open] checks each against its branch's ref before it is used. A Pool is safe for concurrent use.
type Pool struct {
	mu sync.Mutex
	// sessions holds the latest last.
	sessions []*Session
}

// Put keeps a session in place of any other of its branch. If it is unsaved, the branch's next save stores it.
func (p *Pool) Put(s *Session) {
	const mostSessions, mostRecords = 64, 200_000
	kept := s.readBy(nil)
	if !s.Unsaved() {
		// Texts are most of a session's memory, and few are read again.
		kept.texts = newTextCache()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sessions = slices.DeleteFunc(p.sessions, func(other *Session) bool { return other.Name == s.Name })
	p.sessions = append(p.sessions, kept)

	first := len(p.sessions) - 1
	records := len(s.Records)
	for first > 0 && len(p.sessions)-first < mostSessions && records < mostRecords {
		first--
		records += len(p.sessions[first].Records)
	}
	p.sessions = slices.Delete(p.sessions, 0, first)
}

// get returns a branch's session, or nil. A nil pool holds none.
func (p *Pool) get(name string) *Session {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.sessions {
		if s.Name == name {
			return s
		}
	}
	return nil
}
