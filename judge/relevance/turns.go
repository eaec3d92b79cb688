package relevance

import (
	"context"

	"github.com/jevctx/jevctx/judge/jev"
)

// TurnWording is the version of the question that [Triage] asks.
const TurnWording = "triage/1"

// A Fate is what a summarizer should get to read of a turn.
type Fate string

// The fates.
const (
	Keep      Fate = "keep"
	Summarize Fate = "summarize"
	Drop      Fate = "drop"
)

const (
	// confident is the confidence below which a turn is summarized, whatever Jev chose.
	confident  = 0.7
	turnLength = 1400
)

// Triage asks for the fate of each turn. One that goes unanswered is summarized.
func Triage(ctx context.Context, client *jev.Client, state State, turns []Subject) ([]Fate, jev.Usage, error) {
	questions := make([]jev.Question, len(turns))
	for i, turn := range turns {
		wording := chunkQuestion{
			Question: "A coding agent's history is about to be summarized. How much of `output` does it need to finish `task`?",
			Call:     clip(client, turn.Call, callLength), Output: clip(client, turn.Text, turnLength),
		}
		// Jev favours the first option, so that is the harmless one.
		questions[i] = jev.Choice(wording,
			jev.Option{Label: string(Summarize), Description: "Its gist matters, and its exact words do not"},
			jev.Option{Label: string(Keep), Description: "The remaining work depends on its exact code, errors, paths or values"},
			jev.Option{Label: string(Drop), Description: "It is unrelated, superseded or routine, and nothing depends on it"})
	}
	result, err := client.Ask(ctx, state, questions)
	fates := make([]Fate, len(turns))
	for i, answer := range result.Answers {
		fates[i] = Summarize
		if answer != nil && answer.Confidence >= confident {
			fates[i] = Fate(answer.Choice)
		}
	}
	return fates, result.Usage, err
}
