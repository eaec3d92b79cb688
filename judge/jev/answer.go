package jev

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// dollarsPerToken is Jev's list price for input. Output is free.
const dollarsPerToken = 0.042 / 1e6

// An Answer has been checked against its question. Only the fields of that kind of question are set.
type Answer struct {
	// Noul is the probability of yes.
	Noul float64 `json:"noul,omitempty"`
	// Choice is the winner's label, as the caller gave it.
	Choice string `json:"choice,omitempty"`
	// Score is the probability-weighted level.
	Score float64 `json:"score,omitempty"`
	// Confidence says how concentrated the probabilities of a choice or a score are, not how right.
	Confidence float64 `json:"confidence,omitempty"`
	// Probabilities follow the order of the options or levels.
	Probabilities []float64 `json:"probabilities,omitempty"`
}

type reply struct {
	// answers follow the batch's order. They are all valid, or there are none.
	answers []*Answer
	usage   Usage
}

// wireAnswer has pointers because a missing number must not be read as zero.
type wireAnswer struct {
	Type                    string
	Noul, Score, Confidence *float64
	Choice                  *string
	Probabilities           map[string]*float64
}

// decode refuses a whole reply for one bad answer, since its other answers then deserve no trust.
func (c *Client) decode(data []byte, batch []*encoded, estimatedTokens int) (reply, *Error) {
	var body struct {
		Model   string
		Answers map[string]json.RawMessage
	}
	if json.Unmarshal(data, &body) != nil {
		return reply{}, &Error{Cause: badAnswer, Detail: "the reply is not a JSON object of answers"}
	}
	usage := Usage{Model: cmp.Or(c.printable(body.Model), c.config.Model), InputTokens: estimatedTokens}
	reported := gjson.GetBytes(data, "usage")
	if tokens := reported.Get("input_tokens"); tokens.Type == gjson.Number && tokens.Num >= 0 && tokens.Num < 1e9 {
		usage.InputTokens = int(tokens.Num)
	}
	if cost := reported.Get("cost"); cost.Type == gjson.Number && cost.Num >= 0 && cost.Num < 1e3 {
		usage.Fee = cost.Num
	} else if strings.Contains(usage.Model, "jev") {
		usage.Fee = float64(usage.InputTokens) * dollarsPerToken
	}
	answers := make([]*Answer, len(batch))
	for i, q := range batch {
		var err error
		if answers[i], err = q.check(body.Answers[q.id()]); err != nil {
			return reply{usage: usage}, &Error{Cause: badAnswer, Detail: err.Error()}
		}
	}
	return reply{answers, usage}, nil
}

func (q *encoded) check(data json.RawMessage) (*Answer, error) {
	if data == nil {
		return nil, errors.New("an answer is missing")
	}
	var wire wireAnswer
	if json.Unmarshal(data, &wire) != nil || wire.Type != q.kind {
		return nil, fmt.Errorf("an answer has the wrong type for a %s", q.kind)
	}
	var answer Answer
	var problem error
	number := func(name string, value *float64, highest int) float64 {
		switch {
		case value == nil:
			problem = cmp.Or(problem, fmt.Errorf("an answer's %s is missing", name))
		case *value < 0 || *value > float64(highest):
			problem = cmp.Or(problem, fmt.Errorf("an answer's %s of %g is out of range", name, *value))
		default:
			return *value
		}
		return 0
	}
	switch q.kind {
	case noul:
		answer.Noul = number("probability", wire.Noul, 1)
		return &answer, problem
	case score:
		answer.Score = number("score", wire.Score, len(q.options)-1)
	case choice:
		if wire.Choice == nil || !slices.Contains(q.labels, *wire.Choice) {
			return nil, errors.New("an answer chooses none of the options")
		}
		answer.Choice = q.options[slices.Index(q.labels, *wire.Choice)].Label
	}
	answer.Confidence = number("confidence", wire.Confidence, 1)
	for _, label := range q.labels {
		answer.Probabilities = append(answer.Probabilities, number("probability", wire.Probabilities[label], 1))
	}
	return &answer, problem
}
