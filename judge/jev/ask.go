package jev

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	parallel    = 16
	maxAttempts = 3
	firstDelay  = 250 * time.Millisecond
	// A firewall that refuses everything gets few splits; each answered request earns more.
	firewallSplits, splitsPerReply = 16, 6
)

// A Result holds what Jev answered.
type Result struct {
	// Answers has one entry for each question, in order. It is nil where there was no valid answer.
	Answers []*Answer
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

// Add counts another call, made after those counted so far.
func (u *Usage) Add(other Usage) {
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
	c.remember(r)
	if r.failure != nil {
		return r.result, r.failure
	}
	return r.result, nil
}

// Ready returns the reason why [Client.Ask] would not even try: a missing key or a pause.
func (c *Client) Ready() error {
	if c.config.Key == "" && c.config.BaseURL == DefaultBaseURL {
		return &Error{Cause: NoKey}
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

// A run is one call of Ask.
type run struct {
	client *Client
	plan   *plan
	slots  chan struct{}
	group  sync.WaitGroup

	mu              sync.Mutex
	result          Result
	replies, splits int
	failure         *Error
	// halted is set by a failure that the batches not yet sent would meet too.
	halted bool
}

// start sends a batch once a slot is free, so batches go out in order.
func (r *run) start(ctx context.Context, batch []*encoded) {
	r.slots <- struct{}{}
	r.group.Go(func() {
		split := r.wanted() && r.settle(batch, r.retry(ctx, batch))
		<-r.slots
		if split {
			r.start(ctx, batch[:len(batch)/2])
			r.start(ctx, batch[len(batch)/2:])
		}
	})
}

func (r *run) wanted() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.halted
}

// settle records how a batch ended, and reports whether to try it in halves.
func (r *run) settle(batch []*encoded, failure *Error) (split bool) {
	if failure == nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(batch) > 1 && failure.Cause == TooLarge {
		return true
	}
	if len(batch) > 1 && failure.Cause == Firewall && r.splits < firewallSplits+splitsPerReply*r.replies {
		r.splits++
		return true
	}
	halts := !failure.Cause.concernsOneBatch()
	if r.failure == nil || halts && !r.halted {
		r.failure = failure
	}
	r.halted = r.halted || halts
	return false
}

func (r *run) retry(ctx context.Context, batch []*encoded) *Error {
	body := r.plan.body(batch)
	delays := backoff.ExponentialBackOff{InitialInterval: firstDelay, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: 5 * time.Second}
	seen := 0
	for attempt := 1; ; attempt++ {
		if err := ctx.Err(); err != nil {
			return r.client.transportError(err)
		}
		reply, failure := r.client.post(ctx, body, batch)
		replies := r.record(batch, reply)
		if failure == nil {
			return nil
		}
		// While other batches get through, a rate limit is a queue and not an outage.
		if failure.Cause == RateLimited && replies > seen {
			attempt, seen = 1, replies
		}
		delay := max(delays.NextBackOff(), failure.retryAfter)
		deadline, _ := ctx.Deadline()
		if !failure.Cause.passes() || attempt == maxAttempts || time.Until(deadline) < delay {
			return failure
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return failure
			}
		}
	}
}

// record counts a request, keeps its answers, and returns how many requests have been answered.
func (r *run) record(batch []*encoded, reply reply) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	reply.usage.Requests = 1
	r.result.Add(reply.usage)
	for i, answer := range reply.answers {
		r.result.Answers[batch[i].index] = answer
	}
	if reply.answers != nil {
		r.replies++
	}
	return r.replies
}
