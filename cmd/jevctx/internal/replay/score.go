package replay

import (
	"math"
	"time"

	"github.com/jevctx/jevctx/render/cost"
)

// A policy changes the view before a request.
type policy func(now *step, v *view) error

// Levers lower a bill by other means than pruning.
type levers struct {
	// keepWarm renews the cache in pauses.
	keepWarm bool
	// deferred is the tokens of tool definitions that are left out of every request.
	deferred float64
}

// A scorer prices one session under one policy, a request at a time.
type scorer struct {
	*recording
	levers
	view     *view
	recalled recalls
	window   *window
	// compacted says that the transcript has a summary since the last billed request.
	compacted bool
	// lastModel and lastSize describe that request. The model is nil before the first.
	lastModel *cost.Model
	lastSize  float64
	total     Row
}

// score prices every request under a policy.
func (r *recording) score(prune policy, with levers) (Row, error) {
	s := scorer{recording: r, levers: with, window: newWindow(r)}
	for number, now := range r.steps {
		if s.view == nil || now.history != s.view.history {
			s.view = newView(now.history, r.meter)
			s.recalled = recalls{}
		}
		s.compacted = s.compacted || now.Compacted
		if now.billed {
			s.bridgePause(&now)
		}
		if now.request >= 0 {
			if err := prune(&now, s.view); err != nil {
				return Row{}, err
			}
		}
		if now.billed {
			sent := s.send(number, &now)
			s.chargeMisses(number, &now, sent)
			s.chargeSideRequests(&now)
		}
	}
	// Nobody knows that a session has ended, so its last pause gets renewals too.
	s.renew(math.MaxInt64)
	return s.total, nil
}

// bridgePause pays for the renewals before a request, and gives it the cache that they keep.
func (s *scorer) bridgePause(now *step) {
	sinceRenewal := now.Pause - s.renew(now.Pause)
	needed := now.Model.Expired(now.Pause) && !now.Model.Expired(sinceRenewal)
	if needed && !s.compacted && now.Model == s.lastModel {
		now.keptWarm = true
		now.Cold = false
		now.Without.Cached = now.cachedIfAlive
	}
}

// renew pays for the renewals of the last request in a pause, and returns how far into the pause the last one came.
func (s *scorer) renew(pause time.Duration) time.Duration {
	if !s.keepWarm || s.lastModel == nil || !s.lastModel.WorthRenewing(s.lastSize) {
		return 0
	}
	interval := cost.RenewalInterval(s.lastModel.Lifetime)
	count := max(0, min(cost.MostRenewals, pause/interval))
	for range count {
		s.total.Renewals++
		s.total.RenewalDollars += s.charge(s.lastModel, cost.Tokens{Input: s.lastSize, Cached: s.lastSize})
	}
	return count * interval
}

// send pays for a request, and for a summary before it, and returns its size.
func (s *scorer) send(number int, now *step) cost.Tokens {
	s.total.Unseen += s.view.send(now.items)
	sent := now.Model.Translate(now.Without, s.view.whole, s.view.layout, s.meter.Prefix, now.Cold)
	edited := s.view.layout.Edited()
	wasWarm := now.Without.Cached > now.Without.Input/2
	if edited && wasWarm {
		s.total.Rewrites++
	}

	recalled := s.recalled.tokensAt(number)
	if !edited && sent.Cached > sent.Input/2 {
		sent.Cached += recalled
	}
	sent.Input += recalled

	deferred := min(s.deferred, s.meter.Prefix, sent.Input)
	sent.Input -= deferred
	sent.Cached = max(0, sent.Cached-deferred)

	lost := !wasWarm || edited && !now.Model.KeepsPrefix
	sent, summary := s.window.fit(now, sent, s.compacted, lost)
	if summary.Input > 0 {
		s.total.Summaries++
		s.total.summaryDollars += s.charge(now.Model, summary)
	}

	s.charge(now.Model, sent)
	s.total.Sent += sent.Input
	s.compacted = false
	s.lastModel = now.Model
	s.lastSize = sent.Input
	return sent
}

// chargeMisses pays for one more request, with the recalled blocks, if the real reply used something out of view.
func (s *scorer) chargeMisses(number int, now *step, sent cost.Tokens) {
	if now.request < 0 || len(s.view.shownByBlock) == 0 {
		return
	}
	missed := s.recalled.missed(s.Requests[now.request].Needs, s.view.shownByBlock)
	if len(missed) == 0 {
		return
	}
	extra := cost.Tokens{Input: sent.Input, Cached: sent.Input, Output: recallCall}
	for _, block := range missed {
		// Whole numbers add up to the same in any order.
		tokens := math.Ceil(s.blockSize(block))
		s.recalled[block] = recall{number, tokens}
		extra.Input += tokens
	}
	s.total.Misses++
	s.charge(now.Model, extra)
}

// chargeSideRequests pays for an advisor's requests and for recorded compactions, which cost every policy the same.
func (s *scorer) chargeSideRequests(now *step) {
	for _, side := range now.Side {
		// The window moves the summary of a full context to where the policy needs it, and pays for it there.
		if side.Compaction && s.window.wasFull() {
			continue
		}
		dollars := side.Bill() * dollarsEach(side.Model)
		s.total.Dollars += dollars
		s.total.Cost += dollars / dollarsEach(now.Model)
		if side.Compaction {
			s.total.summaryDollars += dollars
		}
	}
}

// charge adds a request to the bill, and returns its price in dollars.
func (s *scorer) charge(model *cost.Model, request cost.Tokens) float64 {
	price := model.Price(request)
	dollars := price * dollarsEach(model)
	s.total.Cost += price
	s.total.Dollars += dollars
	return dollars
}
