package transcript

import (
	"bytes"
	"iter"
)

// recordsByLine yields the records of JSON Lines. A last line without its line feed may be half-written,
// so only the whole objects at its start count. The format may be empty while it is not known.
func recordsByLine(data []byte, format Format) iter.Seq[byteRange] {
	return func(yield func(byteRange) bool) {
		for start := skipGap(data, 0); start < len(data); {
			length := bytes.IndexByte(data[start:], '\n')
			if length < 0 {
				yieldWholeObjects(data, start, yield)
				return
			}
			line := trimmed(data, start, start+length)
			if !yieldLine(data[:line.End], line.Start, format, yield) {
				return
			}
			start = skipGap(data, line.End)
		}
	}
}

func yieldWholeObjects(data []byte, start int, yield func(byteRange) bool) {
	for length := objectLength(data[start:]); length > 0; length = objectLength(data[start:]) {
		if !yield(byteRange{start, start + length}) {
			return
		}
		start = skipGap(data, start+length)
	}
}

// yieldLine yields the records of the line from start to the end of data. Nearly every line is one record.
// But a host that crashes, or that writes from two processes, leaves a record glued to the one before it,
// to a fragment of one, or to a run of NULs.
func yieldLine(data []byte, start int, format Format, yield func(byteRange) bool) bool {
	if looksLikeOneObject(data[start:]) {
		return yield(byteRange{start, len(data)})
	}
	for start < len(data) {
		record := trimmed(data, start, start+firstRecordLength(data[start:], format))
		if !yield(record) {
			return false
		}
		start = skipGap(data, record.End)
	}
	return true
}

var objectOpening = []byte(`{"`)

// looksLikeOneObject clears most lines at a fraction of the cost of a scan: their braces balance,
// and every object in them opens where a value may stand.
func looksLikeOneObject(line []byte) bool {
	isEnclosed := line[0] == '{' && line[len(line)-1] == '}'
	if !isEnclosed || countByte(line, '{') != countByte(line, '}') {
		return false
	}
	for at := 1; ; at += len(objectOpening) {
		distance := bytes.Index(line[at:], objectOpening)
		if distance < 0 {
			return true
		}
		at += distance
		if !expectsValue(line[:at]) {
			return false
		}
	}
}

// expectsValue reports whether JSON that ends like this goes on with a value.
func expectsValue(before []byte) bool {
	end := trimmed(before, 0, len(before)).End
	return end > 0 && bytes.IndexByte([]byte(":,["), before[end-1]) >= 0
}

// firstRecordLength returns the length of the object, the fragment or the NULs that a line starts with.
// A line that is broken in any other way is one record.
func firstRecordLength(line []byte, format Format) int {
	if nuls := leadingNULs(line); nuls > 0 {
		return nuls
	}
	if line[0] != '{' {
		return len(line)
	}
	t := scan(line, outlineDepth)
	defer t.release()
	switch {
	case t.err == nil && mayStartRecord(line[t.pos:]):
		return t.pos
	case t.err == nil, t.limit() != nil:
		return len(line)
	}
	// A fragment that stops where a value is due has taken in the next record as that value.
	if last := t.lastWholeValue(); last.isObject() && format != "" {
		if formatOfRecord(last.raw()) == format {
			return last.span().Start
		}
	}
	if t.at(t.pos) == 0 {
		return t.pos
	}
	// A fragment that stops within a string has taken in the next record's opening brace and quote.
	for start := t.pos; start >= max(1, t.pos-len(objectOpening)); start-- {
		length := objectLength(line[start:])
		if length > 0 && mayStartRecord(line[start+length:]) {
			return start
		}
	}
	return len(line)
}

func leadingNULs(line []byte) int { return len(line) - len(bytes.TrimLeft(line, "\x00")) }

// mayStartRecord reports whether the rest of a line is empty, or starts as a record or a run of NULs does.
func mayStartRecord(rest []byte) bool {
	rest = rest[skipGap(rest, 0):]
	return len(rest) == 0 || rest[0] == '{' || rest[0] == 0
}

// objectLength returns the length of the JSON object that data starts with, or zero.
func objectLength(data []byte) int {
	if !bytes.HasPrefix(data, []byte("{")) {
		return 0
	}
	t := scan(data, 0)
	defer t.release()
	if t.err != nil {
		return 0
	}
	return t.pos
}

// lastWholeValue returns the value that ends just before the place where scanning failed, if one does.
func (t *tree) lastWholeValue() value {
	end := trimmed(t.data, 0, t.pos).End
	for i := range t.nodes {
		if int(t.nodes[i].end) == end {
			return value{t, uint32(i)}
		}
	}
	return value{}
}

func formatOfRecord(record []byte) Format {
	t := scan(record, probeDepth)
	defer t.release()
	return formatOf(t.only())
}

// indentedRecords yields records that span lines. A broken one ends where the next opens at the margin.
func indentedRecords(data []byte, _ Format) iter.Seq[byteRange] {
	return func(yield func(byteRange) bool) {
		for start := skipGap(data, 0); start < len(data); {
			length := objectLength(data[start:])
			if length == 0 {
				length = bytes.Index(data[start:], []byte("\n{"))
			}
			if length < 0 || !yield(trimmed(data, start, start+length)) {
				return
			}
			start = skipGap(data, start+length)
		}
	}
}
