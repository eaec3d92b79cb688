package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"unicode/utf8"

	"github.com/jevctx/jevctx/objects/bom"
	"github.com/jevctx/jevctx/objects/hint"
)

const (
	// probeRecords is how many records may precede the first that gives a format away.
	probeRecords = 1000
	// probeDepth reaches the fields of a message in a list in a wrapper.
	probeDepth = 4

	unknownFormat = "the JSON holds no messages of a known format"
	formatsHint   = "jevctx reads Pi, Claude Code and Codex sessions, OpenCode exports, " +
		"and OpenAI, Anthropic, Gemini or Bedrock messages; for a log, use 'jevctx prune'"
)

// ErrNoConversation reports a transcript that holds no message, or none yet.
var ErrNoConversation = hint.With(errors.New("it holds no conversation"),
	"import it again once the session has a message")

var newline = []byte("\n")

// Split tells a transcript's format by its content and cuts it into records, without copying.
func Split(data []byte) (Document, error) {
	doc, err := split(data)
	if err != nil {
		return Document{}, err
	}
	if isLookalike(doc) {
		return Document{}, notTranscript(unknownFormat)
	}
	return doc, checkBlocks(doc, data)
}

func split(data []byte) (Document, error) {
	start := skipGap(data, 0)
	switch {
	case start == len(data):
		return Document{}, fmt.Errorf("the file is empty: %w", ErrNoConversation)
	case uint64(len(data)) > math.MaxUint32:
		return Document{}, overLimit("the transcript is larger than the limit of %d GiB", 4)
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		// Records are stored byte for byte, so they cannot be decoded first.
		return Document{}, hint.With(errors.New("the text is UTF-16, but a transcript is UTF-8"), "save the file as UTF-8")
	}
	first := scan(data[start:], probeDepth)
	defer first.release()
	if lists := messageLists(first.root()); len(lists) > 0 {
		return splitDocument(data, start, first.root(), lists)
	}
	if err := first.limit(); err != nil {
		return Document{}, err
	}

	isIndented := opensIndented(data[start:]) || bytes.Contains(first.root().raw(), newline)
	// A damaged JSON document must not pass for a stream of the messages in it.
	if isIndented && first.err != nil {
		return Document{}, refusal(data, start, first)
	}
	records := recordsByLine
	if isIndented {
		records = indentedRecords
	}
	format, meta := probe(data, records(data, ""))
	if format == "" {
		return Document{}, refusal(data, start, first)
	}
	pieces, tail, err := cutStream(data, records(data, format))
	return Document{Format: format, Lines: !isIndented, Pieces: pieces, Tail: tail, Meta: meta}, err
}

// SplitLines cuts the bytes that follow the last record of a JSON Lines document. See [CheckTotals].
func SplitLines(format Format, data []byte) (pieces []Piece, tail []byte, err error) {
	pieces, tail, err = cutStream(data, recordsByLine(data, format))
	if err != nil {
		return nil, nil, err
	}
	return pieces, tail, checkBlocks(Document{Format: format, Pieces: pieces}, data)
}

// opensIndented reports whether the first line opens a value that continues below it.
func opensIndented(data []byte) bool {
	line, _, _ := bytes.Cut(data, newline)
	line = bytes.TrimSpace(line)
	if len(line) == 0 || line[0] != '{' && line[0] != '[' {
		return false
	}
	last := line[len(line)-1]
	return len(line) == 1 || last == '[' || last == ','
}

// cutStream cuts a stream of records, whose tail may be the start of one more.
func cutStream(data []byte, records iter.Seq[byteRange]) (pieces []Piece, tail []byte, err error) {
	pieces, err = cut(data, records)
	if err != nil {
		return nil, nil, err
	}
	tail = tailAfter(data, pieces)
	return pieces, tail, checkRecord(tail[skipGap(tail, 0):])
}

// cut makes a piece of each record.
func cut(data []byte, records iter.Seq[byteRange]) ([]Piece, error) {
	var pieces []Piece
	end := 0
	for span := range records {
		if err := checkRecord(span.in(data)); err != nil {
			return nil, err
		}
		if len(pieces) == maxRecords {
			return nil, errTooManyRecords
		}
		pieces = append(pieces, Piece{Gap: data[end:span.Start], Record: span.in(data)})
		end = span.End
	}
	return pieces, nil
}

func tailAfter(data []byte, pieces []Piece) []byte {
	for _, piece := range pieces {
		data = data[len(piece.Gap)+len(piece.Record):]
	}
	return data
}

// probe reads records until the format and the session are known.
// The first record that shows a format decides, so the answer holds as the file grows.
func probe(data []byte, records iter.Seq[byteRange]) (format Format, meta Meta) {
	probed := 0
	for span := range records {
		t := scan(span.in(data), probeDepth)
		if format == "" {
			format = formatOf(t.only())
		}
		done := format != "" && readMeta(format, t.only(), &meta)
		t.release()
		probed++
		if done || probed == probeRecords {
			break
		}
	}
	return format, meta
}

// refusal explains why data, whose first value begins at start, is no transcript.
func refusal(data []byte, start int, first *tree) error {
	line := lineAt(data, start+first.pos)
	opensAsJSON := data[start] == '{' || data[start] == '['
	switch {
	case formatOf(first.root()) != "":
		return hint.With(errors.New("the records are not separated by line feeds"),
			"save the file with one record a line, ended by LF or CRLF")
	case !opensAsJSON && isBinary(data):
		return notTranscript("it is binary data, not JSON")
	case !opensAsJSON:
		return notTranscript("it is text, not JSON")
	case first.err == nil:
		return notTranscript(unknownFormat)
	case errors.Is(first.err, errTruncated):
		return hint.With(fmt.Errorf("the JSON is cut short at line %d", line), "import it again once it is written in full")
	}
	return notTranscript(fmt.Sprintf("invalid JSON at line %d", line))
}

func isBinary(data []byte) bool {
	const examined = 4096
	if len(data) > examined {
		// The head may end within a character, so only NULs count.
		return bytes.IndexByte(data[:examined], 0) >= 0
	}
	return bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data)
}

func notTranscript(cause string) error {
	return hint.With(fmt.Errorf("not a transcript: %s", cause), formatsHint)
}

// skipGap passes white space and byte order marks.
func skipGap(data []byte, i int) int {
	i = skipSpace(data, i)
	for bytes.HasPrefix(data[i:], []byte(bom.Mark)) {
		i = skipSpace(data, i+len(bom.Mark))
	}
	return i
}

// trimmed returns a range without the white space at its end.
func trimmed(data []byte, start, end int) byteRange {
	for end > start && isSpace(data[end-1]) {
		end--
	}
	return byteRange{start, end}
}
