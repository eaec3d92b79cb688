// Package gain adds up what pruning has saved on the requests that were sent.
package gain

import (
	"cmp"
	"math"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/settings"
)

// Savings is what pruning did to some requests. What they would have been without jevctx is an estimate.
type Savings struct {
	Requests int `json:"requests"`
	// RawTokens would have been sent without jevctx, and SentTokens were.
	RawTokens  int `json:"raw_tokens"`
	SentTokens int `json:"sent_tokens"`
	// RawCost and Cost are their whole bills, and Net is what is saved after Jev's fee. It may be negative.
	// Each is the number of uncached input tokens that would cost as much.
	RawCost float64 `json:"raw_cost_tokens"`
	Cost    float64 `json:"cost_tokens"`
	Net     float64 `json:"net_tokens"`
	// RawDollars and NetDollars are RawCost and Net at each model's price. Fee is Jev's.
	RawDollars float64 `json:"raw_cost_usd"`
	NetDollars float64 `json:"net_usd"`
	Fee        float64 `json:"fee_usd"`
	// Unpriced counts the requests to models whose price is not known.
	Unpriced int `json:"unpriced_requests"`
	Rewrites int `json:"rewrites"`
	Recalls  int `json:"recalls"`
	// Unapplied counts the sweeps that the recorded usage shows were not sent.
	Unapplied int `json:"unapplied_sweeps"`
	// Recorded is the input that providers reported.
	Recorded struct {
		Uncached   int `json:"uncached"`
		CacheRead  int `json:"cache_read"`
		CacheWrite int `json:"cache_write"`
	} `json:"recorded"`
}

// Share returns the net saving as a share of the bill without jevctx.
func (s Savings) Share() float64 {
	if s.RawDollars == 0 {
		return 0
	}
	return s.NetDollars / s.RawDollars
}

func (s *Savings) add(other *Savings) {
	s.Requests, s.RawTokens, s.SentTokens = s.Requests+other.Requests, s.RawTokens+other.RawTokens, s.SentTokens+other.SentTokens
	s.RawCost, s.Cost, s.Net = s.RawCost+other.RawCost, s.Cost+other.Cost, s.Net+other.Net
	s.RawDollars, s.NetDollars, s.Fee = s.RawDollars+other.RawDollars, s.NetDollars+other.NetDollars, s.Fee+other.Fee
	s.Unpriced, s.Rewrites = s.Unpriced+other.Unpriced, s.Rewrites+other.Rewrites
	s.Recalls, s.Unapplied = s.Recalls+other.Recalls, s.Unapplied+other.Unapplied
	s.Recorded.Uncached += other.Recorded.Uncached
	s.Recorded.CacheRead += other.Recorded.CacheRead
	s.Recorded.CacheWrite += other.Recorded.CacheWrite
}

// priced returns the savings between two bills and a fee, at the price of a million input tokens.
func priced(without, with, fee, price float64) Savings {
	return Savings{
		RawCost: without, Cost: with, Net: without - with - fee/price*1e6,
		RawDollars: without * price / 1e6, NetDollars: (without-with)*price/1e6 - fee, Fee: fee,
	}
}

// A Report is the savings of many sessions.
type Report struct {
	// Price is the one that was given for all models, or else the one assumed for those that are not known.
	Price    float64   `json:"price_usd"`
	Total    Savings   `json:"total"`
	Sessions []Session `json:"sessions"`
	// Outputs covers pruned output that is on no branch, as from the prune and run commands. Each run counts as read once.
	Outputs Savings `json:"outputs"`
}

// A Session is the savings of one branch.
type Session struct {
	Branch string `json:"branch"`
	Savings
}

// A Sum collects sessions. A request that several of them hold counts once. The zero Sum is empty.
type Sum struct {
	// Price, if set, replaces each model's price for a million uncached input tokens, in US dollars.
	Price float64
	// Since, if set, leaves out the requests before that time.
	Since time.Time

	sessions []Session
	requests []request
	places   map[cost.RequestKey]int
	// counted holds the rounds of verdicts and the outputs that belong to a session.
	counted map[objects.ID]bool
}

// A request is credited to one of the sessions.
type request struct {
	session int
	Savings
}

// Of returns the savings of one session. It reads the text of the session's calls, if a host feeds it.
func Of(s *branch.Session, config settings.Settings) (Savings, error) {
	var sum Sum
	err := sum.Add(s, config)
	return sum.Report(nil).Total, err
}

// Ledger returns the requests of a session, with the recalls among them known by their calls.
func Ledger(s *branch.Session, config settings.Settings) ([]cost.Entry, error) {
	var failure error
	entries := cost.NewMeter(s, config).Ledger(func(part *branch.Session, calls []int) []bool {
		arguments, err := part.Texts(calls...)
		failure = cmp.Or(failure, err)
		recalls := make([]bool, len(calls))
		for i, text := range arguments {
			recalls[i] = call.Parse(part.Items()[calls[i]].Tool, text).Action == call.Recall
		}
		return recalls
	})
	return entries, failure
}

// Add adds the requests that a session has made.
func (g *Sum) Add(s *branch.Session, config settings.Settings) error {
	entries, err := Ledger(s, config)
	if err != nil {
		return err
	}
	rounds, err := s.Rounds(settings.JudgeJev)
	if err != nil {
		return err
	}
	if g.places == nil {
		g.places, g.counted = map[cost.RequestKey]int{}, map[objects.ID]bool{}
	}
	price, fee := g.priceOf(0), 0.0
	for i := range entries {
		if entries[i].Time < g.Since.UnixMilli() {
			continue
		}
		price = g.priceOf(entries[i].Model.Input)
		g.credit(entries[i].KeyIn(s), request{len(g.sessions), savingsOf(&entries[i], price)})
	}
	for _, round := range rounds {
		if !g.counted[round.ID] {
			g.counted[round.ID], fee = true, fee+round.Round.Fee
		}
	}
	for _, output := range s.Outputs {
		g.counted[output.ID] = true
	}
	g.sessions = append(g.sessions, Session{s.Name, priced(0, 0, fee, price)})
	return nil
}

func (g *Sum) priceOf(listed float64) float64 { return cmp.Or(g.Price, listed, cost.AssumedPrice) }

// credit keeps the copy of a request that knows most: a copy may have lost its usage, or the decisions that it was sent with.
func (g *Sum) credit(key cost.RequestKey, found request) {
	place, known := g.places[key]
	if !known {
		g.places[key], g.requests = len(g.requests), append(g.requests, found)
	} else if held := &g.requests[place]; cmp.Or(found.SentTokens-held.SentTokens, cmp.Compare(math.Abs(found.Net), math.Abs(held.Net))) > 0 {
		*held = found
	}
}

func savingsOf(entry *cost.Entry, price float64) Savings {
	count := func(is bool) int {
		if is {
			return 1
		}
		return 0
	}
	without, with := entry.Bills()
	s := priced(without, with, 0, price)
	s.Requests, s.RawTokens, s.SentTokens = 1, int(entry.Without.Input+entry.Avoided.Input), int(entry.With.Input)
	s.Unpriced, s.Rewrites = count(entry.Model.Input == 0), count(entry.Swept && !entry.Cold)
	s.Recalls, s.Unapplied = count(entry.Recall), count(entry.Unapplied)
	s.Recorded.Uncached, s.Recorded.CacheRead = entry.Usage.Uncached, entry.Usage.CacheRead
	s.Recorded.CacheWrite = entry.Usage.CacheWrite + entry.Usage.CacheWriteHour
	return s
}

// mostOutput is the most of one command's output that any host sends, in estimated tokens: the 50 KB of Pi and OpenCode.
const mostOutput = 12_800

// Report returns the sum, with some stored command outputs. Those that a session holds add only their fee.
func (g *Sum) Report(outputs []branch.Output) *Report {
	report := &Report{Price: g.priceOf(0), Sessions: append([]Session{}, g.sessions...)}
	for i := range g.requests {
		report.Sessions[g.requests[i].session].add(&g.requests[i].Savings)
	}
	for _, output := range outputs {
		var raw, sent int
		if most := int64(output.Runs) * mostOutput; !g.counted[output.ID] {
			raw, sent = int(min(output.Before.Tokens, most)), int(min(output.After.Tokens, most))
		}
		runs := priced(float64(raw), float64(sent), output.Fee, report.Price)
		runs.RawTokens, runs.SentTokens = raw, sent
		report.Outputs.add(&runs)
	}
	report.Total = report.Outputs
	for i := range report.Sessions {
		report.Total.add(&report.Sessions[i].Savings)
	}
	return report
}
