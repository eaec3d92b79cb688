package logs

import (
	"cmp"
	"slices"
)

const (
	// These bound what a column remembers.
	maxValues       = 48
	maxRowsPerValue = 64
	maxSamples      = 128
	maxExtremes     = 8
	// oddScore ranks a row that stands out above rare lines, but below errors and what is next to them.
	oddScore = 0.55
)

// A column sums up the cells of many rows, in bounded memory.
type column struct {
	// afterWord and afterNumber are the columns of the next cell.
	afterWord, afterNumber *column
	// rows counts all cells, and numbers those that are numbers.
	rows, numbers int
	// values counts the first distinct cells, and uncounted the cells that found no room among them.
	values    []value
	uncounted int
	// wordRows holds the first rows whose cell is not a number.
	wordRows []int
	// samples holds evenly spaced numbers: those whose ordinal has none of skipMask's bits.
	samples  []float64
	skipMask int
	// lowest holds its numbers negated.
	lowest, highest extremes
}

// A value is a distinct cell, with the first rows that hold it.
type value struct {
	hash  uint64
	count int
	rows  []int
}

// add returns how often the column has held this cell, or 0 if that is not known.
func (c *column) add(hash uint64, number float64, isNumber bool, row int) int {
	c.rows++
	if isNumber {
		c.addNumber(number, row)
	} else if len(c.wordRows) < maxExtremes {
		c.wordRows = append(c.wordRows, row)
	}
	if c.varied() {
		c.uncounted++
		return 0
	}
	for i := range c.values {
		if v := &c.values[i]; v.hash == hash {
			v.count++
			if len(v.rows) < maxRowsPerValue {
				v.rows = append(v.rows, row)
			}
			return v.count
		}
	}
	if len(c.values) < maxValues {
		c.values = append(c.values, value{hash: hash, count: 1, rows: []int{row}})
	} else {
		c.uncounted++
	}
	return 0
}

func (c *column) addNumber(number float64, row int) {
	c.numbers++
	c.lowest.add(-number, row)
	c.highest.add(number, row)
	if c.numbers&c.skipMask != 0 {
		return
	}
	c.samples = append(c.samples, number)
	if len(c.samples) == maxSamples {
		// Keep every other sample, and take half as many from now on.
		for i := range maxSamples / 2 {
			c.samples[i] = c.samples[2*i+1]
		}
		c.samples = c.samples[:maxSamples/2]
		c.skipMask = 2*c.skipMask + 1
	}
}

// varied reports whether the column holds so many values that a rare one says nothing.
func (c *column) varied() bool { return c.uncounted > maxValues && c.uncounted > c.rows/4 }

// findOdd reports the rows that stand out in this column, each with a score.
func (c *column) findOdd(report func(row int, score float32)) {
	if c.rows < leastRows {
		return
	}
	// A word where there are nearly always numbers, such as NaN.
	if words := c.rows - c.numbers; words == len(c.wordRows) && words*leastRows <= c.rows {
		for _, row := range c.wordRows {
			report(row, oddScore)
		}
	}
	if !c.varied() {
		c.findRareValues(report)
	}
	if c.numbers >= leastRows {
		slices.Sort(c.samples)
		low := c.samples[len(c.samples)/10]
		high := c.samples[len(c.samples)*9/10]
		c.lowest.findBeyond(-low, high-low, report)
		c.highest.findBeyond(high, high-low, report)
	}
}

// findRareValues reports the few cells that differ from the usual values. The first row with each scores most.
func (c *column) findRareValues(report func(row int, score float32)) {
	commonest := slices.MaxFunc(c.values, func(a, b value) int { return cmp.Compare(a.count, b.count) })
	var rare []value
	rareRows := c.uncounted
	for _, v := range c.values {
		if v.count*4 <= commonest.count {
			rare = append(rare, v)
			rareRows += v.count
		}
	}
	if rareRows*3 > c.rows {
		return
	}
	rivals := float32(len(rare) - 1)
	for _, v := range rare {
		for earlier, row := range v.rows {
			report(row, leastScore+(oddScore-leastScore)/(1+float32(earlier)/8)/(1+rivals/8))
		}
	}
}

// extremes holds the highest numbers so far, the highest first.
type extremes []extreme

type extreme struct {
	number float64
	row    int
}

func (e *extremes) add(number float64, row int) {
	best := *e
	if len(best) == maxExtremes {
		if number <= best[maxExtremes-1].number {
			return
		}
		best = best[:maxExtremes-1]
	}
	i := len(best)
	for i > 0 && best[i-1].number < number {
		i--
	}
	*e = slices.Insert(best, i, extreme{number, row})
}

// findBeyond reports the numbers above the usual range, which ends at limit. They score more if they lie far from it.
func (e extremes) findBeyond(limit, width float64, report func(row int, score float32)) {
	for rank, found := range e {
		switch beyond := found.number - limit; {
		case beyond > 2*width:
			report(found.row, oddScore-0.02*float32(rank))
		case beyond > 0:
			report(found.row, uncommonScore+0.08-0.01*float32(rank))
		}
	}
}
