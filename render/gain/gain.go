// Package gain adds up what was spent on the requests that were sent, and what pruning saved on them.
//
// It is the one source of the amounts of money that jevctx reports about the past. [Of] gives those of one session.
// A [Sum] collects many sessions, counts once a request that several of them hold, and groups the requests.
package gain

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/settings"
)

// Savings is what some requests cost, and what pruning did to them. What they would have cost without it is an estimate.
type Savings struct {
	// SpentDollars is what the requests cost, Jev's Fee included. RawDollars is what they would have cost without
	// jevctx, and NetDollars is the difference, which may be negative.
	SpentDollars float64 `json:"spent_usd"`
	RawDollars   float64 `json:"raw_cost_usd"`
	NetDollars   float64 `json:"net_usd"`
	Fee          float64 `json:"fee_usd"`
	// RawCost and Cost are the bills without and with jevctx, and Net is what is saved after Jev's fee.
	// Each is the number of uncached input tokens that would cost as much.
	RawCost float64 `json:"raw_cost_tokens"`
	Cost    float64 `json:"cost_tokens"`
	Net     float64 `json:"net_tokens"`

	Requests int `json:"requests"`
	// RawTokens would have been sent without jevctx, and SentTokens were.
	RawTokens  int `json:"raw_tokens"`
	SentTokens int `json:"sent_tokens"`
	// Unpriced counts the requests to models whose price is not known.
	Unpriced int `json:"unpriced_requests"`
	Rewrites int `json:"rewrites"`
	Recalls  int `json:"recalls"`
	// Unapplied counts the sweeps that the recorded usage shows were not sent.
	Unapplied int      `json:"unapplied_sweeps"`
	Recorded  Recorded `json:"recorded"`
	Renewals  Renewals `json:"renewals,omitzero"`
}

// Recorded is the tokens that providers reported.
type Recorded struct {
	Uncached   int `json:"uncached"`
	CacheRead  int `json:"cache_read"`
	CacheWrite int `json:"cache_write"`
	Output     int `json:"output"`
}

func (r Recorded) input() int { return r.Uncached + r.CacheRead + r.CacheWrite }

// Renewals are the requests that jevctx made to keep the cache warm. Their dollars are part of the [Savings].
type Renewals struct {
	Count        int     `json:"count"`
	SpentDollars float64 `json:"spent_usd"`
	SavedDollars float64 `json:"saved_usd"`
}

// Share returns the net saving as a share of the bill without jevctx.
func (s Savings) Share() float64 {
	if s.RawDollars == 0 {
		return 0
	}
	return s.NetDollars / s.RawDollars
}

// addBills adds a bill without jevctx and one with it, at the price of a million input tokens.
func (s *Savings) addBills(without, with, price float64) {
	s.RawCost += without
	s.Cost += with
	s.Net += without - with
	s.RawDollars += dollars(without, price)
	s.SpentDollars += dollars(with, price)
	s.NetDollars += dollars(without-with, price)
}

// addFee adds what Jev charged, in dollars.
func (s *Savings) addFee(fee, price float64) {
	s.Fee += fee
	s.SpentDollars += fee
	s.NetDollars -= fee
	s.Net -= fee / price * 1e6
}

func (s *Savings) addRequest(r *request, price float64) {
	s.addBills(r.without, r.with, price)
	s.RawTokens += r.rawTokens
	s.SentTokens += r.sentTokens
	s.Recorded.Uncached += r.recorded.Uncached
	s.Recorded.CacheRead += r.recorded.CacheRead
	s.Recorded.CacheWrite += r.recorded.CacheWrite
	s.Recorded.Output += r.recorded.Output
	s.Renewals.SavedDollars += dollars(r.savedByRenewals, price)
	if r.is(renewal) {
		s.Renewals.Count++
		s.Renewals.SpentDollars += dollars(r.with, price)
		return
	}
	s.Requests++
	if r.is(unpriced) {
		s.Unpriced++
	}
	if r.is(rewrite) {
		s.Rewrites++
	}
	if r.is(recall) {
		s.Recalls++
	}
	if r.is(unapplied) {
		s.Unapplied++
	}
}

func dollars(tokens, pricePerMillion float64) float64 { return tokens * pricePerMillion / 1e6 }

// Of returns the savings of one session.
func Of(s *branch.Session, config settings.Settings) (Savings, error) {
	var sum Sum
	err := sum.Add(s, config)
	return sum.Report(nil).Total, err
}
