package branch

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// An Input is a transcript to import.
type Input struct {
	// Path is the file, made absolute. It is read unless Data is set.
	Path string
	Data []byte
	// ImportedIn is the working directory, where the user named this file.
	ImportedIn string
	// Historic marks one of many old sessions, which should not count as the latest.
	Historic bool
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
}

// Import opens a branch and stages what is new in a transcript. With no name, the transcript gives one.
// Prepare is called on the session ahead of the messages.
func (r *Repo) Import(name string, input Input, prepare func(*Session) error) (*Session, Imported, error) {
	open := func() (*Session, error) {
		if err := r.healFrom(input); err != nil {
			return nil, err
		}
		return r.openFor(name, input.Path)
	}
	session, err := open()
	if errors.Is(err, objects.ErrCorrupt) {
		// That read has marked the store as damaged, so this time the file heals it.
		session, err = open()
	}
	if err != nil {
		return nil, Imported{}, err
	}
	update, err := session.readAppended(input)
	if err == nil && update == nil {
		session, update, err = r.readWhole(session, name != "", input)
	}
	if err == nil {
		err = prepare(session)
	}
	if err != nil {
		return nil, Imported{}, err
	}
	imported, err := session.stageUpdate(update, input)
	return session, imported, err
}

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
	firstLine int
}

func (u *update) hashPieces() {
	u.ids = make([]objects.ID, len(u.pieces))
	inParallel(len(u.ids), func(i int) { u.ids[i] = objects.Sum(objects.Message, u.pieces[i].Record) })
}

// shared counts the pieces that the session already has in the same places.
func (u *update) shared(s *Session) int {
	count := 0
	for count < len(u.ids) && u.first+count < len(s.Records) && s.Records[u.first+count].ID == u.ids[count] {
		count++
	}
	return count
}

func (in Input) open() (io.ReadCloser, error) {
	if in.Data != nil {
		return io.NopCloser(bytes.NewReader(in.Data)), nil
	}
	return OpenInput(in.Path, nil)
}

// readAppended returns what was appended to the file since the last import, or nil if the file changed in any other way.
// Every old byte is checked, but none is parsed or held.
func (s *Session) readAppended(input Input) (*update, error) {
	if !s.Source.Lines {
		return nil, nil
	}
	file, err := input.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash, lines := xxh3.New(), new(lineCounter)
	size, err := io.CopyBuffer(io.MultiWriter(hash, lines), io.LimitReader(file, s.Seen.Size), make([]byte, 128<<10))
	if err != nil || s.Seen != (Fingerprint{size, hash.Sum64()}) {
		return nil, err
	}
	rest, err := io.ReadAll(io.LimitReader(file, longestAppend))
	if err != nil || len(rest) == longestAppend || len(rest) > 0 && rest[0] != '\n' && rest[0] != '\r' {
		return nil, err
	}
	u := &update{op: OpImport, source: s.Source, first: len(s.Records), firstLine: int(*lines) + 1}
	if u.pieces, u.tail, err = transcript.SplitLines(rest); err != nil {
		return nil, err
	}
	records := rest[:len(rest)-len(u.tail)]
	_, _ = hash.Write(records)
	u.seen = Fingerprint{size + int64(len(records)), hash.Sum64()}
	u.hashPieces()
	return u, nil
}

// longestAppend leaves anything larger to ReadInput, which guards against decompression bombs.
const longestAppend = 32 << 20

type lineCounter int

func (c *lineCounter) Write(data []byte) (int, error) {
	*c += lineCounter(bytes.Count(data, newline))
	return len(data), nil
}

// readWhole splits the whole file. Unless the user named the branch, it also picks the session.
func (r *Repo) readWhole(session *Session, named bool, input Input) (*Session, *update, error) {
	data := input.Data
	if data == nil {
		var err error
		if data, err = ReadInput(input.Path, nil); err != nil {
			return nil, nil, err
		}
	}
	doc, err := transcript.Split(data)
	if err != nil {
		return nil, nil, unsplitError{err}
	}
	records := data[:len(data)-len(doc.Tail)]
	u := &update{op: OpImport, pieces: doc.Pieces, tail: doc.Tail, firstLine: 1, seen: Fingerprint{int64(len(records)), xxh3.Hash(records)}}
	u.hashPieces()
	if !named {
		if session, err = r.sessionFor(doc, u, input.Path, session); err != nil {
			return nil, nil, err
		}
	}
	if session.Head.IsZero() {
		if session, err = r.inherit(session, doc, u, input); err != nil {
			return nil, nil, err
		}
	} else if session.Source.Session == doc.Meta.Session {
		u.first = session.startOf(doc)
	}
	u.source = session.Source
	u.source.Format, u.source.Lines, u.source.Borrowed = doc.Format, doc.Lines, u.first
	u.source.Session, u.source.Agent, u.source.Folder = doc.Meta.Session, doc.Meta.Agent, doc.Meta.Folder
	return session, u, nil
}

func (s *Session) stageUpdate(u *update, input Input) (Imported, error) {
	shared := 0
	if u.source.Format == s.Source.Format {
		shared = u.shared(s)
	}
	messages := s.stageBytes(u, shared)
	imported := Imported{Op: u.op, Added: len(messages.Append), Unfinished: u.source.Lines && len(bytes.TrimSpace(u.tail)) > 0}
	if u.op == OpImport && messages.Keep < len(s.Records) {
		imported.Op = OpRewrite
	}
	unchanged := len(messages.Append) == 0 && messages.Keep == len(s.Records) && len(messages.Gaps) == 0 && messages.Tail == s.Tail
	if unchanged && u.op != OpFork {
		return imported, nil
	}

	added := make([]outline, len(messages.Append))
	inParallel(len(added), func(i int) { added[i] = outlineOf(u.source.Format, u.pieces[shared+i].Record) })
	s.stageSource(u.source, input)
	s.stage(&Commit{Messages: messages}, added).Messages = messages
	if u.first == 0 && len(s.Items()) == 0 {
		return imported, transcript.ErrNoConversation
	}
	s.stageLinks(messages.Keep)
	s.stageOrigin(messages.Keep)
	imported.BrokenLines = brokenLines(u, shared, added)
	return imported, nil
}

// stageBytes stores the records and gaps that are new, and returns the change that they make.
func (s *Session) stageBytes(u *update, shared int) *Messages {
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
	messages := &Messages{Keep: u.first + shared, Append: u.ids[shared:], Gaps: map[int]objects.ID{}, Tail: putGap(u.tail, s.Tail), Seen: u.seen}
	for i, piece := range u.pieces {
		var old objects.ID
		if i < shared {
			old = s.Records[u.first+i].Gap
		} else {
			batch.PutSummed(u.ids[i], objects.Message, piece.Record)
			s.uncached.bytes += len(piece.Record)
		}
		if gap := putGap(piece.Gap, old); gap != old {
			messages.Gaps[u.first+i] = gap
		}
		s.data[u.ids[i]] = piece.Record
	}
	return messages
}

func (s *Session) stageSource(source Source, input Input) {
	if input.Path != "" && (input.Path != source.Path || s.staged.ref == nil) {
		source.Path = input.Path
		s.staged.batch.SetRef(sourceRef(input.Path), []byte(s.Name))
	}
	if input.ImportedIn != "" {
		source.ImportedIn = input.ImportedIn
	}
	s.staged.historic = input.Historic
	s.SetSource(source)
}

// stageLinks lets each new result be found by the hash of its text.
func (s *Session) stageLinks(first int) {
	for index := first; index < len(s.Records); index++ {
		for i, block := range s.Entries[index].Blocks {
			if block.Kind == transcript.Result {
				s.staged.batch.Link(s.Records[index].Measures[i].ID, s.Records[index].ID)
			}
		}
	}
}

func brokenLines(u *update, shared int, added []outline) []int {
	if !slices.ContainsFunc(added, func(o outline) bool { return o.entry.Broken }) {
		return nil
	}
	var broken []int
	line := u.firstLine
	for i, piece := range u.pieces {
		line += bytes.Count(piece.Gap, newline)
		if i >= shared && added[i-shared].entry.Broken {
			broken = append(broken, line)
		}
		line += bytes.Count(piece.Record, newline)
	}
	return broken
}
