package logs

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"
)

// Rows that are alike in their words may differ in a value that matters: a 500 among 200s, or the file with the least coverage.
// Such rows are found by reading each line as cells, and comparing the cells of each column.

const (
	// leastRows is how many rows make a column worth comparing.
	leastRows = 16
	// These bound the work and the memory, whatever the log holds.
	maxCells, maxColumns, maxValues, maxExamples, maxSamples = 32, 2048, 48, 64, 128
	// extremes is how many of a column's lowest and highest numbers are kept in mind.
	extremes = 8
	// oddScore ranks a row that stands out above rare lines, but below errors and what is next to them.
	oddScore = 0.55
)

// A column holds the cells that follow the same label, or the same sequence of words and numbers.
type column struct {
	// next holds the columns that follow a word and a number.
	next [2]*column
	rows int
	// values counts the first distinct cells, and others the cells that found no room among them.
	values []value
	others int
	// words holds the first rows whose cell is not a number.
	words []int
	// samples holds the numbers whose count has none of the mask's bits, which spreads them evenly.
	samples       []float64
	numbers, mask int
	// lowest and highest start with the most extreme. Lowest holds its numbers negated.
	lowest, highest []reading
}

type value struct {
	hash  uint64
	count int
	rows  []int
}

type reading struct {
	number float64
	row    int
}

// A table holds the columns of a window.
type table struct {
	first    column
	columns  []*column
	labelled map[uint64]*column
}

// scoreValues raises the lines that stand out by a value alone.
func scoreValues(w []piece) {
	t := table{labelled: map[uint64]*column{}}
	for i := range w {
		if !w[i].noise && !w[i].has(blank|overflow) {
			text, _ := afterStamp(w[i].Text)
			t.read(text, i)
		}
	}
	raise := func(row int, score float32) { w[row].score = max(w[row].score, score) }
	for _, c := range append(t.columns, &t.first) {
		if c.rows >= leastRows {
			c.rareValues(raise)
			c.extremeNumbers(raise)
		}
	}
}

var endsCell = func() (ends [256]bool) {
	for _, c := range []byte(" \t\r\n,;|\"'=()[]{}") {
		ends[c] = true
	}
	return ends
}()

func (t *table) read(text []byte, row int) {
	c := &t.first
	for i, cells := 0, 0; i < len(text) && cells < maxCells && c != nil; i++ {
		start := i
		var hash uint64
		for ; i < len(text) && !endsCell[text[i]] && (text[i] != ':' || i > start && isDigit(text[i-1])); i++ {
			hash = hash*131 + uint64(text[i])
		}
		if i == start {
			continue
		}
		cell := text[start:i]
		number, isNumber := quantity(cell)
		times := c.add(hash, number, isNumber, row)
		cells++
		// A label recurs. A name before a colon does not.
		if rest := bytes.TrimPrefix(text[i:], []byte(`"`)); len(rest) > 0 && (rest[0] == '=' || rest[0] == ':') && times > 2 {
			if c = t.labelled[hash]; c == nil {
				if c = t.newColumn(); c != nil {
					t.labelled[hash] = c
				}
			}
			continue
		}
		next := &c.next[0]
		if isNumber {
			next = &c.next[1]
		}
		if *next == nil {
			*next = t.newColumn()
		}
		c = *next
	}
}

// newColumn returns nil once the table is full.
func (t *table) newColumn() *column {
	if len(t.columns) == maxColumns {
		return nil
	}
	t.columns = append(t.columns, new(column))
	return t.columns[len(t.columns)-1]
}

// add returns how often the column has held this cell, or 0 if that is not known.
func (c *column) add(hash uint64, number float64, isNumber bool, row int) (times int) {
	if c.rows++; !c.varied() {
		times = c.count(hash, row)
	} else {
		c.others++
	}
	if !isNumber {
		if len(c.words) < extremes {
			c.words = append(c.words, row)
		}
		return times
	}
	if c.numbers++; c.numbers&c.mask == 0 {
		if c.samples = append(c.samples, number); len(c.samples) == maxSamples {
			for i := range maxSamples / 2 {
				c.samples[i] = c.samples[2*i+1]
			}
			c.samples, c.mask = c.samples[:maxSamples/2], 2*c.mask+1
		}
	}
	c.lowest, c.highest = withReading(c.lowest, reading{-number, row}), withReading(c.highest, reading{number, row})
	return times
}

// varied reports whether the column holds so many values that a rare one says nothing.
func (c *column) varied() bool { return c.others > maxValues && c.others > c.rows/4 }

func (c *column) count(hash uint64, row int) int {
	for i := range c.values {
		if v := &c.values[i]; v.hash == hash {
			if v.count++; len(v.rows) < maxExamples {
				v.rows = append(v.rows, row)
			}
			return v.count
		}
	}
	if len(c.values) < maxValues {
		c.values = append(c.values, value{hash, 1, []int{row}})
	} else {
		c.others++
	}
	return 0
}

func withReading(best []reading, r reading) []reading {
	if len(best) == extremes {
		if r.number <= best[extremes-1].number {
			return best
		}
		best = best[:extremes-1]
	}
	i := len(best)
	for i > 0 && best[i-1].number < r.number {
		i--
	}
	return slices.Insert(best, i, r)
}

// rareValues finds the few cells that differ from a column's usual values. The first row with each weighs most.
func (c *column) rareValues(raise func(row int, score float32)) {
	// A word where there are nearly always numbers, such as NaN, is odd too.
	if len(c.words) == c.rows-c.numbers && len(c.words)*leastRows <= c.rows {
		for _, row := range c.words {
			raise(row, oddScore)
		}
	}
	if c.varied() {
		return
	}
	top := slices.MaxFunc(c.values, func(a, b value) int { return cmp.Compare(a.count, b.count) }).count
	rare, kinds := c.others, 0
	for _, v := range c.values {
		if v.count*4 <= top {
			rare, kinds = rare+v.count, kinds+1
		}
	}
	for _, v := range c.values {
		for n, row := range v.rows {
			if v.count*4 <= top && rare*3 <= c.rows {
				raise(row, floor+(oddScore-floor)/(1+float32(n)/8)/(1+float32(kinds-1)/8))
			}
		}
	}
}

// extremeNumbers finds a column's lowest and highest numbers, which weigh more if they lie far from the rest.
func (c *column) extremeNumbers(raise func(row int, score float32)) {
	if c.numbers < leastRows {
		return
	}
	slices.Sort(c.samples)
	low, high := c.samples[len(c.samples)/10], c.samples[len(c.samples)*9/10]
	side := func(readings []reading, usual float64) {
		for n, r := range readings {
			switch beyond := r.number - usual; {
			case beyond > 2*(high-low):
				raise(r.row, oddScore-0.02*float32(n))
			case beyond > 0:
				raise(r.row, faint+0.08-0.01*float32(n))
			}
		}
	}
	side(c.lowest, -low)
	side(c.highest, high)
}

// scoreOddNoise keeps the lines that read as passes or progress, but end in a figure unlike those of the others: "✓ GET /pay 500".
func scoreOddNoise(w []piece) {
	var c column
	lines := 0
	for i := range w {
		if !w[i].noise || !w[i].has(passing|progress) || w[i].has(starting) {
			continue
		}
		lines++
		text := bytes.TrimSpace(w[i].Text)
		cell := lastField(text)
		if !isDigit(cell[0]) && len(cell) < len(text) {
			cell = lastField(text[:len(text)-len(cell)])
		}
		if len(cell) > 0 && isDigit(cell[0]) && len(bytes.Trim(cell, "0123456789./")) == 0 {
			number, isNumber := quantity(cell)
			c.add(xxh3.Hash(cell), number, isNumber, i)
		}
	}
	if c.rows >= leastRows && 2*c.rows > lines {
		raise := func(row int, score float32) {
			if score >= firm {
				w[row].score = max(w[row].score, score)
			}
		}
		c.rareValues(raise)
		c.extremeNumbers(raise)
	}
}

// scoreSlowTests keeps the few passing tests that took far longer than the rest.
func scoreSlowTests(w []piece) {
	var slowest []reading
	var total float64
	tests := 0
	for i := range w {
		if w[i].has(passing) && !w[i].has(starting) {
			took, _ := seconds(lastField(w[i].Text))
			slowest, total, tests = withReading(slowest, reading{took, i}), total+took, tests+1
		}
	}
	for _, r := range slowest[:min(len(slowest), 3)] {
		if r.number >= 0.25 && r.number*float64(tests) >= 10*total {
			w[r.row].score = max(w[r.row].score, firm)
		}
	}
}

// seconds reads a duration such as "(12ms)".
func seconds(field []byte) (float64, bool) {
	for len(field) > 0 && endsCell[field[0]] {
		field = field[1:]
	}
	for len(field) > 0 && endsCell[field[len(field)-1]] {
		field = field[:len(field)-1]
	}
	if !bytes.HasSuffix(field, []byte("s")) {
		return 0, false
	}
	return quantity(field)
}

// quantity reads a number with an optional unit, so that 2s is more than 900ms.
func quantity(cell []byte) (number float64, ok bool) {
	sign, i := 1.0, 0
	if cell[0] == '-' {
		sign, i = -1, 1
	}
	if i == len(cell) || !isDigit(cell[i]) {
		return 0, false
	}
	for point := false; i < len(cell) && i < 30 && (isDigit(cell[i]) || cell[i] == '.' && !point); i++ {
		if cell[i] == '.' {
			point = true
		} else if number = 10*number + float64(cell[i]-'0'); point {
			sign /= 10
		}
	}
	switch number *= sign; string(cell[i:]) {
	case "", "%", "s", "B", "m", "x":
		return number, true
	case "ns":
		return number / 1e9, true
	case "us", "µs":
		return number / 1e6, true
	case "ms":
		return number / 1e3, true
	case "k", "K", "kB", "KB", "Ki", "KiB":
		return number * 1e3, true
	case "M", "MB", "Mi", "MiB":
		return number * 1e6, true
	case "G", "GB", "Gi", "GiB":
		return number * 1e9, true
	}
	return 0, false
}
