package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"unicode/utf8"

	"github.com/jevctx/jevctx/objects/hint"
)

const (
	// probeRecords is how many records may precede the first that gives a format away.
	probeRecords = 1000
	// probeDepth reaches the fields of a message in a list in a wrapper.
	probeDepth = 4

	unknownFormat = "the JSON holds no messages of a known format"
	formatsHint   = "jevctx reads Pi, Claude Code and Codex sessions, OpenCode exports, and OpenAI or Anthropic message lists; for a log, use 'jevctx prune'"
)

var (
	// ErrNoConversation reports a transcript that holds no message, or none yet.
	ErrNoConversation = hint.With(errors.New("it holds no conversation"), "import it again once the session has a message")

	byteOrderMark = []byte("\ufeff")
	newline       = []byte("\n")
)

// Split tells a transcript's format by its content and cuts it into records, without copying.
func Split(data []byte) (Document, error) {
	doc, err := split(data)
	if err == nil && isLookalike(doc) {
		return Document{}, notTranscript(unknownFormat)
	}
	if err == nil {
		err = checkBlocks(doc, data)
	}
	return doc, err
}

func split(data []byte) (Document, error) {
	start := skipGap(data, 0)
	switch {
	case start == len(data):
		return Document{}, fmt.Errorf("the file is empty: %w", ErrNoConversation)
	case uint64(len(data)) > math.MaxUint32:
		return Document{}, overLimit("the transcript is larger than the limit of %d GiB", 4)
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return Document{}, hint.With(errors.New("the text is UTF-16, but a transcript is UTF-8"), "save the file as UTF-8")
	}
	t := scan(data[start:], probeDepth)
	defer t.release()
	first := t.root()
	if formatOf(first) == "" {
		if lists := messageLists(first); len(lists) > 0 {
			return splitDocument(data, start, first, lists)
		}
	}
	if err := t.limit(); err != nil {
		return Document{}, err
	}

	doc := Document{Lines: !opensIndented(data[start:]) && !bytes.Contains(first.raw(), newline)}
	find := recordsByLine
	if !doc.Lines {
		find = indentedRecords
	}
	// A damaged JSON document must not pass for a stream of the messages in it.
	if t.err == nil || doc.Lines {
		doc.Format, doc.Meta = probe(data, find(data, ""))
	}
	if doc.Format == "" {
		return Document{}, refusal(data, start, t)
	}
	var err error
	doc.Pieces, doc.Tail, err = cut(data, find(data, doc.Format))
	return doc, err
}

// SplitLines cuts the bytes that follow the last record of a JSON Lines document. See [CheckTotals].
func SplitLines(format Format, data []byte) (pieces []Piece, tail []byte, err error) {
	if pieces, tail, err = cut(data, recordsByLine(data, format)); err != nil {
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

// cut makes pieces of the records, and returns what follows the last.
func cut(data []byte, records iter.Seq[byteRange]) (pieces []Piece, tail []byte, err error) {
	end := 0
	for span := range records {
		if err := checkRecord(span.in(data)); err != nil {
			return nil, nil, err
		}
		if len(pieces) == maxRecords {
			return nil, nil, errTooManyRecords
		}
		pieces = append(pieces, Piece{Gap: data[end:span.Start], Record: span.in(data)})
		end = span.End
	}
	if err := checkRecord(data[skipGap(data, end):]); err != nil {
		return nil, nil, err
	}
	return pieces, data[end:], nil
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

// refusal explains why data, whose first value was scanned into t, is no transcript.
func refusal(data []byte, start int, t *tree) error {
	head := data[:min(len(data), 4096)]
	line := 1 + bytes.Count(data[:start+t.pos], newline)
	cause := unknownFormat
	switch {
	case formatOf(t.root()) != "":
		return hint.With(errors.New("the records are not separated by line feeds"), "save the file with one record a line, ended by LF or CRLF")
	case t.err == nil && (t.root().isObject() || t.root().isArray()):
	case data[start] != '{' && data[start] != '[':
		cause = "it is text, not JSON"
		if bytes.IndexByte(head, 0) >= 0 || len(data) == len(head) && !utf8.Valid(head) {
			cause = "it is binary data, not JSON"
		}
	case errors.Is(t.err, errTruncated):
		return hint.With(fmt.Errorf("the JSON is cut short at line %d", line), "import it again once it is written in full")
	default:
		cause = fmt.Sprintf("invalid JSON at line %d", line)
	}
	return notTranscript(cause)
}

func notTranscript(cause string) error {
	return hint.With(fmt.Errorf("not a transcript: %s", cause), formatsHint)
}

// skipGap passes white space and byte-order marks.
func skipGap(data []byte, i int) int {
	for i = skipSpace(data, i); bytes.HasPrefix(data[i:], byteOrderMark); {
		i = skipSpace(data, i+len(byteOrderMark))
	}
	return i
}

func trimmed(data []byte, start, end int) byteRange {
	for end > start && isSpace(data[end-1]) {
		end--
	}
	return byteRange{start, end}
}
