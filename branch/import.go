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
	// Body, if set, is imported in place of a transcript, to a branch that must be named.
	Body *BodyInput
	// Appended says that Data is only what follows the last stored record, in a transcript of one record to a line.
	Appended bool
	// ImportedIn is the working directory, where the user named this file.
	ImportedIn string
	// Bulk marks one of many old sessions, which should not count as the latest.
	Bulk bool
}

// Imported says what an import brought.
type Imported struct {
	// Op is OpImport, OpRewrite or OpFork.
	Op    Op
	Added int
	// Fresh is, for a request body, the estimated tokens from its first message that the branch did not have in that place.
	Fresh int
	// BrokenLines are the numbers of the new lines that are not valid records. They are kept and passed over.
	BrokenLines []int
	// Unfinished says that the last line is half-written, and waits for the next import.
	Unfinished bool
	// MissingParent is the session whose history this fork relies on, if that could not be found.
	MissingParent string
	// Proxied says that the transcript was left out, because a proxy keeps its session's branch.
	Proxied bool
}

// Incoming is an input that has been compared with its branch. [Incoming.Begin] takes it in.
type Incoming struct {
	// Session is the branch without the input. For a new fork, it has its parent's state.
	Session *Session

	input Input
	// delta is how the input differs from the branch. It is nil for a transcript whose branch a proxy keeps.
	delta *delta
}

// ReadInput opens a branch, and works out what is new in an input. With no name, the transcript gives one.
func (r *Repo) ReadInput(ctx context.Context, name string, input Input) (*Incoming, error) {
	if input.Body != nil {
		return r.readBody(name, input.Body)
	}
	session, appended, err := r.openFor(ctx, name, input)
	if errors.Is(err, objects.ErrCorrupt) {
		// That read has marked the store as damaged, so this time the file heals it.
		session, appended, err = r.openFor(ctx, name, input)
	}
	if err != nil {
		return nil, err
	}
	if appended != nil {
		return &Incoming{Session: session, input: input, delta: appended}, nil
	}
	return r.readWhole(ctx, session, name != "", input)
}

// Import commits what is new in an input, and nothing else. It does not save.
func (r *Repo) Import(ctx context.Context, name string, input Input, setup Setup) (*Session, Imported, error) {
	incoming, err := r.ReadInput(ctx, name, input)
	if err != nil {
		return nil, Imported{}, err
	}
	tx, imported, err := incoming.Begin(setup)
	if err != nil {
		return nil, Imported{}, err
	}
	next, err := tx.Commit(Conclusion{Op: imported.Op})
	return next, imported, err
}

// Begin starts a transaction that takes in the new messages.
func (in *Incoming) Begin(setup Setup) (*Tx, Imported, error) {
	s := in.Session
	d := in.delta
	if d == nil {
		return s.Begin(setup), Imported{Op: OpImport, Proxied: true}, nil
	}
	tx := newTx(s, setup)
	messages, fresh := d.store(s, &tx.writes)
	imported := Imported{
		Op:            d.op,
		Added:         len(messages.Append),
		Fresh:         d.freshTokens,
		Unfinished:    d.source.Lines && len(bytes.TrimSpace(d.tail)) > 0,
		MissingParent: d.missingParent,
	}
	if d.op == OpImport && messages.Keep < len(s.Records) {
		imported.Op = OpRewrite
	}
	if d.op != OpFork && messages.changesNothingIn(&s.State) {
		if s.Source.movedTo(in.input.Path) {
			in.noteSource(tx, s.Source)
		}
		tx.session = s.after(change{Commit: &tx.commit})
		return tx, imported, nil
	}

	added := parallel.Map(fresh, d.outline)
	in.noteSource(tx, d.source)
	tx.commit.Messages = messages
	tx.session = s.after(change{Commit: &tx.commit, added: added})

	next := tx.session
	isWholeInput := d.first == 0
	if isWholeInput && len(next.Items()) == 0 {
		return nil, imported, transcript.ErrNoConversation
	}
	if err := transcript.CheckTotals(next.Entries[next.Source.Inherited:]); err != nil {
		return nil, imported, err
	}
	tx.writes.imported = true
	tx.writes.linkResults(messages.Append, added)
	tx.writes.lookUps = slices.Concat(tx.writes.lookUps, d.lookUps, originRefsOf(next, messages.Keep))
	imported.BrokenLines = d.brokenLines(fresh, added)
	return tx, imported, nil
}

// noteSource gives the commit its source, with what the input says of the file.
func (in *Incoming) noteSource(tx *Tx, source Source) {
	isNewBranch := in.Session.stored.ref == nil
	if path := in.input.Path; path != "" && (path != source.Path || isNewBranch) {
		source.Path = path
		tx.writes.lookUps = append(tx.writes.lookUps, sourceRef(path))
	}
	if in.input.ImportedIn != "" {
		source.ImportedIn = in.input.ImportedIn
	}
	tx.writes.bulk = in.input.Bulk
	if source != in.Session.Source {
		tx.commit.Source = &source
	}
}

// linkResults lets each result in some messages be found by the hash of its text.
func (w *writes) linkResults(messages []objects.ID, outlines []outline) {
	for i, o := range outlines {
		for b := range o.entry.Blocks {
			if o.entry.Blocks[b].Kind == transcript.Result {
				w.link(o.measures[b].ID, messages[i])
			}
		}
	}
}

// movedTo reports whether the source's file has given way to another, and not merely been copied.
func (s Source) movedTo(path string) bool {
	if path == "" || s.Path == "" || path == s.Path {
		return false
	}
	_, err := os.Stat(s.Path)
	return errors.Is(err, fs.ErrNotExist)
}

// brokenLines returns the line numbers of the broken records among the fresh pieces, whose outlines are added.
func (d *delta) brokenLines(fresh []int, added []outline) []int {
	if !slices.ContainsFunc(added, func(o outline) bool { return o.entry.Broken }) {
		return nil
	}
	var broken []int
	line := d.firstLine
	for i, piece := range d.pieces {
		line += bytes.Count(piece.Gap, newline)
		n, isFresh := slices.BinarySearch(fresh, i)
		if isFresh && added[n].entry.Broken {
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
