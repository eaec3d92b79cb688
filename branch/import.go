package branch

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// An Input is a transcript to import.
type Input struct {
	// Path is the file, made absolute. It is read unless Data is set.
	Path string
	Data []byte
	// Request, if set, is imported in place of a transcript, to a branch that must be named.
	Request *Request
	// Appended says that Data is only what follows the last imported record, in a transcript of one record to a line.
	Appended bool
	// ImportedIn is the working directory, where the user named this file.
	ImportedIn string
	// Bulk marks one of many old sessions, which should not count as the latest.
	Bulk bool
}

// Imported says what an import staged.
type Imported struct {
	// Op is OpImport, OpRewrite or OpFork.
	Op    Op
	Added int
	// BrokenLines are the numbers of the new lines that are not valid records. They are kept and passed over.
	BrokenLines []int
	// Unfinished says that the last line is half-written, and waits for the next import.
	Unfinished bool
	// MissingParent is the session whose history this fork relies on, if that could not be found.
	MissingParent string
	// Proxied says that the transcript was left out, because a proxy keeps its session's branch.
	Proxied bool
}

// Import opens a branch and stages what is new in a transcript. With no name, the transcript gives one.
// Prepare is called on the session ahead of the messages.
func (r *Repo) Import(ctx context.Context, name string, input Input, prepare func(*Session) error) (*Session, Imported, error) {
	if input.Request != nil {
		return r.importRequest(name, input.Request, prepare)
	}
	open := func() (*Session, *update, error) {
		if err := r.healFrom(ctx, input); err != nil {
			return nil, nil, err
		}
		return r.openFor(name, input)
	}
	session, update, err := open()
	if errors.Is(err, objects.ErrCorrupt) {
		// That read has marked the store as damaged, so this time the file heals it.
		session, update, err = open()
	}
	if err == nil && update == nil {
		session, update, err = r.readWhole(ctx, session, name != "", input)
	}
	if err == nil {
		err = prepare(session)
	}
	if err != nil {
		return nil, Imported{}, err
	}
	if update == nil {
		return session, Imported{Op: OpImport, Proxied: true}, nil
	}
	imported, err := session.stageUpdate(update, input)
	return session, imported, err
}

func (s *Session) stageUpdate(u *update, input Input) (Imported, error) {
	s.enter(messagesPhase)
	messages, fresh := s.stageBytes(u)
	imported := Imported{Op: u.op, Added: len(messages.Append), MissingParent: u.missingParent}
	imported.Unfinished = u.source.Lines && len(bytes.TrimSpace(u.tail)) > 0
	if u.op == OpImport && messages.Keep < len(s.Records) {
		imported.Op = OpRewrite
	}
	unchanged := len(messages.Append) == 0 && messages.Keep == len(s.Records) && len(messages.Gaps) == 0 && messages.Tail == s.Tail
	if unchanged && u.op != OpFork {
		if s.movedTo(input.Path) {
			s.stageSource(s.Source, input)
		}
		return imported, nil
	}

	added := make([]outline, len(fresh))
	parallel.For(len(added), func(i int) { added[i] = outlineOf(u.source.Format, u.pieces[fresh[i]].Record) })
	s.stageSource(u.source, input)
	s.stage(messagesPhase, &Commit{Messages: messages}, added).Messages = messages
	s.staged.imported = true
	if u.first == 0 && len(s.Items()) == 0 {
		return imported, transcript.ErrNoConversation
	}
	if err := transcript.CheckTotals(s.Entries[s.Source.Inherited:]); err != nil {
		return imported, err
	}
	for i, o := range added {
		// A link lets a result be found by the hash of its text.
		for b, block := range o.entry.Blocks {
			if block.Kind == transcript.Result {
				s.staged.batch.Link(o.measures[b].ID, messages.Append[i])
			}
		}
	}
	s.stageOrigin(messages.Keep)
	imported.BrokenLines = brokenLines(u, fresh, added)
	return imported, nil
}

// stageBytes stores the records and gaps that are new. It returns the change that they make, and the indexes of the new records among the pieces.
func (s *Session) stageBytes(u *update) (messages *Messages, fresh []int) {
	batch := &s.staged.batch
	putGap := func(gap []byte, old objects.ID) objects.ID {
		if bytes.Equal(gap, newline) {
			return objects.ID{}
		}
		id := objects.Sum(objects.Gap, gap)
		if id != old {
			batch.Put(objects.Gap, gap)
		}
		s.data[id] = gap
		return id
	}
	messages = &Messages{Keep: u.first, Gaps: map[int]objects.ID{}, Tail: putGap(u.tail, s.Tail), Seen: u.seen}
	for i, from := range u.matches(s) {
		var old objects.ID
		if from >= 0 {
			old = s.Records[from].Gap
		}
		switch last := len(messages.Reuse) - 1; {
		case from < 0:
			messages.Append, fresh = append(messages.Append, u.ids[i]), append(fresh, i)
			batch.PutSummed(u.ids[i], objects.Message, u.pieces[i].Record)
			s.uncached.bytes += len(u.pieces[i].Record)
		case from == u.first+i && messages.Keep == from:
			messages.Keep++
		case last >= 0 && messages.Reuse[last].After == len(fresh) && messages.Reuse[last].From+messages.Reuse[last].Count == from:
			messages.Reuse[last].Count++
		default:
			messages.Reuse = append(messages.Reuse, reused{After: len(fresh), From: from, Count: 1})
		}
		if gap := putGap(u.pieces[i].Gap, old); gap != old {
			messages.Gaps[u.first+i] = gap
		}
		s.data[u.ids[i]] = u.pieces[i].Record
	}
	return messages, fresh
}

// movedTo reports whether the session's file has given way to another, and not merely been copied.
func (s *Session) movedTo(path string) bool {
	if path == "" || s.Source.Path == "" || path == s.Source.Path {
		return false
	}
	_, err := os.Stat(s.Source.Path)
	return errors.Is(err, fs.ErrNotExist)
}

func (s *Session) stageSource(source Source, input Input) {
	if input.Path != "" && (input.Path != source.Path || s.staged.ref == nil) {
		source.Path = input.Path
		s.staged.batch.SetRef(sourceRef(input.Path), []byte(s.Name))
	}
	if input.ImportedIn != "" {
		source.ImportedIn = input.ImportedIn
	}
	s.staged.bulk = input.Bulk
	s.SetSource(source)
}

func brokenLines(u *update, fresh []int, added []outline) []int {
	if !slices.ContainsFunc(added, func(o outline) bool { return o.entry.Broken }) {
		return nil
	}
	var broken []int
	line := u.firstLine
	for i, piece := range u.pieces {
		line += bytes.Count(piece.Gap, newline)
		if n, isNew := slices.BinarySearch(fresh, i); isNew && added[n].entry.Broken {
			broken = append(broken, line)
		}
		line += bytes.Count(piece.Record, newline)
	}
	return broken
}

// NotATranscript reports whether an import failed because the file holds no conversation.
func NotATranscript(err error) bool {
	return errors.Is(err, transcript.ErrNoConversation) || errors.As(err, new(unsplitError))
}

// An unsplitError says why a file cannot be cut into records.
type unsplitError struct{ error }

func (e unsplitError) Unwrap() error { return e.error }
