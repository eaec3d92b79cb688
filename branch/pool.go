package branch

import (
	"slices"
	"sync"

	"github.com/jevctx/jevctx/objects"
)

// A Pool keeps the sessions that a long-lived process used last, so that a request costs only what is new.
// It is safe for concurrent use: a session is handed to one caller at a time, who first checks it against the branch's ref.
type Pool struct {
	mutex sync.Mutex
	// sessions holds the latest last.
	sessions []*Session
}

// Put takes a session that its caller no longer uses. What it has staged is stored with its next save.
func (p *Pool) Put(s *Session) {
	const mostSessions, mostRecords = 64, 200_000
	if _, err := s.Commit(OpImport, ""); err != nil {
		return
	}
	if !s.Unsaved() {
		// Texts are most of a session's memory, and few are read again.
		s.data = map[objects.ID][]byte{}
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.sessions = append(slices.DeleteFunc(p.sessions, func(other *Session) bool { return other.Name == s.Name }), s)
	first, records := len(p.sessions)-1, len(s.Records)
	for first > 0 && len(p.sessions)-first < mostSessions && records < mostRecords {
		first--
		records += len(p.sessions[first].Records)
	}
	p.sessions = slices.Delete(p.sessions, 0, first)
}

func (p *Pool) take(name string) *Session {
	if p == nil {
		return nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	index := slices.IndexFunc(p.sessions, func(s *Session) bool { return s.Name == name })
	if index < 0 {
		return nil
	}
	s := p.sessions[index]
	p.sessions = slices.Delete(p.sessions, index, index+1)
	return s
}
