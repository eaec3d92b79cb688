package cost

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
)

// learnPrices takes the prices that the host recorded.
func (m *Model) learnPrices(requests []*Request) {
	// Every model caches a marked prompt of this many tokens.
	const cacheable = 4096
	var input, read, write, output struct{ dollars, tokens float64 }
	large := 0
	for _, request := range requests {
		u := &request.Usage
		if u.Billed() > cacheable {
			large++
		}
		if m.isLong(float64(u.Billed())) {
			continue
		}
		input.dollars, input.tokens = input.dollars+u.Cost.Input, input.tokens+float64(u.Uncached)
		read.dollars, read.tokens = read.dollars+u.Cost.CacheRead, read.tokens+float64(u.CacheRead)
		write.dollars, write.tokens = write.dollars+u.Cost.CacheWrite, write.tokens+float64(u.CacheWrite+u.CacheWriteHour)
		output.dollars, output.tokens = output.dollars+u.Cost.Output, output.tokens+float64(u.Output)
	}
	if input.dollars > 0 && input.tokens > 0 {
		price := input.dollars / input.tokens
		multiple := func(listed, dollars, tokens float64) float64 {
			if dollars <= 0 || tokens == 0 {
				return listed
			}
			return ratio(dollars/tokens, price)
		}
		m.Input = ratio(price, 1e-6)
		m.Read, m.Output = multiple(m.Read, read.dollars, read.tokens), multiple(m.Output, output.dollars, output.tokens)
		m.Write = max(1, multiple(m.Write, write.dollars, write.tokens))
	} else {
		m.solvePrices(requests)
	}
	switch {
	case large < 2 || write.tokens > 0:
	case m.family == claudeFamily && read.tokens == 0:
		// The client marks nothing for the cache, so it pays the input price for everything.
		m.Read, m.Write = 1, 1
	case m.Input == 0 && read.tokens > 0 && !m.KeepsPrefix:
		// An unknown provider that fills its cache without reporting writes does not charge for them.
		m.Write = 1
	}
}

// solvePrices finds the prices behind totals, which are all that OpenCode records, by least squares.
// It keeps the listed price of a write, and gives up unless the answer explains every total.
func (m *Model) solvePrices(requests []*Request) {
	const leastRequests, tolerance = 5, 0.001
	// A row holds the tokens written, read and put out, and the total.
	var rows [][4]float64
	var normal [3][4]float64
	for _, request := range requests {
		if u := &request.Usage; u.Cost.Total > 0 && !m.isLong(float64(u.Billed())) {
			row := [4]float64{float64(u.Uncached) + m.Write*float64(u.CacheWrite+u.CacheWriteHour), float64(u.CacheRead), float64(u.Output), u.Cost.Total}
			rows = append(rows, row)
			for i := range normal {
				for j := range row {
					normal[i][j] += row[i] * row[j]
				}
			}
		}
	}
	if len(rows) < leastRequests {
		return
	}
	for i := range normal {
		// If every request has its tokens in the same proportions, the prices cannot be told apart.
		pivot := normal[i]
		if pivot[i] < 1 {
			return
		}
		for k := range normal {
			for j, factor := 0, normal[k][i]/pivot[i]; k != i && j < len(pivot); j++ {
				normal[k][j] -= factor * pivot[j]
			}
		}
	}
	input, read, output := normal[0][3]/normal[0][0], normal[1][3]/normal[1][1], normal[2][3]/normal[2][2]
	unexplained := func(row [4]float64) bool {
		return math.Abs(input*row[0]+read*row[1]+output*row[2]-row[3]) > tolerance*row[3]
	}
	if read > 0 && input >= read*(1-tolerance) && output > 0 && !slices.ContainsFunc(rows, unexplained) {
		m.Input, m.Read, m.Output = ratio(input, 1e-6), ratio(read, input), ratio(output, input)
	}
}

// learnCache takes the kind of cache that the requests asked for. It lengthens the lifetime to the longest pause that
// the cache has outlasted, perhaps because the host keeps it warm. One lucky hit is no evidence for more than an hour.
func (m *Model) learnCache(requests []*Request) {
	hour, short := 0, 0
	for _, request := range requests {
		hour, short = hour+request.Usage.CacheWriteHour, short+request.Usage.CacheWrite
	}
	if m.family == claudeFamily && hour > short {
		m.Lifetime, m.Write = time.Hour, hourWrite
	}
	for r := 1; r < len(requests); r++ {
		// The start of a prompt may be cached by other sessions, so only a hit on the later history counts.
		if first, before := requests[0].Usage.Input(), requests[r-1].Usage.Input(); before > 2*first && requests[r].Usage.CacheRead > before*9/10 {
			m.Lifetime = max(m.Lifetime, min((requests[r].Pause+time.Second-1).Truncate(time.Second), time.Hour))
		}
	}
}

// calibrate returns the provider's tokens for each estimated one, by how the recorded usage grew with each result and prompt.
// It takes the median by size, since hosts add text that their transcripts leave out, and sweeps remove some.
func (m *Meter) calibrate(requests []Request) float64 {
	// The model's usual rate weighs as much as so many tokens of evidence. Each result also has some framing.
	const usualWeight, framing, least, most = 1000, 40, 0.5, 4
	type sample struct{ scale, weight float64 }
	s, usual := m.session, 4*m.perText
	samples, weight := []sample{{usual, usualWeight}}, float64(usualWeight)
	for r := 1; r < len(requests); r++ {
		before, after := &requests[r-1], &requests[r]
		if before.Usage.Input() == 0 || after.Compacted || after.Model != s.Context().Model {
			continue
		}
		var reply, text, other float64
		for record := before.Record; record < after.Record; record++ {
			for i := range s.Entries[record].Blocks {
				block, measure := &s.Entries[record].Blocks[i], &s.Records[record].Measures[i]
				switch {
				case block.Role == transcript.Assistant:
					reply += m.count(block, measure.Tokens, usual)
				case block.Kind == transcript.Image:
					other += m.count(block, 0, usual)
				case block.Kind == transcript.Result && s.Decisions[branch.Key{ID: measure.ID, CallID: block.CallID}].Cause == branch.Admission:
					// Whether the model saw this one whole is not known.
					other += float64(after.Usage.Input())
				default:
					text, other = text+float64(measure.Tokens), other+framing+m.count(block, 0, usual)
				}
			}
		}
		growth := float64(after.Usage.Input()-before.Usage.Input()) - max(reply, float64(before.Usage.Output)) - other
		if text > 0 && growth >= least*text && growth <= most*text {
			samples, weight = append(samples, sample{growth / text, text}), weight+text
		}
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.scale, b.scale) })
	median := 0
	for below := samples[0].weight; below < weight/2; below += samples[median].weight {
		median++
	}
	return samples[median].scale
}

// fixedPrefix returns what the session's first request held beyond its history, or else the size of its system prompt.
func (m *Meter) fixedPrefix() float64 {
	s := m.session
	var system, history, replies float64
	for record := range s.Entries[:min(len(s.Entries), evidence)] {
		entry := &s.Entries[record]
		for i := range entry.Blocks {
			block, estimate := &entry.Blocks[i], s.Records[record].Measures[i].Tokens
			switch {
			case block.Role == transcript.System:
				system += m.Scaled(estimate)
			case block.Role == transcript.Assistant || replies > 0 && block.Role == transcript.Tool:
				// The usage may be recorded after the reply and its results.
				replies += m.BlockTokens(block, estimate) + 1
			default:
				history, replies = history+replies+m.BlockTokens(block, estimate), 0
			}
		}
		if input := entry.Usage.Input(); input > 0 {
			return max(0, float64(input)-history)
		}
	}
	return system
}
