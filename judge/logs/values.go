package logs

import (
	"github.com/zeebo/xxh3"
)

// Rows that are alike in their words may differ in a value that matters: a 500 among 200s, or the file with the least
// coverage. Such rows are found by reading each line as cells, and comparing the cells of each column.

const (
	// leastRows is how many rows make a column worth comparing.
	leastRows = 16
	// These bound the work and the memory, whatever the log holds.
	maxCells   = 32
	maxColumns = 2048
)

// scoreOddValues raises the lines that stand out by a value alone.
func scoreOddValues(window []piece) {
	t := table{labelled: map[uint64]*column{}}
	for i := range window {
		if p := &window[i]; !p.noise && !p.has(blank|overflow) {
			t.addRow(withoutTimestamp(p.Text), i)
		}
	}
	for _, c := range append(t.columns, &t.first) {
		c.findOdd(func(row int, score float32) { window[row].raise(score) })
	}
}

// A table holds the columns of a window.
// Cells share a column if they follow the same label, or the same sequence of words and numbers.
type table struct {
	first    column
	columns  []*column
	labelled map[uint64]*column
}

var endsCell = func() (ends [256]bool) {
	for _, c := range []byte(" \t\r\n,;|\"'=()[]{}") {
		ends[c] = true
	}
	return ends
}()

func (t *table) addRow(text []byte, row int) {
	c := &t.first
	cells := 0
	for start := 0; start < len(text) && cells < maxCells && c != nil; {
		cell, hash := firstCell(text[start:])
		rest := text[start+len(cell):]
		start += len(cell) + 1
		if len(cell) == 0 {
			continue
		}
		cells++
		number, isNumber := quantity(cell)
		times := c.add(hash, number, isNumber, row)
		switch {
		case times > 2 && startsWithAny(rest, "=", ":", `"=`, `":`):
			// A label recurs. A name before a colon does not.
			c = t.labelledColumn(hash)
		case isNumber:
			c = t.columnAt(&c.afterNumber)
		default:
			c = t.columnAt(&c.afterWord)
		}
	}
}

// firstCell returns the cell that starts text, and its hash. A colon ends it, unless it follows a digit, as in 12:30.
func firstCell(text []byte) (cell []byte, hash uint64) {
	for i, c := range text {
		if endsCell[c] || c == ':' && !isDigit(byteAt(text, i-1)) {
			return text[:i], hash
		}
		hash = hash*131 + uint64(c)
	}
	return text, hash
}

// columnAt returns the column that a link leads to, and makes it if need be. It returns nil once the table is full.
func (t *table) columnAt(link **column) *column {
	if *link == nil && len(t.columns) < maxColumns {
		*link = new(column)
		t.columns = append(t.columns, *link)
	}
	return *link
}

func (t *table) labelledColumn(label uint64) *column {
	c := t.labelled[label]
	if c == nil && len(t.columns) < maxColumns {
		t.labelled[label] = t.columnAt(&c)
	}
	return c
}

// scoreOddNoise keeps the lines that read as passes or progress, but end in a figure unlike those of the others,
// such as "✓ GET /pay 500".
func scoreOddNoise(window []piece) {
	var figures column
	lines := 0
	for i := range window {
		p := &window[i]
		if !p.noise || !p.has(passingTest|progress) || p.has(testStart) {
			continue
		}
		lines++
		if figure := closingFigure(p.Text); figure != nil {
			number, isNumber := quantity(figure)
			figures.add(xxh3.Hash(figure), number, isNumber, i)
		}
	}
	if 2*figures.rows <= lines {
		return
	}
	figures.findOdd(func(row int, score float32) {
		if score >= sureScore {
			window[row].raise(score)
		}
	})
}

// closingFigure returns the figure that ends a line, or stands before its last word, as in "0/3" and "12 rows".
func closingFigure(line []byte) []byte {
	line = trimEnd(line)
	field := lastField(line)
	if !isDigit(byteAt(field, 0)) {
		field = lastField(line[:len(line)-len(field)])
	}
	if !isDigit(byteAt(field, 0)) || !madeOf(field, digits+"./") {
		return nil
	}
	return field
}

// scoreSlowTests keeps the few passing tests that took far longer than the rest.
func scoreSlowTests(window []piece) {
	var slowest extremes
	var total, tests float64
	for i := range window {
		if p := &window[i]; p.has(passingTest) && !p.has(testStart) {
			took, _ := seconds(lastField(p.Text))
			slowest.add(took, i)
			total += took
			tests++
		}
	}
	for _, test := range slowest[:min(len(slowest), 3)] {
		if test.number >= 0.25 && test.number*tests >= 10*total {
			window[test.row].raise(sureScore)
		}
	}
}
