package branch

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/transcript"
)

// This file keeps the branches that request bodies feed. Such a branch is a list of messages, one to a line, with a note
// for each request that was answered and for each compaction. The rest of a body is left out, as it may hold credentials.

// A BodyInput is a body to import.
type BodyInput struct {
	Body *Body
	Time time.Time
	// Source says who sends it.
	Source Source
	// Parents are branches that a new one may be a fork of.
	Parents []string
	// Guessed says that the branch may be another conversation's, which gives [ErrOtherConversation].
	Guessed bool
}

// ErrOtherConversation reports a body that does not carry on from a branch.
var ErrOtherConversation = errors.New("the request is of another conversation")

// A history is the messages of a body, or the live ones of a session.
type history struct {
	records []Record
	entries []transcript.Entry
	// messages are indexes into both.
	messages []int
}

func (b *Body) history() history { return history{b.Outline.records, b.Outline.entries, b.messages} }

func (s *Session) history() history {
	h := history{records: s.Records, entries: s.Entries}
	if s.Source.Requests {
		h.messages = s.Context().Records
	}
	return h
}

// startsReply reports whether the nth message is the first of a reply.
func (h history) startsReply(n int) bool {
	replies := func(n int) bool { return h.entries[h.messages[n]].Blocks[0].Role == transcript.Assistant }
	return replies(n) && (n == 0 || !replies(n-1))
}

// replies counts the replies that start among the first messages.
func (h history) replies(messages int) (count int) {
	for n := range messages {
		if h.startsReply(n) {
			count++
		}
	}
	return count
}

// shared counts the leading messages that two histories have in common.
func (h history) shared(other history) (count int) {
	for count < min(len(h.messages), len(other.messages)) && h.records[h.messages[count]].ID == other.records[other.messages[count]].ID {
		count++
	}
	return count
}

// texts yields a hash of each result, or of each text of the model's, the newest first.
func (h history) texts(kind transcript.Kind) func(yield func(uint64) bool) {
	return func(yield func(uint64) bool) {
		for _, index := range slices.Backward(h.messages) {
			for i, block := range slices.Backward(h.entries[index].Blocks) {
				if id := h.records[index].Measures[i].ID; block.Kind == kind && !id.IsZero() && !yield(xxh3.HashSeed(id[:], xxh3.HashString(block.CallID))) {
					return
				}
			}
		}
	}
}

// newest returns the first of [history.texts], or zero.
func (h history) newest(kind transcript.Kind) uint64 {
	for hash := range h.texts(kind) {
		return hash
	}
	return 0
}

// continues reports whether a history is a later state of another. Some clients change older messages, or add one that they
// take away again, so it is enough to hold the other's newest result and newest text of the model's.
func (h history) continues(earlier history) bool {
	if h.shared(earlier) == len(earlier.messages) {
		return true
	}
	found := false
	for _, kind := range []transcript.Kind{transcript.Result, transcript.Text} {
		if newest := earlier.newest(kind); newest != 0 {
			if found = slices.Contains(slices.Collect(h.texts(kind)), newest); !found {
				return false
			}
		}
	}
	return found
}

// ContinuedBy reports whether a body is a later state of the session's conversation.
func (s *Session) ContinuedBy(b *Body) bool {
	return s.Head.IsZero() || s.Source.Requests && b.history().continues(s.history())
}

// Kin lists, among the branches that are named after a prefix, those that a body may carry on from and the latest that it may
// be a fork of. Unused is a name for a new one.
func (r *Repo) Kin(prefix string, b *Body) (likely, latest []string, unused string, err error) {
	const most = 16
	tips, err := r.Branches(prefix)
	results, highest := slices.Collect(b.history().texts(transcript.Result)), 0
	var begun []string
	for _, tip := range tips {
		number, err := strconv.Atoi(strings.TrimPrefix(tip.Name, prefix+"-"))
		if tip.Name == prefix {
			number = 1
		} else if err != nil {
			continue
		}
		highest, latest = max(highest, number), append(latest, tip.Name)
		if tip.Seen.XXH3 == 0 {
			begun = append(begun, tip.Name)
		} else if slices.Contains(results, tip.Seen.XXH3) {
			likely = append(likely, tip.Name)
		}
	}
	if unused = prefix; highest > 0 {
		unused = fmt.Sprintf("%s-%d", prefix, highest+1)
	}
	return append(likely, begun[:min(len(begun), most)]...), latest[:min(len(latest), most)], unused, err
}

func (r *Repo) readBody(name string, request *BodyInput) (*Incoming, error) {
	s, err := r.Open(name)
	if err != nil {
		return nil, err
	}
	if request.Guessed && !s.ContinuedBy(request.Body) {
		return nil, ErrOtherConversation
	}
	op := OpImport
	if s.Head.IsZero() {
		if parent := r.closest(request.Parents, request.Body.history()); parent != nil {
			op = OpFork
			s, err = r.forkAs(name, parent)
			if err != nil {
				return nil, err
			}
		}
	}
	d, err := s.deltaFor(request.Body, request.Time)
	if err != nil {
		return nil, err
	}
	d.op = op
	d.source = request.Source
	d.source.ModelSetting = s.Source.ModelSetting
	d.source.Format = transcript.Chat
	d.source.Lines = true
	d.source.Requests = true
	return &Incoming{Session: s, delta: d}, nil
}

// closest returns the stored branch that shares most with a history, if any shares a reply.
// A fork goes on under its parent's view, which the provider has cached and has signed its thinking over.
func (r *Repo) closest(names []string, h history) (parent *Session) {
	most := 0
	// The pool's copy of a parent may be in use, or unsaved.
	stored := Repo{Store: r.Store, snapshot: r.Snapshot()}
	for _, name := range names {
		// A parent that cannot be read only costs the fork its decisions.
		if s, err := stored.Open(name); err == nil {
			if shared := h.shared(s.history()); shared > most && h.replies(shared) > 0 {
				parent, most = s, shared
			}
		}
	}
	return parent
}

// deltaFor works out how a body differs from the session.
func (s *Session) deltaFor(b *Body, now time.Time) (*delta, error) {
	old, next := s.history(), b.history()
	// A request has no file to fingerprint, so that field identifies the conversation instead.
	u := &delta{first: len(s.Records), tail: newline, seen: Fingerprint{XXH3: next.newest(transcript.Result)}}
	shared, replies := next.shared(old), old.replies(len(old.messages))
	var notes [][][]byte
	var err error
	switch continues := next.continues(old); {
	case !s.Source.Requests:
		u.first = 0
	case shared == len(old.messages):
	case continues && next.replies(len(next.messages)) < replies, !continues && replies > 0 && old.replies(shared) == 0:
		// What the client has compacted away can still be searched, and its requests still count.
		var note []byte
		note, err = transcript.CompactionNote(now)
		u.addLine(note)
		shared = 0
	case continues:
		u.first = old.messages[shared]
		notes, err = s.notesFrom(old, shared)
	default:
		u.first = old.messages[shared]
	}
	for n := shared; n < len(next.messages); n++ {
		if len(notes) > 0 && next.startsReply(n) {
			u.addLine(notes[0]...)
			notes = notes[1:]
		}
		// A slice of the body would keep all of it in memory.
		u.addLine(bytes.Clone(transcript.CanonicalMessage(b.Pieces[next.messages[n]].Record)))
	}
	u.addLine(slices.Concat(notes...)...)
	u.hashPieces()
	return u, err
}

func (u *delta) addLine(records ...[]byte) {
	for _, record := range records {
		piece := transcript.Piece{Record: record}
		if u.first+len(u.pieces) > 0 {
			piece.Gap = newline
		}
		u.pieces = append(u.pieces, piece)
	}
}

// notesFrom returns the notes that stand before each reply from the nth message on, and last those that await theirs.
func (s *Session) notesFrom(h history, n int) ([][][]byte, error) {
	var indexes []int
	for index := h.messages[n]; index < len(s.Records); index++ {
		if s.Entries[index].Sent {
			indexes = append(indexes, index)
		}
	}
	pieces, _, err := s.pieces(indexes)
	if err != nil {
		return nil, err
	}
	notes := [][][]byte{nil}
	for index := h.messages[n]; index < len(s.Records); index++ {
		if s.Entries[index].Sent {
			notes[len(notes)-1] = append(notes[len(notes)-1], pieces[index].Record)
		} else if n++; h.startsReply(n - 1) {
			notes = append(notes, nil)
		}
	}
	return notes, nil
}
