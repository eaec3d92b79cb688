package logs

const (
	// fewVariants is how many errors that differ only in numbers are still taken for separate ones.
	fewVariants = 10
	// mostPerShape is how many errors of one shape are told apart. It keeps a flood from filling the memory of errors.
	mostPerShape = 1000
	// headingLines is how far an error may stand below the line that names its test.
	headingLines = 4
	// blockEnd is the share of an error's weight that passes a line which surely ends its block.
	blockEnd = 0.12
)

// boundedCounts counts hashes, and forgets them all when it is full.
type boundedCounts map[uint64]int32

// add counts a hash, and returns how often it was counted before.
func (c boundedCounts) add(hash uint64) int32 {
	if len(c) >= 1<<17 {
		clear(c)
	}
	c[hash]++
	return c[hash] - 1
}

// severity is how surely a line's words report a failure.
func (t *traits) severity() float32 {
	switch {
	case t.has(overflow) && !t.has(errorLine):
		return 0
	case t.has(scriptLine) && t.has(errorWord|complaint):
		return 0.25
	case t.has(failedExit), t.has(totals) && t.has(errorLine|saysFailed):
		return 1.1
	case t.has(errorLine) && !t.hasAll(warning|logLevel):
		return 1
	case t.has(warning):
		return 0.3
	case t.has(saysFailed), t.has(errorWord) && t.has(complaint|hasLocation):
		return 0.85
	case t.has(errorWord), t.hasAll(complaint | hasLocation):
		return 0.6
	case t.has(complaint):
		return 0.45
	}
	return 0
}

// weigh sets a piece's weight as an error. The first of each shape weighs most, and a repeat nothing.
func (s *Selector) weigh(p *piece) {
	severity := p.severity()
	if severity == 0 {
		return
	}
	shape := ^p.shape // inverted, to keep it apart from the wordings
	if s.seenErrors[shape] < mostPerShape {
		s.noteRepeat(p, severity)
	}
	if !p.repeat {
		alike := float32(s.seenErrors.add(shape))
		p.weight = severity * (0.3 + 0.7/(1+alike/6))
	}
}

// noteRepeat counts an error's wording, and marks the error if that was seen before.
func (s *Selector) noteRepeat(p *piece, severity float32) {
	sameWording := s.seenErrors.add(p.wording)
	if sameWording > fewVariants && !p.has(totals) {
		p.repeat = true
		p.variantWeight = severity
		return
	}
	sameNumbers := s.seenErrors.add(mix(p.wording, p.numbers+1))
	p.repeat = sameNumbers > 0
	// Totals with other numbers are news.
	if !p.repeat && sameWording > 0 && !p.has(totals) {
		p.repeat = true
		p.variantWeight = severity * 0.7
	}
}

// restoreVariant gives its weight back to an error that was taken for a repeat, if few differ as it does.
func (s *Selector) restoreVariant(p *piece) {
	if p.variantWeight > 0 && s.seenErrors[p.wording] <= fewVariants {
		p.weight = p.variantWeight
		p.repeat = false
	}
}

// spreadDown passes each error's weight to the lines below it.
func (s *Selector) spreadDown() {
	carried := s.inherited
	var blockStart, lastError int
	for i := range s.window {
		if i == len(s.window)-overlap {
			s.inherited = carried
		}
		p := &s.window[i]
		if p.weight >= sureScore {
			lastError = i
			if carried < leastScore {
				blockStart = i
			}
		} else if p.repeat && p.has(errorLine) {
			// The same error over again ends the block, unless it stands under a new heading.
			if i-lastError > headingLines || p.wording == s.window[blockStart].wording {
				carried *= blockEnd
			}
		}
		carried = p.inherit(carried * p.sharePassed())
		if p.has(failedExit) {
			carried = min(carried, 0.7) // What follows is as likely to be cleanup as detail.
		}
	}
}

// spreadUp passes each error's weight to the lines above it.
// It fades faster, since details follow an error more often than they precede it.
func spreadUp(window []piece) {
	var carried float32
	for i := len(window) - 1; i >= 0; i-- {
		p := &window[i]
		carried = p.inherit(carried * (p.sharePassed() * 0.97))
	}
}

// inherit gives a piece the weight of the error block that it is in, and returns the weight to pass on.
func (p *piece) inherit(carried float32) float32 {
	if carried < leastScore/2 {
		return p.weight
	}
	p.raise(carried)
	return max(carried, min(p.weight, 1))
}

// sharePassed is the share of an error's weight that reaches this piece from its neighbour.
func (p *piece) sharePassed() float32 {
	isDetail := p.has(indented | hasLocation)
	switch {
	case p.noise && p.has(passingTest), p.has(looksPassed|redrawn) && p.samePrefix+p.sameShape > commonCount:
		return blockEnd
	case p.has(blank):
		return 0.97
	case p.has(overflow), p.repeat:
		return 0.8
	case p.ordinary() && (!isDetail || p.has(routine)):
		return 0.55
	case p.ordinary():
		return 0.96
	case isDetail:
		return 0.98
	}
	return 0.93
}
