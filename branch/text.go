package branch

import (
	"bufio"
	"io"
	"slices"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// fetch reads the objects that the session does not hold yet, all at once.
func (s *Session) fetch(ids []objects.ID) error {
	var missing []objects.ID
	for _, id := range ids {
		if _, held := s.data[id]; !held && !id.IsZero() {
			s.data[id] = nil
			missing = append(missing, id)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	data, err := s.repo.Snapshot().GetAll(missing)
	for i, id := range missing {
		if err != nil {
			delete(s.data, id)
		} else {
			s.data[id] = data[i]
		}
	}
	return err
}

func (s *Session) gap(id objects.ID) []byte {
	if id.IsZero() {
		return newline
	}
	return s.data[id]
}

var newline = []byte{'\n'}

// TextsOf returns the original texts of items.
func (s *Session) TextsOf(items []Item) ([]string, error) {
	ids := make([]objects.ID, len(items))
	for i := range items {
		ids[i] = s.Records[items[i].Record].ID
	}
	if err := s.fetch(ids); err != nil {
		return nil, err
	}
	texts := make([]string, len(items))
	parallel.For(len(items), func(i int) { texts[i] = items[i].Text(s.data[ids[i]]) })
	return texts, nil
}

// Texts returns the original texts of the live items at the given indexes.
func (s *Session) Texts(indexes ...int) ([]string, error) {
	items := make([]Item, len(indexes))
	for i, index := range indexes {
		items[i] = s.Items()[index]
	}
	return s.TextsOf(items)
}

// AllTexts returns the original text of every live item.
func (s *Session) AllTexts() ([]string, error) { return s.TextsOf(s.Items()) }

// pieces returns a slice parallel to the records, in which those at the given indexes are filled in.
func (s *Session) pieces(indexes []int) ([]transcript.Piece, error) {
	ids := []objects.ID{s.Tail}
	for _, index := range indexes {
		ids = append(ids, s.Records[index].Gap, s.Records[index].ID)
	}
	if err := s.fetch(ids); err != nil {
		return nil, err
	}
	pieces := make([]transcript.Piece, len(s.Records))
	for _, index := range indexes {
		record := s.Records[index]
		pieces[index] = transcript.Piece{Gap: s.gap(record.Gap), Record: s.data[record.ID]}
	}
	return pieces, nil
}

// Write writes the live context with the given edits, which are keyed by item.
func (s *Session) Write(w io.Writer, output transcript.Output, edits map[int]transcript.Edit) error {
	context := s.Context()
	needed := slices.Clone(context.Records)
	for _, item := range context.Items {
		needed = append(needed, item.Record)
	}
	// A JSON document's structure lies in the gaps, those before dead records included.
	for index := 0; !s.Source.Lines && index < len(s.Records); index++ {
		needed = append(needed, index)
	}
	pieces, err := s.pieces(needed)
	if err != nil {
		return err
	}
	if inherited := s.Source.Inherited; !s.Source.Lines && 0 < inherited && inherited < len(pieces) {
		// The inherited records were in earlier documents, and join this one.
		opening := pieces[inherited].Gap
		for index := range inherited + 1 {
			pieces[index].Gap = []byte(",")
		}
		pieces[0].Gap = opening
	}
	return transcript.Write(w, output, transcript.View{
		Format: s.Source.Format, Lines: s.Source.Lines, Entries: s.Entries,
		Pieces: pieces, Tail: s.gap(s.Tail), Context: context, Edits: edits,
	})
}

// ownPieces returns the pieces of the session's file, without those inherited from its parent.
func (s *Session) ownPieces() ([]transcript.Piece, error) {
	var own []int
	for index := s.Source.Inherited; index < len(s.Records); index++ {
		own = append(own, index)
	}
	pieces, err := s.pieces(own)
	if err != nil {
		return nil, err
	}
	return pieces[s.Source.Inherited:], nil
}

// Export writes the imported bytes.
func (s *Session) Export(w io.Writer) error {
	pieces, err := s.ownPieces()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 1<<16)
	for _, piece := range pieces {
		_, _ = out.Write(piece.Gap)
		_, _ = out.Write(piece.Record)
	}
	_, _ = out.Write(s.gap(s.Tail))
	return out.Flush()
}
