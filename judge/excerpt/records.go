package excerpt

import (
	"sort"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/outline"
)

// tieToRecords makes each piece of a JSON record depend on the piece that opens the record.
// Otherwise the start of the first record and the end of the last would read as a list of one.
func (d *draft) tieToRecords() {
	records := d.longRecords()
	if len(records) < 2 {
		return
	}
	for _, record := range records {
		head := sort.Search(len(d.lines), func(n int) bool { return int(d.lines[n].End) > record.Start })
		d.marks[head].parent = outline.NoParent
		for n := head + 1; n < len(d.lines) && int(d.lines[n].Start) < record.End; n++ {
			d.marks[n].parent = max(d.marks[n].parent, int32(head))
		}
	}
}

// longRecords returns the JSON objects of the lines that are split into pieces: a whole line, or each item of its array.
func (d *draft) longRecords() []judge.Span {
	var records []judge.Span
	for _, piece := range d.lines {
		start := int(piece.Start)
		if !piece.Piece || start > 0 && d.Text[start-1] != '\n' {
			continue
		}
		line, _, _ := strings.Cut(d.Text[start:], "\n")
		switch {
		case strings.HasPrefix(line, `{"`):
			records = append(records, judge.Span{Start: start, End: start + len(line)})
		case strings.HasPrefix(line, `[{"`):
			gjson.Parse(line).ForEach(func(_, item gjson.Result) bool {
				at := start + item.Index
				records = append(records, judge.Span{Start: at, End: at + len(item.Raw)})
				return true
			})
		}
	}
	return records
}
