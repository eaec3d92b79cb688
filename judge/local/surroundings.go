package local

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

func (x *index) lookAround(e *entry) {
	if len(e.lines) == 0 {
		return
	}
	type totals struct{ heat, used, written, shown, atRisk, topical int32 }
	e.around = make([]surroundings, len(e.lines))
	sums := make([]totals, len(e.lines)+1)
	for i := range e.lines {
		a, sum, atRisk := &e.around[i], sums[i], 0
		from, to := e.usesOf(i)
		for u := from; u < to; u++ {
			t := &x.terms[e.terms[u]]
			heat := freshness(t.mentionAge)
			if a.heat = max(a.heat, heat); t.quote {
				sum.written, sum.shown = sum.written+int32(heat), sum.shown+int32(freshness(t.shownAge))
				sum.atRisk += int32(count(t.atRisk()))
			} else if atRisk += count(t.atRisk()); e.uses[u].usage&defined != 0 {
				a.defined = max(a.defined, heat)
			}
		}
		a.atRisk, a.topic, a.block = level(atRisk), x.topics.of(e.wordsOf(i)), int32(i)
		if l := &e.lines[i]; l.parent >= 0 && (l.role < heading || l.role == importLine || l.next <= int32(i)+2) {
			a.block = e.around[l.parent].block
		}
		sum.heat, sum.used, sum.topical = sum.heat+int32(a.heat), sum.used+int32(count(a.heat > 0)), sum.topical+int32(a.topic.mean)
		sums[i+1] = sum
	}
	const near, wide = 4, 20
	for i := range e.around {
		a := &e.around[i]
		from, to := &sums[max(0, i-near)], &sums[min(len(e.lines), i+near+1)]
		a.nearHeat, a.nearTopical = uint8((to.heat-from.heat)/(2*near+1)), uint8((to.topical-from.topical)/(2*near+1))
		a.nearWritten, a.nearShown, a.nearAtRisk = level(int(to.written-from.written)), level(int(to.shown-from.shown)), uint8(to.atRisk-from.atRisk)
		from, to = &sums[max(0, i-wide)], &sums[min(len(e.lines), i+wide+1)]
		a.wideHeat, a.wideWritten = uint8((to.heat-from.heat)/(2*wide+1)), level(int(to.written-from.written))
	}
	all, n := sums[len(e.lines)], len(e.lines)
	e.history.used, e.history.heat, e.history.topical = share(int(all.used), n), uint8(int(all.heat)/n), uint8(int(all.topical)/n)
}

// spreadHeat gives each term the heat of the hottest line that holds it, and counts the terms at risk. The more there are alike, the less each is likely to be the one needed.
func (x *index) spreadHeat() {
	for i := range x.entries {
		e := &x.entries[i]
		for line := range e.around {
			for _, id := range e.termsOf(line) {
				t, a := &x.terms[id], &e.around[line]
				t.heat, t.nearHeat = max(t.heat, a.heat), max(t.nearHeat, a.nearHeat)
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
