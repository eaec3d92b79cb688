package replay

import (
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
)

// A growingFile is a transcript that can be shown as it was at any earlier time.
type growingFile struct {
	transcript.Document
	// data holds the pieces, and ends the offset after each.
	data []byte
	ends []int
}

func newGrowingFile(document transcript.Document) *growingFile {
	g := &growingFile{Document: document}
	size := 0
	for _, piece := range document.Pieces {
		size += len(piece.Gap) + len(piece.Record)
		g.ends = append(g.ends, size)
	}
	g.data = make([]byte, 0, size)
	for _, piece := range document.Pieces {
		g.data = append(g.data, piece.Gap...)
		g.data = append(g.data, piece.Record...)
	}
	return g
}

// grow returns what brings the transcript from its first so many records to so many.
func (g *growingFile) grow(from, to int) *branch.Input {
	data := g.data[:g.ends[to-1]]
	switch {
	case !g.Lines:
		return &branch.Input{Data: slices.Concat(data, g.Closing(to))}
	case from == 0:
		return &branch.Input{Data: data}
	}
	return &branch.Input{Data: data[g.ends[from-1]:], Appended: true}
}
