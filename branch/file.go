package branch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/task"
)

// This file reads a transcript: only its new end where it has grown, and otherwise all of it.

func (in Input) open() (io.ReadCloser, error) {
	if in.Data != nil {
		return io.NopCloser(bytes.NewReader(in.Data)), nil
	}
	file, err := stream.Open(in.Path, nil)
	return file, hintIfGone(err)
}

func (in Input) read() ([]byte, error) {
	if in.Data != nil {
		return in.Data, nil
	}
	data, err := stream.Read(in.Path, nil)
	return data, hintIfGone(err)
}

func hintIfGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return hint.With(err, "if the file has moved, import it from its new place")
	}
	return err
}

// openFor opens the named branch, or else the one that the file was last imported to.
// Meanwhile it reads what was appended to the file. That is nil if the file changed in any other way.
func (r *Repo) openFor(ctx context.Context, name string, input Input) (*Session, *delta, error) {
	if err := r.healFrom(ctx, input); err != nil {
		return nil, nil, err
	}
	if name == "" {
		last, err := r.lookUp(sourceRef(input.Path))
		if err != nil || last == "" {
			return r.emptySession(""), nil, err
		}
		name = last
	}
	tip, _, err := r.tipOf(name)
	if err != nil {
		return nil, nil, err
	}

	var appended *delta
	var readErr error
	var reading task.Group
	if tip.Source.Lines {
		reading.Go(func() { appended, readErr = readAppended(tip, input) })
	}
	session, err := r.Open(name)
	reading.Wait()
	if readErr != nil {
		return nil, nil, readErr
	}
	if err != nil {
		return nil, nil, err
	}
	// After gc there is no cache, and a hook that decides nothing would never save one.
	return r.cacheIfDue(session), appended, nil
}

// longestAppend leaves anything larger to [stream.Read], which guards against decompression bombs.
const longestAppend = 32 << 20

// readAppended returns what was appended to the file since the tip, or nil if the file changed in any other way.
// Every old byte is checked, but none is parsed or held.
func readAppended(tip Tip, input Input) (*delta, error) {
	if input.Appended {
		return splitAppended(tip, input.Data)
	}
	file, err := input.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()

	hash := xxh3.New()
	var lines lineCounter
	old := io.LimitReader(file, tip.Seen.Size)
	size, err := io.CopyBuffer(io.MultiWriter(hash, &lines), old, make([]byte, 128<<10))
	if err != nil || tip.Seen != (Fingerprint{Size: size, Hash: hash.Sum64()}) {
		return nil, err
	}
	rest, err := io.ReadAll(io.LimitReader(file, longestAppend))
	if err != nil || len(rest) == longestAppend {
		return nil, err
	}
	if lastRecordGrew := len(rest) > 0 && rest[0] != '\n' && rest[0] != '\r'; lastRecordGrew {
		return nil, nil
	}

	d, err := splitAppended(tip, rest)
	if err != nil {
		return nil, err
	}
	records := rest[:len(rest)-len(d.tail)]
	_, _ = hash.Write(records)
	d.seen = Fingerprint{Size: size + int64(len(records)), Hash: hash.Sum64()}
	d.firstLine = int(lines) + 1
	return d, nil
}

func splitAppended(tip Tip, data []byte) (*delta, error) {
	pieces, tail, err := transcript.SplitLines(tip.Source.Format, data)
	if err != nil {
		return nil, err
	}
	d := &delta{op: OpImport, source: tip.Source, first: tip.Messages, pieces: pieces, tail: tail}
	d.hashPieces()
	return d, nil
}

type lineCounter int

func (c *lineCounter) Write(data []byte) (int, error) {
	*c += lineCounter(bytes.Count(data, newline))
	return len(data), nil
}

// A wholeFile is a transcript that has been split from its start.
type wholeFile struct {
	transcript.Document
	input Input
	// delta holds all the pieces. Where among the branch's records they start is found later.
	delta *delta
}

func splitWhole(input Input) (*wholeFile, error) {
	data, err := input.read()
	if err != nil {
		return nil, err
	}
	doc, err := transcript.Split(data)
	if errors.Is(err, transcript.ErrOverLimit) {
		return nil, err
	}
	if err != nil {
		return nil, unsplitError{err}
	}
	records := data[:len(data)-len(doc.Tail)]
	d := &delta{
		op:        OpImport,
		pieces:    doc.Pieces,
		tail:      doc.Tail,
		firstLine: 1,
		seen:      Fingerprint{Size: int64(len(records)), Hash: xxh3.Hash(records)},
	}
	d.hashPieces()
	return &wholeFile{Document: doc, input: input, delta: d}, nil
}

// readWhole compares the whole file with a session. Unless the user named that branch, the file may choose another.
func (r *Repo) readWhole(ctx context.Context, s *Session, named bool, input Input) (*Incoming, error) {
	file, err := splitWhole(input)
	if err != nil {
		return nil, err
	}
	if !named {
		s, err = r.sessionFor(file, s)
		if err != nil {
			return nil, err
		}
		// The requests say what the model was sent, which the host's file does not.
		if s.Source.Requests {
			return &Incoming{Session: s}, nil
		}
	}

	d := file.delta
	switch {
	case s.Head.IsZero():
		s, err = r.inherit(ctx, s, file)
	case file.isOtherFileOfThread(s):
		s, err = r.rebase(ctx, s, file)
	case s.Source.Session == file.Meta.Session:
		d.first = file.startIn(s)
	}
	if err != nil {
		return nil, err
	}
	if file.Meta.ParentBytes > 0 && d.first == 0 {
		d.missingParent = file.Meta.Parent
	}
	d.source = file.sourceFor(s)
	return &Incoming{Session: s, input: input, delta: d}, nil
}

// sourceFor returns a session's source once it holds the file.
func (f *wholeFile) sourceFor(s *Session) Source {
	source := s.Source
	if !s.Head.IsZero() && !f.isOf(source) {
		// Updating from the other session's file would replace this one's messages.
		source.Path = ""
		source.ImportedIn = ""
	}
	source.Format = f.Format
	source.Lines = f.Lines
	source.Inherited = f.delta.first
	source.Session = f.Meta.Session
	source.Agent = f.Meta.Agent
	source.Folder = f.Meta.Folder
	source.Model = f.Meta.Model
	source.Title = oneLine(f.Meta.Title)
	source.Requests = false
	source.NoRecall = false
	return source
}
