package branch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// An update is how a file differs from a session's records.
type update struct {
	op     Op
	source Source
	// The pieces take the place of the records from index first on, and have these ids.
	first  int
	pieces []transcript.Piece
	ids    []objects.ID
	tail   []byte
	seen   Fingerprint
	// firstLine is the number of the line in which the first piece's gap starts.
	firstLine     int
	missingParent string
}

func (u *update) hashPieces() {
	u.ids = make([]objects.ID, len(u.pieces))
	parallel.For(len(u.ids), func(i int) { u.ids[i] = objects.Sum(objects.Message, u.pieces[i].Record) })
}

// shared counts the pieces that the session already has in the same places.
func (u *update) shared(s *Session) int {
	count := 0
	for count < len(u.ids) && u.first+count < len(s.Records) && s.Records[u.first+count].ID == u.ids[count] {
		count++
	}
	return count
}

// matches returns, for each piece, the index of the same record in the session, or -1. The indexes rise.
func (u *update) matches(s *Session) []int {
	found, next := make([]int, len(u.ids)), u.first
	// unique holds the place of each old record that occurs once. Only those can say where the two lists agree again.
	var unique map[objects.ID]int
	for i, id := range u.ids {
		if found[i] = -1; next >= len(s.Records) || u.source.Format != s.Source.Format {
			continue
		}
		if s.Records[next].ID != id {
			if unique == nil {
				unique = placesOf(s.Records, next)
			}
			if unique[id] <= next {
				continue
			}
			next = unique[id]
		}
		found[i], next = next, next+1
	}
	return found
}

// placesOf returns the index of each record from first on, or -1 for one that occurs twice.
func placesOf(records []Record, first int) map[objects.ID]int {
	places := make(map[objects.ID]int, len(records)-first)
	for index := first; index < len(records); index++ {
		if _, twice := places[records[index].ID]; twice {
			places[records[index].ID] = -1
		} else {
			places[records[index].ID] = index
		}
	}
	return places
}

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

// readAppended returns what was appended to the file since the last import, or nil if the file changed in any other way.
// Every old byte is checked, but none is parsed or held.
func readAppended(tip Tip, input Input) (_ *update, err error) {
	u := &update{op: OpImport, source: tip.Source, first: tip.Messages}
	if input.Appended {
		u.pieces, u.tail, err = transcript.SplitLines(tip.Source.Format, input.Data)
		u.hashPieces()
		return u, err
	}
	file, err := input.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash, lines := xxh3.New(), new(lineCounter)
	size, err := io.CopyBuffer(io.MultiWriter(hash, lines), io.LimitReader(file, tip.Seen.Size), make([]byte, 128<<10))
	if err != nil || tip.Seen != (Fingerprint{size, hash.Sum64()}) {
		return nil, err
	}
	rest, err := io.ReadAll(io.LimitReader(file, longestAppend))
	if err != nil || len(rest) == longestAppend || len(rest) > 0 && rest[0] != '\n' && rest[0] != '\r' {
		return nil, err
	}
	u.firstLine = int(*lines) + 1
	if u.pieces, u.tail, err = transcript.SplitLines(tip.Source.Format, rest); err != nil {
		return nil, err
	}
	records := rest[:len(rest)-len(u.tail)]
	_, _ = hash.Write(records)
	u.seen = Fingerprint{size + int64(len(records)), hash.Sum64()}
	u.hashPieces()
	return u, nil
}

// longestAppend leaves anything larger to [stream.Read], which guards against decompression bombs.
const longestAppend = 32 << 20

type lineCounter int

func (c *lineCounter) Write(data []byte) (int, error) {
	*c += lineCounter(bytes.Count(data, newline))
	return len(data), nil
}

// readWhole splits the whole file. Unless the user named the branch, it also picks the session, and gives no update if a proxy keeps that.
func (r *Repo) readWhole(ctx context.Context, session *Session, named bool, input Input) (*Session, *update, error) {
	data, err := input.read()
	if err != nil {
		return nil, nil, err
	}
	doc, err := transcript.Split(data)
	if errors.Is(err, transcript.ErrOverLimit) {
		return nil, nil, err
	} else if err != nil {
		return nil, nil, unsplitError{err}
	}
	records := data[:len(data)-len(doc.Tail)]
	u := &update{op: OpImport, pieces: doc.Pieces, tail: doc.Tail, firstLine: 1, seen: Fingerprint{int64(len(records)), xxh3.Hash(records)}}
	u.hashPieces()
	if !named {
		if session, err = r.sessionFor(doc, u, input.Path, session); err != nil {
			return nil, nil, err
		}
		// The requests say what the model was sent, which the host's file does not.
		if session.Source.Requests {
			return session, nil, nil
		}
	}
	if session.Head.IsZero() {
		if session, err = r.inherit(ctx, session, doc, u, input); err != nil {
			return nil, nil, err
		}
	} else if session.isOtherFileOfThread(doc, u) {
		if session, err = r.rebase(ctx, session, doc, u, input); err != nil {
			return nil, nil, err
		}
	} else if session.Source.Session == doc.Meta.Session {
		u.first = session.startOf(doc)
	}
	if doc.Meta.ParentBytes > 0 && u.first == 0 {
		u.missingParent = doc.Meta.Parent
	}
	u.source = session.Source
	if !session.Head.IsZero() && !u.source.describes(doc) {
		// Updating from the other session's file would replace this one's messages.
		u.source.Path, u.source.ImportedIn = "", ""
	}
	u.source.Format, u.source.Lines, u.source.Inherited = doc.Format, doc.Lines, u.first
	u.source.Session, u.source.Agent, u.source.Folder = doc.Meta.Session, doc.Meta.Agent, doc.Meta.Folder
	u.source.Model, u.source.Title, u.source.Requests, u.source.NoRecall = doc.Meta.Model, oneLine(doc.Meta.Title), false, false
	return session, u, nil
}
