package branch

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects/hint"
)

// This file keeps the branches that request bodies feed. Such a branch is a list of messages, one to a line, with a
// note for each request that was answered and for each compaction.
// The rest of a body may hold credentials, and is left out.

// A BodyInput is a request body to import.
type BodyInput struct {
	Body *Body
	Time time.Time
	// Source says who sends it.
	Source Source
	// Parent is the branch that a new one may be a fork of.
	Parent string
	// Guessed says that the branch may be another conversation's, which gives [ErrOtherConversation].
	Guessed bool
	// ReplacesTranscript says that the sender is the agent whose transcript the branch may hold.
	// Any other body must carry such a transcript on, or it gives [ErrImported].
	ReplacesTranscript bool
}

// The reasons why a body cannot go to a branch.
var (
	ErrOtherConversation = errors.New("the request is of another conversation")
	ErrImported          = hint.With(errors.New("it holds an imported session, which this request would replace"),
		"use another name, or forget that session with 'jevctx branch --delete'")
)

func (in *BodyInput) compareWith(s *Session) comparison {
	return compare(historyOf(s), in.Body.history)
}

// Holds reports whether the body has the session's newest reply, and so may be shown under its view.
func (in *BodyInput) Holds(s *Session) bool {
	return s.Source.Requests && in.compareWith(s).relation >= variant
}

// readBody opens a branch, and works out what is new in a body.
func (r *Repo) readBody(name string, in *BodyInput) (*Incoming, error) {
	s, err := r.Open(name)
	if err != nil {
		return nil, err
	}
	c := in.compareWith(s)
	isImported := len(s.Records) > 0 && !s.Source.Requests
	if in.Guessed && (isImported || !c.continues()) {
		return nil, ErrOtherConversation
	}
	if isImported && !in.ReplacesTranscript && !c.continues() {
		return nil, fmt.Errorf("branch %s: %w", name, ErrImported)
	}

	op := OpImport
	if len(s.Records) == 0 && in.Parent != "" {
		// A parent that cannot be read only costs the fork its decisions.
		if fork, err := r.forkFor(s, in); err == nil && fork != nil {
			op = OpFork
			s = fork
			c = in.compareWith(s)
		}
	}
	d, err := in.deltaFrom(s, c)
	if err != nil {
		return nil, err
	}
	d.op = op
	return &Incoming{Session: s, delta: d}, nil
}

// deltaFrom works out how the body differs from a session.
func (in *BodyInput) deltaFrom(s *Session, c comparison) (*delta, error) {
	next := in.Body.history
	d := &delta{source: in.Source, first: len(s.Records), tail: newline, lookUps: in.refs(c)}
	d.source.ModelSetting = s.Source.ModelSetting
	d.source.Format = transcript.Chat
	d.source.Lines = true
	d.source.Requests = true
	// A body has no file to fingerprint, so that field says what the branch ends in.
	endings := next.endings()
	d.seen.XXH3 = endings[len(endings)-1]

	// from is the first of the body's messages to take in, and notes holds the old notes that go before each reply.
	from := c.shared
	var notes map[int][][]byte
	switch {
	case !s.Source.Requests:
		d.first = 0
		from = 0
	case c.relation == extends:
	case c.relation == trims, c.relation == unrelated && len(historyOf(s).withSteps().steps) > 0:
		// What the client has dropped can still be searched, and its requests still count.
		note, err := transcript.CompactionNote(in.Time)
		if err != nil {
			return nil, fmt.Errorf("note a compaction: %w", err)
		}
		d.addLines(note)
		from = 0
	default:
		old := historyOf(s).withSteps()
		d.first = old.messages[c.shared]
		var err error
		notes, err = notesFrom(s, old, c)
		if err != nil {
			return nil, err
		}
	}

	reply := next.stepsBefore(from)
	for message := from; message < len(next.messages); message++ {
		if reply < len(next.steps) && next.steps[reply].start == message {
			d.addLines(notes[reply]...)
			reply++
		}
		// A slice of the body would keep all of it in memory.
		record := in.Body.Pieces[next.messages[message]].Record
		d.addLines(bytes.Clone(transcript.CanonicalMessage(record)))
	}
	d.addLines(notes[reply]...)
	if c.relation == amends && c.shared < next.steps[0].start {
		note, err := transcript.NewStartNote(in.Time)
		if err != nil {
			return nil, fmt.Errorf("note a new start: %w", err)
		}
		d.addLines(note)
	}
	d.hashPieces()
	return d, nil
}

func (d *delta) addLines(records ...[]byte) {
	for _, record := range records {
		piece := transcript.Piece{Record: record}
		if d.first+len(d.pieces) > 0 {
			piece.Gap = newline
		}
		d.pieces = append(d.pieces, piece)
	}
}

// notesFrom returns the notes that follow the messages which a session shares with a body, by the reply that each
// precedes. It leaves out those of requests that are no part of the body's past.
func notesFrom(s *Session, old history, c comparison) (map[int][][]byte, error) {
	last := c.replies - 1
	if c.relation == amends {
		last = c.replies
	}
	var indexes, replies []int
	message := c.shared
	for index := old.messages[c.shared]; index < len(s.Records); index++ {
		if len(s.Entries[index].Blocks) > 0 {
			message++
			continue
		}
		if reply := old.stepsBefore(message); reply <= last {
			indexes = append(indexes, index)
			replies = append(replies, reply)
		}
	}
	pieces, _, err := s.pieces(indexes)
	if err != nil {
		return nil, err
	}
	notes := map[int][][]byte{}
	for i, index := range indexes {
		notes[replies[i]] = append(notes[replies[i]], pieces[index].Record)
	}
	return notes, nil
}
