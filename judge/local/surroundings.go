package local

import "github.com/jevctx/jevctx/judge/outline"

// surroundings say how near a line is to what the agent has lately written and seen.
// A line's heat is how recently one of its terms was mentioned, and a wide measure covers more lines than a near one.
type surroundings struct {
	heat, nearHeat, wideHeat uint8
	// written is how recently the whole line was, in an edit. shown is how recently it came again in a result that stays.
	nearWritten, wideWritten, nearShown uint8
	// nearAtRisk is the share of the lines near it that only open items hold, and atRisk the number of its own names that are.
	nearAtRisk, atRisk uint8
	// block is the declaration or heading that it stands under, or the line itself if it is one or has none.
	block int32
	// defined is how recently a name that the line defines was mentioned.
	defined     uint8
	topic       topicality
	nearTopical uint8
}

// totals are sums over the first so many lines of an item. The difference of two gives the sums over a window.
type totals struct{ heat, used, written, shown, atRisk, topical int32 }

// lookAround fills in the surroundings of an item's lines.
func (x *index) lookAround(e *entry) {
	if len(e.lines) == 0 {
		return
	}
	e.around = make([]surroundings, len(e.lines))
	sums := make([]totals, len(e.lines)+1)
	for i := range e.lines {
		sums[i+1] = x.measureLine(e, i, sums[i])
	}
	window := func(line, reach int) (from, to *totals) {
		return &sums[max(0, line-reach)], &sums[min(len(e.lines), line+reach+1)]
	}
	const near, wide = 4, 20
	for i := range e.around {
		a := &e.around[i]
		from, to := window(i, near)
		a.nearHeat = uint8((to.heat - from.heat) / (2*near + 1))
		a.nearTopical = uint8((to.topical - from.topical) / (2*near + 1))
		a.nearWritten = level(int(to.written - from.written))
		a.nearShown = level(int(to.shown - from.shown))
		a.nearAtRisk = uint8(to.atRisk - from.atRisk)

		from, to = window(i, wide)
		a.wideHeat = uint8((to.heat - from.heat) / (2*wide + 1))
		a.wideWritten = level(int(to.written - from.written))
	}
	all := sums[len(e.lines)]
	e.history.used = share(int(all.used), len(e.lines))
	e.history.heat = uint8(int(all.heat) / len(e.lines))
	e.history.topical = uint8(int(all.topical) / len(e.lines))
}

// measureLine fills in what a line says of itself, and returns the totals with it added.
func (x *index) measureLine(e *entry, line int, sum totals) totals {
	a := &e.around[line]
	namesAtRisk := 0
	from, to := e.usesOf(line)
	for u := from; u < to; u++ {
		t := &x.terms[e.terms[u]]
		heat := freshness(t.mentionAge)
		a.heat = max(a.heat, heat)
		if t.quote {
			sum.written += int32(heat)
			sum.shown += int32(freshness(t.shownAge))
			sum.atRisk += int32(count(t.atRisk()))
			continue
		}
		namesAtRisk += count(t.atRisk())
		if e.uses[u].usage&defined != 0 {
			a.defined = max(a.defined, heat)
		}
	}
	a.atRisk = level(namesAtRisk)
	a.topic = x.topics.of(e.wordsOf(line))

	l := &e.lines[line]
	opensBlock := (l.Role == outline.Heading || l.Role == outline.Declaration) && int(l.Next) > line+2
	a.block = int32(line)
	if !opensBlock && l.Parent != outline.NoParent {
		a.block = e.around[l.Parent].block
	}
	sum.heat += int32(a.heat)
	sum.used += int32(count(a.heat > 0))
	sum.topical += int32(a.topic.mean)
	return sum
}

// spreadHeat gives each term the heat of the hottest line that holds it, and counts the terms at risk.
// The more there are alike, the less each is likely to be the one needed.
func (x *index) spreadHeat() {
	for i := range x.entries {
		e := &x.entries[i]
		for line := range e.around {
			for _, id := range e.termsOf(line) {
				t := &x.terms[id]
				t.heat = max(t.heat, e.around[line].heat)
				t.nearHeat = max(t.nearHeat, e.around[line].nearHeat)
			}
		}
	}
	for i := range x.terms {
		switch t := &x.terms[i]; {
		case !t.atRisk():
		case t.quote:
			x.entries[t.item].history.quotes++
		default:
			x.entries[t.item].history.names++
			family := &x.topics[familyOf(x.text(t))]
			family.members = min(family.members, 254) + 1
		}
	}
}
