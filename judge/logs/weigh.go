package logs

const (
	// fewVariants is how many errors that differ only in numbers are still taken for separate ones.
	fewVariants = 10
	// flood is how many errors of one shape are told apart. Later ones all weigh little.
	flood = 1000
	// maxRemembered bounds the memory of errors already seen.
	maxRemembered = 1 << 17
)

// memory counts what has been seen, and forgets it all when full.
type memory map[uint64]int32

// note returns how often key was seen before.
func (m memory) note(key uint64) int32 {
	if len(m) >= maxRemembered {
		clear(m)
	}
	m[key]++
	return m[key] - 1
}

// severity is how surely a line's words report a failure.
func (t *traits) severity() float32 {
	switch {
	case t.has(overflow) && !t.has(alarm):
		return 0
	case t.has(quoted) && t.has(mention|complaint):
		return 0.25
	case t.has(exited), t.has(totals) && t.has(alarm|reported):
		return 1.1
	case t.has(alarm) && !t.hasAll(warned|levelled):
		return 1
	case t.has(warned):
		return 0.3
	case t.has(reported), t.has(mention) && t.has(complaint|located):
		return 0.85
	case t.has(mention), t.hasAll(complaint | located):
		return 0.6
	case t.has(complaint):
		return 0.45
	}
	return 0
}

// weigh sets a piece's weight as an error. The first of each kind weighs most, and a repeat nothing.
func (s *Selector) weigh(p *piece) {
	if s.crowd *= 0.99; s.crowd < 0.01 {
		s.crowd = 0 // subnormal numbers are slow
	}
	if p.own = p.severity(); p.own == 0 {
		return
	}
	if s.errors[^p.shape] < flood && s.repeats(p) {
		p.own, p.repeat = 0, true
		return
	}
	alike := float32(s.errors.note(^p.shape))
	p.own *= 0.3 + 0.7/(1+alike/6)
	if !p.has(alarm | reported | located | exited) {
		// Where line after line has such a word in passing, it is part of their names.
		p.own /= 1 + float32(s.errors.note(mix(p.lead, 1)))/12
	}
	if p.own >= firm && !p.has(totals|exited) {
		// One burst of errors must not push all others out.
		p.own *= 0.75 + 0.25/(1+s.crowd/6)
		s.crowd++
	}
}

// repeats notes an error and reports whether it was seen before. Totals with other numbers are news.
func (s *Selector) repeats(p *piece) bool {
	earlier := s.errors.note(p.wording)
	if earlier > fewVariants && !p.has(totals) {
		p.variant = p.own
		return true
	}
	if s.errors.note(mix(p.wording, p.numbers+1)) > 0 {
		return true
	}
	if earlier == 0 || p.has(totals) {
		return false
	}
	p.variant = p.own * 0.7
	return true
}
