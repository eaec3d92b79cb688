package render

import (
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// DefaultPrice is the price in US dollars of a million uncached input tokens, where the user gives none. It only serves to set Jev's fee against tokens.
const DefaultPrice = 3

// Savings is what pruning did to some requests. All but the recorded counts are estimates.
type Savings struct {
	Requests int `json:"requests"`
	// RawTokens would have been sent without jevctx, and SentTokens were.
	RawTokens  int `json:"raw_tokens"`
	SentTokens int `json:"sent_tokens"`
	// RawCost and Cost are their bills, in tokens at the price of uncached input. Cost includes rewrites and recalls.
	RawCost  float64 `json:"raw_cost_tokens"`
	Cost     float64 `json:"cost_tokens"`
	Rewrites int     `json:"rewrites"`
	Recalls  int     `json:"recalls"`
	// Fee is Jev's, in US dollars. Net is what is saved after it, in tokens at the price of uncached input. It may be negative.
	Fee float64 `json:"fee_usd"`
	Net float64 `json:"net_tokens"`
	// Unapplied counts the sweeps that the recorded usage shows were never sent. Their sessions save nothing.
	Unapplied int      `json:"unapplied_sweeps"`
	Recorded  Recorded `json:"recorded"`
}

// Recorded is the input that providers reported.
type Recorded struct {
	Uncached   int `json:"uncached"`
	CacheRead  int `json:"cache_read"`
	CacheWrite int `json:"cache_write"`
}

// Share returns the net saving as a share of the bill without jevctx.
func (s Savings) Share() float64 { return s.Net / max(s.RawCost, 1) }

func (s *Savings) add(other Savings) {
	s.Requests, s.RawTokens, s.SentTokens = s.Requests+other.Requests, s.RawTokens+other.RawTokens, s.SentTokens+other.SentTokens
	s.RawCost, s.Cost, s.Fee, s.Net = s.RawCost+other.RawCost, s.Cost+other.Cost, s.Fee+other.Fee, s.Net+other.Net
	s.Rewrites, s.Recalls, s.Unapplied = s.Rewrites+other.Rewrites, s.Recalls+other.Recalls, s.Unapplied+other.Unapplied
	s.Recorded.Uncached += other.Recorded.Uncached
	s.Recorded.CacheRead += other.Recorded.CacheRead
	s.Recorded.CacheWrite += other.Recorded.CacheWrite
}

// A Gain adds up savings. What forks share is counted once.
type Gain struct {
	// Price is that of a million uncached input tokens, in US dollars.
	Price    float64       `json:"price_usd"`
	Total    Savings       `json:"total"`
	Sessions []SessionGain `json:"sessions"`
	// Outputs covers pruned output that is on no branch, as from the prune and run commands. Each run counts as read once.
	Outputs Savings `json:"outputs"`

	counted map[objects.ID]bool
}

// A SessionGain is the savings of one branch.
type SessionGain struct {
	Branch string `json:"branch"`
	Savings
}

// NewGain returns an empty sum.
func NewGain(price float64) *Gain {
	return &Gain{Price: price, Sessions: []SessionGain{}, counted: map[objects.ID]bool{}}
}

func (g *Gain) settle(savings *Savings) {
	savings.Net = savings.RawCost - savings.Cost - savings.Fee/g.Price*1e6
	g.Total.add(*savings)
}

// AddSession adds the requests that a session has made.
func (g *Gain) AddSession(s *branch.Session, config settings.Settings) error {
	ledger, err := NewLedger(s, config)
	if err != nil {
		return err
	}
	rounds, err := s.Rounds(settings.JudgeJev)
	if err != nil {
		return err
	}
	applied, unapplied := ledger.Observed()
	ledger.Requests = slices.DeleteFunc(ledger.Requests, func(entry LedgerEntry) bool { return g.counted[s.Records[entry.Record].ID] })
	savings := Savings{Requests: len(ledger.Requests), Unapplied: unapplied}
	savings.RawCost, savings.Cost = ledger.Bills()
	for _, entry := range ledger.Requests {
		g.counted[s.Records[entry.Record].ID] = true
		request := Savings{
			RawTokens: entry.Raw, SentTokens: entry.Sent,
			Recorded: Recorded{entry.Usage.Uncached, entry.Usage.CacheRead, entry.Usage.CacheWrite + entry.Usage.CacheWriteHour},
		}
		if entry.Recall {
			request.Recalls, request.RawTokens = 1, 0
		}
		if entry.Swept && !entry.Cold {
			request.Rewrites = 1
		}
		savings.add(request)
	}
	if unapplied > applied {
		savings.Cost, savings.SentTokens, savings.Rewrites = savings.RawCost, savings.RawTokens, 0
	} else {
		savings.Unapplied = 0
	}
	for _, round := range rounds {
		if !g.counted[round.ID] {
			g.counted[round.ID], savings.Fee = true, savings.Fee+round.Round.Fee
		}
	}
	for _, output := range s.Outputs {
		g.counted[output.ID] = true
	}
	g.settle(&savings)
	g.Sessions = append(g.Sessions, SessionGain{s.Name, savings})
	return nil
}

// AddOutputs adds stored command outputs, after all the sessions. Those that a session has counted add only their fee.
func (g *Gain) AddOutputs(outputs []branch.Output) {
	for _, output := range outputs {
		runs := Savings{Fee: output.Fee}
		if !g.counted[output.ID] {
			runs.RawTokens, runs.SentTokens = int(output.Before.Tokens), int(output.After.Tokens)
			runs.RawCost, runs.Cost = float64(runs.RawTokens), float64(runs.SentTokens)
		}
		g.Outputs.add(runs)
	}
	g.settle(&g.Outputs)
}
