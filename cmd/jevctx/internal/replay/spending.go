package replay

import (
	"cmp"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/cost"
)

// Spending is where a bill went, in US dollars.
type Spending struct {
	// Prefix is the system prompt and tools. Other is the rest of the history: prompts, replies and calls.
	Prefix   float64 `json:"prefix"`
	Results  float64 `json:"results"`
	Thinking float64 `json:"thinking"`
	Other    float64 `json:"other"`
	// Rewrites is the extra price of writing text again after the cache had lost it.
	Rewrites float64 `json:"rewrites"`
	Output   float64 `json:"output"`
	// Summaries is the requests in which the host summarized a full context.
	Summaries float64 `json:"summaries"`
}

func (s *Spending) add(other Spending, times float64) {
	s.Prefix += times * other.Prefix
	s.Results += times * other.Results
	s.Thinking += times * other.Thinking
	s.Other += times * other.Other
	s.Rewrites += times * other.Rewrites
	s.Output += times * other.Output
	s.Summaries += times * other.Summaries
}

// spending divides the unpruned bill, whose row is given.
func (r *recording) spending(unpruned Row) Spending {
	total := Spending{Summaries: unpruned.summaryDollars}
	var counted *history
	var items int
	var results, thinking, sizeBefore float64
	for i := range r.steps {
		now := &r.steps[i]
		if now.history != counted {
			counted = now.history
			items = 0
			results = 0
			thinking = 0
		}
		for ; items < now.items; items++ {
			switch counted.items[items].Kind {
			case transcript.Result:
				results += counted.sizes[items]
			case transcript.Thinking:
				thinking += counted.sizes[items]
			}
		}
		if now.billed {
			total.add(r.divide(now, sizeBefore, results, thinking), dollarsEach(now.Model))
			sizeBefore = now.Without.Input
		}
	}
	return total
}

// divide splits the price of one request, in input tokens. The parts of its history share theirs by their sizes.
func (r *recording) divide(now *step, sizeBefore, results, thinking float64) Spending {
	model, sent := now.Model, now.Without
	prefix := min(r.meter.Prefix, sent.Input)
	cachedIfWarm := max(sent.Cached, min(sizeBefore, sent.Input))
	input := model.Price(cost.Tokens{Input: sent.Input, Cached: sent.Cached})
	inputIfWarm := model.Price(cost.Tokens{Input: sent.Input, Cached: cachedIfWarm})
	part := Spending{
		Output:   model.Price(sent) - input,
		Rewrites: input - inputIfWarm,
		Prefix:   model.Price(cost.Tokens{Input: prefix, Cached: min(prefix, cachedIfWarm)}),
	}
	historyPrice := inputIfWarm - part.Prefix
	historySize := max(1, sent.Input-prefix, results+thinking)
	part.Results = historyPrice * results / historySize
	part.Thinking = historyPrice * thinking / historySize
	part.Other = historyPrice - part.Results - part.Thinking
	return part
}

// dollarsEach returns the price of one input token.
func dollarsEach(m *cost.Model) float64 { return cmp.Or(m.Input, cost.AssumedPrice) / 1e6 }
