package branch

import (
	"io"
	"slices"

	"github.com/jevctx/jevctx/branch/transcript"
)

// peekSession reads as little of a file as tells its session, and whether that has begun.
func peekSession(path string, format transcript.Format) (transcript.Meta, bool) {
	const firstRead, lastRead = 64 << 10, 64 << 20
	in, err := OpenInput(path, nil)
	if err != nil {
		return transcript.Meta{}, false
	}
	defer in.Close()
	var head []byte
	for size := firstRead; size <= lastRead; size *= 4 {
		more, err := io.ReadAll(io.LimitReader(in, int64(size-len(head))))
		head = append(head, more...)
		doc, splitErr := transcript.Split(head)
		if splitErr == nil && doc.Format == format && hasBegun(doc) {
			return doc.Meta, true
		}
		if err != nil || len(head) < size {
			break
		}
	}
	return transcript.Meta{}, false
}

func hasBegun(doc transcript.Document) bool {
	return doc.Meta.ParentBytes > 0 || slices.ContainsFunc(doc.Pieces, func(piece transcript.Piece) bool {
		return slices.ContainsFunc(transcript.Parse(doc.Format, piece.Record).Blocks, func(b transcript.Block) bool { return b.Role != transcript.System })
	})
}
