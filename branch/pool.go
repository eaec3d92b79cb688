package branch

import (
	"iter"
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
	kept := s.withRepo(nil)
	if !s.Unsaved() {
		// Texts are most of a session's memory, and few are read again.
		kept.texts = newTextCache()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sessions = slices.DeleteFunc(p.sessions, func(other *Session) bool { return other.Name == s.Name })
	p.sessions = append(p.sessions, kept)

	records := 0
	for _, other := range p.sessions {
		records += len(other.Records)
	}
	for len(p.sessions) > mostSessions || records > mostRecords && len(p.sessions) > 1 {
		// The oldest goes, but one that can be loaded again goes before one that is unsaved.
		older := p.sessions[:len(p.sessions)-1]
		oldest := max(0, slices.IndexFunc(older, func(other *Session) bool { return !other.Unsaved() }))
		records -= len(p.sessions[oldest].Records)
		p.sessions = slices.Delete(p.sessions, oldest, oldest+1)
	}
}

// all returns the sessions, the latest first. A nil pool holds none.
func (p *Pool) all() iter.Seq[*Session] {
	return func(yield func(*Session) bool) {
		if p == nil {
			return
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, s := range slices.Backward(p.sessions) {
			if !yield(s) {
				return
			}
		}
	}
}

// get returns a branch's session, or nil.
func (p *Pool) get(name string) *Session {
	for s := range p.all() {
		if s.Name == name {
			return s
		}
	}
	return nil
}

// unsavedLookUp returns the branch that a look-up ref will name once that is saved, or "".
func (p *Pool) unsavedLookUp(ref string) string {
	for s := range p.all() {
		for _, w := range s.unsaved {
			if slices.Contains(w.lookUps, ref) {
				return s.Name
			}
		}
	}
	return ""
}

// endingIn returns the branches that end in one of these hashes. A look-up ref can name only one of them.
func (p *Pool) endingIn(hashes []uint64) (names []string) {
	for s := range p.all() {
		if s.Source.Requests && slices.Contains(hashes, s.Seen.Hash) {
			names = append(names, s.Name)
		}
	}
	return names
}
