package cost

import (
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/cost/internal/catalog"
)

// atTier returns the model with the prices of a level of service. A price that is not known stays so.
func (m Model) atTier(tier transcript.Tier) Model {
	switch tier {
	case transcript.FlexTier:
		m.Input /= 2
	case transcript.FastTier:
		if fast, listed := catalog.FindFast(m.Name); listed {
			m.Input = fast.Input
			m.Output = ratio(fast.Output, fast.Input)
		} else {
			m.Input *= m.usualFastFactor()
		}
	}
	return m
}

// usualFastFactor is how many times its standard price a model costs at the fast tier, where that is not listed.
//
// Opus 4.6 and 4.7 cost six times as much: https://openrouter.ai/anthropic/claude-opus-4.7-fast, and the same for 4.6.
// Later Claude models cost double in the catalog, as do GPT-5 and 5.1 at https://openai.com/api-priority-processing/.
func (m *Model) usualFastFactor() float64 {
	if m.family == claudeFamily && versionIn(catalog.Words(m.Name)) < 48 {
		return 6
	}
	return 2
}
