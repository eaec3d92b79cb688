package jev

import (
	"context"
	"time"
)

// A Result holds what Jev answered.
type Result struct {
	// Answers has one entry for each question, in order. It is nil where there was no valid answer.
	Answers []*Answer
	// Refused has the indexes of the questions that were turned away for their content or size, while others were answered.
	Refused []int
	Usage
}

// Usage says what a call took. It counts replies that were billed but not valid.
type Usage struct {
	// Model is the version that answered, even where an alias was asked for.
	Model       string `json:"model,omitempty"`
	Requests    int    `json:"requests"`
	InputTokens int    `json:"input_tokens"`
	// Fee is in US dollars: what the server reported, or else Jev's list price.
	Fee     float64       `json:"fee_usd"`
	Latency time.Duration `json:"latency_ns"`
}

// add counts another call, made after those counted so far.
func (u *Usage) add(other Usage) {
	if other.Model != "" {
		u.Model = other.Model
	}
	u.Requests += other.Requests
	u.InputTokens += other.InputTokens
	u.Fee += other.Fee
	u.Latency += other.Latency
}

// Ask puts any number of questions about one state, in parallel batches, until ctx ends or the client's timeout passes.
//
// The result is usable even with an error, which is nil only if every question
// was answered. An [*Error] names the cause; any other error is a malformed question.
func (c *Client) Ask(ctx context.Context, state any, questions []Question) (Result, error) {
	result := Result{Answers: make([]*Answer, len(questions))}
	if len(questions) == 0 {
		return result, nil
	}
	if err := c.Ready(); err != nil {
		return result, err
	}
	p, err := c.plan(state, questions)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()

	began := time.Now()
	r := &run{client: c, plan: p, result: result, slots: make(chan struct{}, parallel)}
	for _, batch := range p.batches {
		r.start(ctx, batch)
	}
	r.group.Wait()
	r.result.Latency = time.Since(began)
	if r.replies == 0 {
		r.result.Refused = nil // The server may be refusing everything.
	}
	c.remember(r)
	if r.failure != nil {
		return r.result, r.failure
	}
	return r.result, nil
}

// Ready returns the reason why [Client.Ask] would not even try: a missing key or a pause.
func (c *Client) Ready() error {
	if c.config.Key == "" && c.config.BaseURL == DefaultBaseURL {
		return &Error{Cause: noKey}
	}
	if paused := c.paused(); paused != nil {
		return paused
	}
	return nil
}

// Check puts one fixed question, which holds nothing of the user's, and ends any pause if it is answered.
// Unlike a list of models, that proves the key, the credit and the model's name on every compatible server.
func (c *Client) Check(ctx context.Context) (Usage, error) {
	unpaused := *c
	unpaused.config.PauseDir = ""
	result, err := unpaused.Ask(ctx, "ping", []Question{Noul("Is the text one word?", "It is one word", "It is several words")})
	if err != nil {
		return result.Usage, err
	}
	return result.Usage, c.Resume()
}
