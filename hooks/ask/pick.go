package ask

import (
	"context"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/hooks/ask/schema"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/redact"
)

const pickSchema = `{"type":"object","required":["question","options"],"properties":{
"question":{"type":"string","minLength":1},
"options":{"type":"array","minItems":2,"maxItems":255,"items":{"type":"object","required":["id"],"properties":{
	"id":{"type":"string","minLength":1},"description":{"type":"string"}}}},
"context":{"type":"string","description":"Facts that the choice depends on"}}}`

const (
	contextLimit = 8000
	// optionsLimit is shared among the descriptions, to keep the question within one request.
	optionsLimit = 32_000
)

type option struct{ ID, Description string }

// A pickResult is the result of pick.
type pickResult struct {
	outcome
	Choice string `json:"choice"`
	// Confidence says how concentrated the probabilities are, not how right.
	Confidence    float64            `json:"confidence"`
	Probabilities map[string]float64 `json:"probabilities"`
}

func pick(ctx context.Context, judge Judge, arguments []byte) (any, error) {
	var request struct {
		Question, Context string
		Options           []option
	}
	if err := schema.Decode(pickSchema, arguments, &request); err != nil {
		return nil, err
	}
	if err := checkDistinct("options", request.Options, func(o option) string { return o.ID }); err != nil {
		return nil, err
	}
	options := make([]jev.Option, len(request.Options))
	for i, o := range request.Options {
		options[i] = jev.Option{Label: o.ID, Description: redact.Clip(o.Description, optionsLimit/len(options))}
	}
	state := struct {
		Question string `json:"question"`
		Context  string `json:"context,omitempty"`
	}{redact.Clip(request.Question, queryLimit), redact.Clip(request.Context, contextLimit)}
	answers, err := judge.Ask(ctx, state, []jev.Question{jev.Choice("Which option best answers `question`?", options...)})
	if err != nil {
		return nil, fmt.Errorf("pick needs Jev: %w", err)
	}
	answer := answers[0]
	result := &pickResult{
		outcome:       outcomeOf(true, nil),
		Choice:        options[winner(answer, options)].Label,
		Confidence:    answer.Confidence,
		Probabilities: map[string]float64{},
	}
	for i, o := range options {
		result.Probabilities[o.Label] = answer.Probabilities[i]
	}
	return result, nil
}

// winner returns the index of the chosen option.
// A cached answer may name another label, if that was redacted to the same text.
func winner(answer *jev.Answer, options []jev.Option) int {
	if i := slices.IndexFunc(options, func(o jev.Option) bool { return o.Label == answer.Choice }); i >= 0 {
		return i
	}
	return slices.Index(answer.Probabilities, slices.Max(answer.Probabilities))
}
