package branch

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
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
	// Guessed says that the branch was found by content, and not named by the client.
	// A body that does not carry it on then gives [ErrOtherConversation].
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

// SharesReply reports whether the body is some state of the session's conversation, and so may be sent under its view.
func (in *BodyInput) SharesReply(s *Session) bool {
	return s.Source.Requests && in.compareWith(s).relation != unrelated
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
		fork, err := r.forkFor(s, in)
		if err == nil && fork != nil {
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
	d := &delta{source: in.Source, first: len(s.Records), tail: newline, lookUps: in.refs(c)}
	d.parsed = map[int]*parsedPiece{}
	d.freshTokens = in.Body.history.tokensFrom(c.shared)
	d.source.ModelSetting = s.Source.ModelSetting
	d.source.Format = transcript.Chat
	d.source.Lines = true
	d.source.Requests = true
	// A body has no file to fingerprint, so that field says what the branch ends in.
	endings := in.Body.history.endings()
	d.seen.Hash = endings[len(endings)-1]

	var err error
	switch {
	case !s.Source.Requests:
		d.first = 0
		d.addMessages(in.Body, 0, nil)
	case c.relation == extends:
		d.addMessages(in.Body, c.shared, nil)
	default:
		old := historyOf(s).withSteps()
		replacesAll := c.relation == unrelated && len(old.steps) > 0
		// A compaction counts the messages before it, so those cannot be changed in place.
		editsKept := slices.ContainsFunc(s.Entries[old.messages[c.shared].index:], isCompaction)
		if c.relation == trims || replacesAll || editsKept {
			err = in.compact(d, s, old, c)
		} else {
			err = in.amend(d, s, old, c)
		}
	}
	d.hashPieces()
	return d, err
}

func isCompaction(entry transcript.Entry) bool { return entry.Compaction }

// compact leaves the old messages where they are, so that they can still be searched and their requests still count.
func (in *BodyInput) compact(d *delta, s *Session, old history, c comparison) error {
	var kept transcript.Kept
	for from := c.shared; from < len(old.messages); from++ {
		if count := sharedFrom(old, from, in.Body.history, c.shared); count > kept.Count {
			kept = transcript.Kept{First: c.shared, From: from, Count: count}
		}
	}
	// A client that rewrites its summary for each request adds all its messages each time. To keep requests quick,
	// the oldest are then left to earlier commits.
	const mostRecords = 20_000
	if kept.Count == 0 && len(s.Records) > mostRecords {
		d.first = 0
	}
	note, err := transcript.CompactionNote(in.Time, kept)
	if err != nil {
		return fmt.Errorf("note a compaction: %w", err)
	}
	d.addLines(note)
	d.addMessages(in.Body, kept.First+kept.Count, nil)
	return nil
}

// amend puts the body's messages in place of the old ones, from the first that differs.
func (in *BodyInput) amend(d *delta, s *Session, old history, c comparison) error {
	notes, err := notesFrom(s, old, c)
	if err != nil {
		return err
	}
	d.first = old.messages[c.shared].index
	d.addMessages(in.Body, c.shared, notes)
	// A change ahead of the first reply probably costs the provider's whole cache, which the bill must show.
	changesStart := c.relation == amends && c.shared < in.Body.history.steps[0].start
	if !changesStart {
		return nil
	}
	note, err := transcript.NewStartNote(in.Time)
	if err != nil {
		return fmt.Errorf("note a new start: %w", err)
	}
	d.addLines(note)
	return nil
}

// addMessages adds a body's messages from one on, with the notes that go before each reply, by its number.
func (d *delta) addMessages(b *Body, from int, notes map[int][][]byte) {
	h := b.history
	reply := h.stepsBefore(from)
	for message := from; message < len(h.messages); message++ {
		if reply < len(h.steps) && h.steps[reply].start == message {
			d.addLines(notes[reply]...)
			reply++
		}
		d.addMessage(b, h.messages[message].index)
	}
	d.addLines(notes[reply]...)
}

// addMessage adds one of a body's records, in its canonical form.
func (d *delta) addMessage(b *Body, index int) {
	record := b.Pieces[index].Record
	if parsed := b.Outline.parsed[index]; parsed.isCanonical {
		d.parsed[len(d.pieces)] = parsed
	} else {
		record = transcript.CanonicalMessage(record)
	}
	// A slice of the body would keep all of it in memory.
	d.addLines(bytes.Clone(record))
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
	for index := old.messages[c.shared].index; index < len(s.Records); index++ {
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
