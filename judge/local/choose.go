package local

import (
	"math"
	"slices"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/judge/excerpt"
	"github.com/jevctx/jevctx/judge/outline"
)

// DefaultThreshold is the score at which the judge is tuned to give the lowest bill for few misses.
const DefaultThreshold = 0.15

const (
	// evenWorth is the worth, for each byte, at which a part scores one half.
	evenWorth = 1.6e-4
	// gapBytes is what a gap between kept parts costs: its marker, and more because scattered lines are hard to read.
	gapBytes = 24
	// passes is how often the terms are given out. The second time, parts that stay anyway take them for free.
	passes = 2
)

// A choice is what the judge makes of one item's parts. Its lists are parallel to them.
type choice struct {
	// value is the worth of the terms that each part was given.
	value []float32
	kept  []bool
}

// choose picks the parts of each open item that are worth their bytes, at the price that a threshold sets.
// The list is parallel to the items.
func (s *Scores) choose(threshold float64) []choice {
	choices := make([]choice, len(s.entries))
	for _, i := range s.open {
		parts := s.entries[i].parts
		choices[i] = choice{value: make([]float32, len(parts)), kept: make([]bool, len(parts))}
		for n := range parts {
			choices[i].kept[n] = parts[n].Required || threshold == 0
		}
	}
	price := evenWorth * float32(threshold/(1-threshold))
	offers := make([]offer, len(s.terms))
	for pass := range passes {
		s.assign(choices, offers)
		if threshold == 0 || threshold == 1 {
			break
		}
		parallel.ForWorkers(len(s.open), func() func(int) {
			var packer packer
			return func(n int) {
				e := &s.entries[s.open[n]]
				// An item that is offered no terms comes out the same in every pass.
				if e.around != nil || pass == 0 {
					packer.packItem(e, choices[s.open[n]], price)
				}
			}
		})
	}
	return choices
}

// An offer is a part that could take a term, with the worth that it holds for each byte that it would add.
type offer struct {
	item, part int32
	density    float32
	kept       bool
}

// assign gives each term's worth to one of the parts that hold it, since one copy is enough.
// A name goes to the densest part, and a quote to the newest, unless an older one stays already.
// The offers are scratch space, parallel to the terms.
func (s *Scores) assign(choices []choice, offers []offer) {
	clear(offers)
	for _, i := range s.open {
		if s.entries[i].around != nil {
			clear(choices[i].value)
			s.makeOffers(i, choices[i].kept, offers)
		}
	}
	for id, best := range offers {
		if best.density > 0 {
			choices[best.item].value[best.part] += s.worth[id]
		}
	}
}

func (s *Scores) makeOffers(item int, kept []bool, offers []offer) {
	e := &s.entries[item]
	// added holds the bytes that each part would add: its own, its gap's, and a share of its parent's.
	added := make([]float32, len(e.parts))
	for n := range e.parts {
		part := &e.parts[n]
		if !kept[n] {
			added[n] = float32(part.Size() + gapBytes)
			if part.Parent != outline.NoParent {
				added[n] += added[part.Parent] / 2
			}
		}
		if part.Required {
			continue
		}
		ids := e.termsIn(part)
		var worth float32
		for _, id := range ids {
			worth += s.worth[id]
		}
		own := offer{item: int32(item), part: int32(n), density: worth / (added[n] + 1), kept: kept[n]}
		for _, id := range ids {
			best := &offers[id]
			isNewerQuote := s.terms[id].quote && (own.kept || !best.kept)
			if own.density >= best.density || isNewerQuote {
				*best = own
			}
		}
	}
}

// A packer finds the best parts of an item exactly. It is used again, so that its list is allocated once.
type packer struct{ best []gains }

// gains are the most that the parts from some point on can gain, if the part before is hidden and if it is kept.
type gains struct{ afterGap, afterKept float32 }

// packItem chooses the parts of one item. A result that is full of names has a little worth in every part,
// so if the agent has used none of them, the price rises until little of it stays.
func (p *packer) packItem(e *entry, c choice, price float32) {
	const largestShare, factor, mostSteps = 0.3, 1.45, 4
	p.pack(e.parts, c, price)
	if e.history.used > 0 || e.history.editsBefore+e.history.editsAfter > 0 {
		return
	}
	for range mostSteps {
		if keptBytes(e.parts, c.kept) <= largestShare*float64(len(e.Text)) {
			return
		}
		price *= factor
		p.pack(e.parts, c, price)
	}
}

func keptBytes(parts excerpt.Parts, kept []bool) float64 {
	bytes := 0
	for n := range parts {
		bytes += parts[n].Size() * count(kept[n])
	}
	return float64(bytes)
}

// pack keeps the parts whose value pays for their bytes, for those of their parents, and for the gaps that they open.
// Hiding a part hides all that depend on it, and those directly follow it, so one pass from the end will do.
func (p *packer) pack(parts excerpt.Parts, c choice, price float32) {
	p.best = slices.Grow(p.best[:0], len(parts)+1)[:len(parts)+1]
	p.best[len(parts)] = gains{}
	gap := price * gapBytes
	options := func(n int) (keep, hide float32) {
		keep = c.value[n] - price*float32(parts[n].Size()) + p.best[n+1].afterKept
		if parts[n].Required {
			return keep, -math.MaxFloat32
		}
		return keep, p.best[parts[n].Next].afterGap
	}
	for n := range slices.Backward(parts) {
		keep, hide := options(n)
		p.best[n] = gains{afterGap: max(keep, hide), afterKept: max(keep, hide-gap)}
	}
	for n := 0; n < len(parts); {
		keep, hide := options(n)
		if n == 0 || c.kept[n-1] {
			hide -= gap
		}
		if keep >= hide {
			c.kept[n] = true
			n++
		} else {
			clear(c.kept[n:parts[n].Next])
			n = parts[n].Next
		}
	}
}
