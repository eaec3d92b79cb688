// Package transcript translates between agent transcripts and neutral blocks.
//
// Reading has three steps, so that a growing file costs only its new tail:
//
//  1. [Split] cuts the bytes into records, such as the lines of a session file.
//  2. [Parse] outlines one record as an [Entry], without looking at any other.
//  3. [Resolve] follows the links between the entries, and returns the [Context] that the model sees.
//
// Outlines hold positions, not text; [Block.Text] decodes text on demand.
// [Write] then writes a context, with edits, in its own format or as a request for a provider.
//
// Each format has an entry in the table in formats.go and a file of its own. One format, [Chat], is a list of messages
// for some provider's API. Each API has an entry in the table in apis.go and a file named api_*.go.
package transcript

// A Piece is one record and the bytes that precede it.
type Piece struct {
	Gap    []byte
	Record []byte
}

// A Document is a transcript cut into records.
// Its pieces, followed by its tail, are the input byte for byte.
type Document struct {
	Format Format
	// Lines is set for JSON Lines, where [SplitLines] can cut what is appended later.
	Lines  bool
	Pieces []Piece
	// Tail follows the last record. It includes a half-written last line.
	Tail []byte
	Meta Meta
}

// HasBegun reports whether a document holds more than a host's preamble.
func (doc Document) HasBegun() bool {
	if doc.Meta.ParentBytes > 0 {
		return true
	}
	for _, piece := range doc.Pieces {
		for _, block := range Parse(doc.Format, piece.Record).Blocks {
			if block.Role != System {
				return true
			}
		}
	}
	return false
}

// Closing returns what must follow a document's first pieces to make them valid JSON without the others.
func (doc Document) Closing(pieces int) []byte {
	var closing []byte
	for _, piece := range doc.Pieces[pieces:] {
		if isMember(piece.Record) {
			// The gaps around a member hold commas, so something must take its place.
			closing = append(closing, fill(`%"":null`, piece.Gap)...)
		} else if !isComma(piece.Gap) {
			closing = append(closing, piece.Gap...)
		}
	}
	return append(closing, doc.Tail...)
}

// Meta is what a transcript says about its session. Any field may be empty.
type Meta struct {
	// Session is the host's id for the session, and Agent that of a subagent within it.
	Session, Agent string
	// Folder is the session's working directory.
	Folder string
	// Parent is the id of the session that this one was forked or resumed from.
	Parent string
	// ParentBytes is how much of the parent's file a fork relies on without copying it.
	ParentBytes int64
	// Model is the one that a request body asks for.
	Model string
	// Title is the session's name, where a document gives one outside its records.
	Title string
}
