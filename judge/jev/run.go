package jev

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/jevctx/jevctx/objects/task"
)

const (
	parallel    = 16
	maxAttempts = 3
	firstDelay  = 250 * time.Millisecond
	// A firewall that refuses everything gets few splits; each answered request earns more.
	firewallSplits, splitsPerReply = 16, 6
)

// A run is one call of Ask.
type run struct {
	client *Client
	plan   *plan
	slots  chan struct{}
	group  task.Group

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
		split := r.send(ctx, batch)
		if split {
			r.start(ctx, batch[:len(batch)/2])
			r.start(ctx, batch[len(batch)/2:])
		}
	})
}

// send tries a batch, frees its slot, and reports whether to try it again in halves.
func (r *run) send(ctx context.Context, batch []*encoded) (split bool) {
	defer func() { <-r.slots }()
	if r.isHalted() {
		return false
	}
	return r.finish(batch, r.retry(ctx, batch))
}

func (r *run) isHalted() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.halted
}

// finish records how a batch ended, and reports whether to try it in halves.
func (r *run) finish(batch []*encoded, failure *Error) (split bool) {
	if failure == nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(batch) > 1 && failure.Cause == tooLarge {
		return true
	}
	if len(batch) > 1 && failure.Cause == firewall && r.splits < firewallSplits+splitsPerReply*r.replies {
		r.splits++
		return true
	}
	if len(batch) == 1 && (failure.Cause == firewall || failure.Cause == tooLarge) {
		r.result.Refused = append(r.result.Refused, batch[0].index)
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
	delays := backoff.ExponentialBackOff{
		InitialInterval: firstDelay, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: 5 * time.Second,
	}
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
		if failure.Cause == rateLimited && replies > seen {
			attempt = 1
			seen = replies
		}
		delay := max(delays.NextBackOff(), failure.retryAfter)
		deadline, _ := ctx.Deadline()
		if !failure.Cause.isTemporary() || attempt == maxAttempts || time.Until(deadline) < delay {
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
	r.result.add(reply.usage)
	for i, answer := range reply.answers {
		r.result.Answers[batch[i].index] = answer
	}
	if reply.answers != nil {
		r.replies++
	}
	return r.replies
}
