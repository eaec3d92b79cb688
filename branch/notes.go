package branch

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch/transcript"
)

// Request bodies hold no times and no usage, so a branch that they feed has a note among its messages for each request.

// Answered reports whether the session's messages are known to have been sent as they stand.
func (s *Session) Answered() bool {
	for i := len(s.Entries) - 1; i >= 0; i-- {
		isRenewal := s.Entries[i].CacheWarm
		if !isRenewal {
			return s.Entries[i].Sent
		}
	}
	return false
}

// NoteRequest commits the fact that a session's messages were sent. Usage is the provider's object, or nil.
// Fresh is the [Imported.Fresh] of the request.
func NoteRequest(s *Session, sent time.Time, usage []byte, fresh int) (*Session, error) {
	sizes := sizesOf(s, fresh)
	note, err := transcript.RequestNote(rand.Text(), sent, s.Source.Model, usage, sizes)
	if err == nil && usage != nil && isImplausible(note, s) {
		note, err = transcript.RequestNote(rand.Text(), sent, s.Source.Model, nil, sizes)
	}
	if err != nil {
		return nil, fmt.Errorf("note a request's usage: %w", err)
	}
	return appendNote(s, note)
}

// sizesOf counts the tokens that the view hides, in all and among the last fresh ones, which no cache held.
// They let the request be priced as if it had not been pruned.
func sizesOf(s *Session, fresh int) transcript.Sizes {
	sizes := transcript.Sizes{Fresh: fresh}
	items := s.Items()
	tokensAfter := 0
	for i, decision := range slices.Backward(s.ItemDecisions()) {
		if decision != nil && items[i].Kind == transcript.Result {
			hidden := items[i].Tokens - items[i].TokensUnder(*decision)
			sizes.Hidden += hidden
			if tokensAfter < fresh {
				sizes.HiddenFresh += hidden
			}
		}
		tokensAfter += items[i].Tokens
	}
	if s.Suspended || sizes.Hidden <= 0 {
		return transcript.Sizes{Fresh: fresh}
	}
	return sizes
}

// isImplausible reports whether a note's usage is far too low for the session. A gateway may report a made-up count,
// or leave out what was cached. An estimate prices such a request better.
func isImplausible(note []byte, s *Session) bool {
	_, size := s.Tokens()
	return transcript.Parse(transcript.Chat, note).Usage.Billed() < size/5
}

// NoteRenewal commits the fact that a session's last request was sent again, only to keep the provider's cache.
func NoteRenewal(s *Session, sent time.Time, usage []byte) (*Session, error) {
	note, err := transcript.RenewalNote(rand.Text(), sent, s.Source.Model, usage)
	if err != nil {
		return nil, fmt.Errorf("note a renewal's usage: %w", err)
	}
	return appendNote(s, note)
}

func appendNote(s *Session, note []byte) (*Session, error) {
	d := &delta{op: OpImport, source: s.Source, first: len(s.Records), tail: newline, seen: s.Seen}
	d.addLines(note)
	d.hashPieces()
	tx, _, err := (&Incoming{Session: s, delta: d}).Begin(Setup{})
	if err != nil {
		return nil, err
	}
	// A note is no message, so it gives the planner nothing new to see.
	return tx.Commit(Conclusion{Op: OpRequest, Planned: s.Planned})
}
