package branch

import (
	"bufio"
	"io"
	"slices"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// TextsOf returns the original texts of items.
func (s *Session) TextsOf(items []Item) ([]string, error) {
	return s.textsOf(len(items), func(i int) *Item { return &items[i] })
}

func (s *Session) textsOf(count int, itemAt func(int) *Item) ([]string, error) {
	// A text that occurs several times, as a file does that is read again, is decoded once.
	sources := firstCopies(count, itemAt)
	ids := make([]objects.ID, count)
	for i, source := range sources {
		ids[i] = s.Records[itemAt(source).Record].ID
	}
	records, err := s.texts.read(s.repo, ids)
	if err != nil {
		return nil, err
	}
	texts := make([]string, count)
	parallel.For(count, func(i int) {
		if sources[i] == i {
			texts[i] = itemAt(i).Text(records[i])
		}
	})
	for i, source := range sources {
		texts[i] = texts[source]
	}
	return texts, nil
}

// firstCopies returns, for each item, the first one that has the same text. Short texts are not worth looking up.
func firstCopies(count int, itemAt func(int) *Item) []int {
	const leastTokens = 100
	sources := indexRange(0, count)
	first := map[objects.ID]int{}
	for i := range count {
		item := itemAt(i)
		if item.ID.IsZero() || item.Tokens < leastTokens {
			continue
		}
		if earlier, repeats := first[item.ID]; repeats {
			sources[i] = earlier
		} else {
			first[item.ID] = i
		}
	}
	return sources
}

// Texts returns the original texts of the live items at the given indexes.
func (s *Session) Texts(indexes ...int) ([]string, error) {
	live := s.Items()
	return s.textsOf(len(indexes), func(i int) *Item { return &live[indexes[i]] })
}

// AllTexts returns the original text of every live item.
func (s *Session) AllTexts() ([]string, error) { return s.TextsOf(s.Items()) }

// pieces returns a slice parallel to the records, in which those at the given indexes are filled in, and the tail.
func (s *Session) pieces(indexes []int) (pieces []transcript.Piece, tail []byte, err error) {
	ids := make([]objects.ID, 0, 2*len(indexes)+1)
	for _, index := range indexes {
		ids = append(ids, s.Records[index].Gap, s.Records[index].ID)
	}
	data, err := s.texts.read(s.repo, append(ids, s.Tail))
	if err != nil {
		return nil, nil, err
	}
	pieces = make([]transcript.Piece, len(s.Records))
	for i, index := range indexes {
		pieces[index] = transcript.Piece{Gap: data[2*i], Record: data[2*i+1]}
	}
	return pieces, data[len(ids)], nil
}

// ownPieces returns the pieces and the tail of the session's file, without what it inherits from its parent.
func (s *Session) ownPieces() (pieces []transcript.Piece, tail []byte, err error) {
	pieces, tail, err = s.pieces(indexRange(s.Source.Inherited, len(s.Records)))
	if err != nil {
		return nil, nil, err
	}
	return pieces[s.Source.Inherited:], tail, nil
}

func indexRange(first, end int) []int {
	indexes := make([]int, end-first)
	for i := range indexes {
		indexes[i] = first + i
	}
	return indexes
}

// Write writes the live context with the given edits, which are keyed by item.
func (s *Session) Write(w io.Writer, output transcript.Output, edits map[int]transcript.Edit) error {
	context := s.Context()
	var needed []int
	if s.Source.Lines {
		needed = slices.Clone(context.Records)
		for i := range context.Items {
			needed = append(needed, context.Items[i].Record)
		}
		slices.Sort(needed)
		needed = slices.Compact(needed)
	} else {
		// A JSON document's structure lies in the gaps, those before dead records included.
		needed = indexRange(0, len(s.Records))
	}
	pieces, tail, err := s.pieces(needed)
	if err != nil {
		return err
	}
	if !s.Source.Lines {
		joinDocuments(pieces, s.Source.Inherited)
	}
	return transcript.Write(w, output, transcript.View{
		Format: s.Source.Format, Lines: s.Source.Lines, Entries: s.Entries,
		Pieces: pieces, Tail: tail, Context: context, Edits: edits,
	})
}

// joinDocuments moves the inherited records, which were in earlier JSON documents, into the one that follows them.
func joinDocuments(pieces []transcript.Piece, inherited int) {
	if inherited == 0 || inherited >= len(pieces) {
		return
	}
	opening := pieces[inherited].Gap
	for index := range inherited + 1 {
		pieces[index].Gap = []byte(",")
	}
	pieces[0].Gap = opening
}

// Export writes the imported bytes.
func (s *Session) Export(w io.Writer) error {
	pieces, tail, err := s.ownPieces()
	if err != nil {
		return err
	}
	// The writer keeps its first error for Flush.
	out := bufio.NewWriterSize(w, 1<<16)
	for _, piece := range pieces {
		_, _ = out.Write(piece.Gap)
		_, _ = out.Write(piece.Record)
	}
	_, _ = out.Write(tail)
	return out.Flush()
}
