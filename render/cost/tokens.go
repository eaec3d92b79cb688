package cost

import (
	"cmp"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
)

// Scaled turns an estimate of some text's tokens into the provider's count.
func (m *Meter) Scaled(estimate int) float64 { return m.scale * float64(estimate) }

// Tokens returns what the provider counts for a whole item of the session. That is nothing for the system prompt,
// which is part of the prefix, and for thinking that the provider drops by itself.
func (m *Meter) Tokens(item int) float64 {
	found := &m.session.Items()[item]
	return m.BlockTokens(&found.Block, found.Tokens)
}

// BlockTokens is [Meter.Tokens] for any block, given the estimate of its measure.
func (m *Meter) BlockTokens(block *transcript.Block, estimate int) float64 {
	return m.count(block, estimate, m.scale)
}

func (m *Model) count(block *transcript.Block, estimate int, scale float64) float64 {
	// imageTokens is about what providers charge for a screenshot.
	const imageTokens = 1500
	signature := m.perSignatureCharacter * float64(block.SignatureSize)
	switch {
	case block.Role == transcript.System, block.Kind == transcript.Thinking && !m.CarriesThinking:
		return 0
	case block.Kind == transcript.Thinking && signature > 0:
		// The text is only a summary of what the signature holds.
		return signature
	case block.Kind == transcript.Image:
		return imageTokens
	}
	return scale*float64(estimate) + signature + imageTokens*float64(block.Images)
}

// A scaleSample is the provider's tokens for each estimated one, as so many estimated tokens showed it.
type scaleSample struct{ scale, weight float64 }

// learnScale returns the provider's tokens for each estimated one, by how the recorded usage grew with each result
// and prompt. It takes the median, since hosts add text that their transcripts leave out, and sweeps remove some.
func (m *Meter) learnScale() float64 {
	// The model's usual rate weighs as much as so many tokens of evidence.
	const usualWeight = 1000
	samples := []scaleSample{{m.usualScale(), usualWeight}}
	total := float64(usualWeight)
	for r := 1; r < len(m.recent); r++ {
		if sample, found := m.scaleBetween(&m.recent[r-1], &m.recent[r]); found {
			samples = append(samples, sample)
			total += sample.weight
		}
	}
	slices.SortFunc(samples, func(a, b scaleSample) int { return cmp.Compare(a.scale, b.scale) })
	median := 0
	for below := samples[0].weight; below < total/2; below += samples[median].weight {
		median++
	}
	return samples[median].scale
}

// usualScale is the scale of a model's tokenizer on ordinary text, where four characters make an estimated token.
func (m *Model) usualScale() float64 { return 4 * m.perCharacter }

// scaleBetween compares how much a request grew over the one before with the text that it brought.
func (m *Meter) scaleBetween(before, after *RecordedRequest) (scaleSample, bool) {
	// Each result has some framing. A scale beyond the plausible ones has another cause.
	const framing, leastPlausible, mostPlausible = 40, 0.5, 4
	s := m.session
	if before.Usage.Input() == 0 || after.Compacted || after.Model != s.Context().Model {
		return scaleSample{}, false
	}
	var reply, text, other float64
	stored := 0
	for record := before.Record; record < after.Record; record++ {
		for i := range s.Entries[record].Blocks {
			block := &s.Entries[record].Blocks[i]
			measure := &s.Records[record].Measures[i]
			key := branch.Key{ID: measure.ID, CallID: block.CallID}
			stored += measure.Tokens
			switch {
			case block.Role == transcript.Assistant:
				reply += m.count(block, measure.Tokens, m.usualScale())
			case block.Kind == transcript.Image:
				other += m.count(block, 0, m.usualScale())
			case block.Kind == transcript.Result && s.Decisions[key].Cause == branch.Admission:
				// Whether the model saw this one whole is not known.
				return scaleSample{}, false
			default:
				text += float64(measure.Tokens)
				other = other + framing + m.count(block, 0, m.usualScale())
			}
		}
	}
	// Much more was fresh than is stored if the client cuts its own old results, as Gemini CLI does.
	// After a change to the first messages, such as a clock's, everything is fresh and that shows nothing.
	if !after.newStart && after.noted.Fresh > stored+stored/4 {
		return scaleSample{}, false
	}
	reply = max(reply, float64(before.Usage.Output))
	growth := float64(after.Usage.Input()-before.Usage.Input()) - reply - other
	isPlausible := text > 0 && growth >= leastPlausible*text && growth <= mostPlausible*text
	return scaleSample{growth / text, text}, isPlausible
}

// learnPrefix returns what the session's first request held beyond its history, or else the size of its system prompt.
func (m *Meter) learnPrefix() float64 {
	s := m.session
	// The usage may be recorded after the reply and its results, which are no part of that request.
	var system, history, sinceReply float64
	for record := range min(len(s.Entries), learnedRecords) {
		entry := &s.Entries[record]
		for i := range entry.Blocks {
			block := &entry.Blocks[i]
			estimate := s.Records[record].Measures[i].Tokens
			switch {
			case block.Role == transcript.System:
				system += m.Scaled(estimate)
			case block.Role == transcript.Assistant, block.Role == transcript.Tool && sinceReply > 0:
				sinceReply += m.BlockTokens(block, estimate) + 1
			default:
				history = history + sinceReply + m.BlockTokens(block, estimate)
				sinceReply = 0
			}
		}
		if input := entry.Usage.Input(); input > 0 {
			return max(0, float64(input)-history)
		}
	}
	return system
}

// TokensUnder is [Meter.Tokens] for an item as a decision shows it.
func (m *Meter) TokensUnder(item int, decision branch.Decision) float64 {
	if decision.Alters() {
		return m.Scaled(decision.Tokens)
	}
	return m.Tokens(item)
}
