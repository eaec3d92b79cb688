// Package branch keeps sessions as histories of commits.
//
// A [Commit] says what changed: messages, verdicts, decisions or settings. A [Session] is the state that a chain of
// commits leads to, and it never changes. A [Tx] makes the next one:
//
//	incoming, _ := repo.ReadInput(ctx, "fix-parser", input) // find the branch, and what is new in the transcript
//	tx, imported, _ := incoming.Begin(Setup{})              // take in the new messages
//	changes := plan(tx.Session())                           // decide on the result
//	next, _ := tx.Commit(Conclusion{Op: imported.Op, Changes: changes})
//	saved, _ := repo.Save(ctx, next)                        // write it, and move the branch
//
// History is only ever appended to, and a branch moves by compare-and-set, so no writer loses another's work.
package branch

import (
	"sync/atomic"

	"github.com/jevctx/jevctx/objects"
)

// A Session is the state of a branch at one commit. Nothing changes it, and its readers must not: later sessions share
// its slices and maps. It reads texts through its [Repo], so a goroutine opens its own.
type Session struct {
	// Name is the branch, or empty for a revision that is not a branch's tip.
	Name string
	Head objects.ID
	State

	repo  *Repo
	texts *textCache
	// live is what the model sees. It is worked out on first use.
	live *atomic.Pointer[live]
	// spare is the unused capacity of Records and Entries.
	spare *spareRoom

	// stored is where the store had the branch when this session, or the one that it was made from, was read.
	stored storedTip
	// unsaved holds what the commits since then have to write, oldest first.
	unsaved []*writes
	// uncached is the history that the cached state lacks.
	uncached work
}

// A storedTip is a commit that is in the store, and the value of the branch's ref, which is nil for a new branch.
type storedTip struct {
	head objects.ID
	ref  []byte
	// forked says that head is another branch's, so that no ref of this one keeps it from gc.
	forked bool
}

// A spareRoom is the capacity beyond the end of some shared slices. One successor may append into it, which
// no reader of the shorter slices can see. Any other successor must make a copy.
type spareRoom struct{ taken atomic.Bool }

// take reports whether the caller is the first to ask. A nil spareRoom has nothing to give.
func (r *spareRoom) take() bool { return r != nil && r.taken.CompareAndSwap(false, true) }

// newSession returns a session in a state that nothing else refers to.
func (r *Repo) newSession(name string, head objects.ID, state State) *Session {
	return &Session{
		Name:  name,
		Head:  head,
		State: state,
		repo:  r,
		texts: newTextCache(),
		live:  new(atomic.Pointer[live]),
		spare: new(spareRoom),
	}
}

func (r *Repo) emptySession(name string) *Session {
	return r.newSession(name, objects.ID{}, emptyState())
}

// Repo returns the repository that holds the session.
func (s *Session) Repo() *Repo { return s.repo }

// Unsaved reports whether the session holds commits that the store does not.
func (s *Session) Unsaved() bool { return len(s.unsaved) > 0 }

// withRepo returns the same session, reading its texts through another Repo.
func (s *Session) withRepo(r *Repo) *Session {
	same := *s
	same.repo = r
	return &same
}

// after returns the session that some changes lead to. It copies only what they touch.
func (s *Session) after(changes ...change) *Session {
	next := *s
	next.State = s.copyMapsFor(changes)
	appends, rewrites := s.effectOnRecords(changes)
	if rewrites || appends && !s.spare.take() {
		next.copyRecords()
	}
	if rewrites || appends {
		next.spare = new(spareRoom)
	}
	for _, c := range changes {
		next.apply(c)
	}

	next.live = new(atomic.Pointer[live])
	known := s.live.Load()
	if known != nil && !rewrites && next.Source.Format == s.Source.Format {
		next.live.Store(known.follow(&next.State, changes))
	}
	return &next
}

// Prefix returns the session with only its first records, for reading what was live before a compaction.
func (s *Session) Prefix(records int) *Session {
	if records == len(s.Records) {
		return s
	}
	prefix := *s
	prefix.Records = s.Records[:records]
	prefix.Entries = s.Entries[:records]
	prefix.live = new(atomic.Pointer[live])
	prefix.spare = nil
	return &prefix
}
