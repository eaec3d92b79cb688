package gain

import (
	"cmp"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/settings"
)

// A Sum collects sessions. A request that several of them hold is credited to the one that was added first,
// unless a later copy knows more. The zero Sum is empty.
type Sum struct {
	// Price, if set, replaces each model's price for a million uncached input tokens, in US dollars.
	Price float64
	// Since, if set, leaves out the requests before that time, and those that have no time.
	Since time.Time
	// By, if set, gives the report groups.
	By Grouping

	sessions []*session
}

// A session is a bill, and the branch that it is of.
type session struct {
	name   string
	source branch.Source
	*bill
}

// A Report is the savings of many sessions.
type Report struct {
	// Price is the one that was given for all models, or else the one assumed for those that are not known.
	Price    float64   `json:"price_usd"`
	Since    time.Time `json:"since,omitzero"`
	Total    Savings   `json:"total"`
	Sessions []Session `json:"sessions"`
	// Outputs covers pruned output that is on no branch, as from the prune and run commands. Each run counts as read once.
	Outputs Savings `json:"outputs"`
	// Groups add up to the total. Days are in order, and other groups start with the one that cost most.
	By     Grouping `json:"by,omitempty"`
	Groups []Group  `json:"groups,omitempty"`
}

// A Session is the savings of one branch.
type Session struct {
	Branch string `json:"branch"`
	Savings
}

// Add adds the requests that a session has made.
func (g *Sum) Add(s *branch.Session, config settings.Settings) error {
	b, err := billOf(s, config)
	if err != nil {
		return err
	}
	g.sessions = append(g.sessions, &session{s.Name, s.Source, b})
	return nil
}

func (g *Sum) priceOf(m model) float64 { return cmp.Or(g.Price, m.price, cost.AssumedPrice) }

func (g *Sum) includes(millis int64) bool { return g.Since.IsZero() || millis >= g.Since.UnixMilli() }

// Report returns the sum, with some stored command outputs. Those that a session holds add only their fee.
func (g *Sum) Report(outputs []branch.Output) *Report {
	report := &Report{Price: g.priceOf(model{}), Since: g.Since, By: g.By, Sessions: make([]Session, len(g.sessions))}
	groups := newGroups(g.By)
	credited := g.creditedCopies()
	paidRounds := map[uint64]bool{}
	for i, s := range g.sessions {
		report.Sessions[i].Branch = s.name
		own := &report.Sessions[i].Savings
		for r := range s.requests {
			request := &s.requests[r]
			if credited[request.key] != request || !g.includes(request.time) {
				continue
			}
			m := s.models[request.model]
			for _, savings := range [...]*Savings{own, &report.Total, groups.of(&s.source, m.name, request.time)} {
				savings.addRequest(request, g.priceOf(m))
			}
		}
		// A verdict has no time, so its fee goes with the session's last request.
		m, millis := s.lastRequest()
		if fee := s.unpaidFees(paidRounds); fee > 0 && g.includes(millis) {
			for _, savings := range [...]*Savings{own, &report.Total, groups.of(&s.source, settings.JudgeJev, millis)} {
				savings.addFee(fee, g.priceOf(m))
			}
		}
	}
	g.addOutputs(report, groups, outputs)
	report.Groups = groups.list()
	return report
}

// creditedCopies chooses the copy of each request that counts.
func (g *Sum) creditedCopies() map[uint64]*request {
	count := 0
	for _, s := range g.sessions {
		count += len(s.requests)
	}
	credited := make(map[uint64]*request, count)
	for _, s := range g.sessions {
		for r := range s.requests {
			request := &s.requests[r]
			if held := credited[request.key]; held == nil || request.knowsMoreThan(held) {
				credited[request.key] = request
			}
		}
	}
	return credited
}

func (b *bill) lastRequest() (m model, millis int64) {
	if len(b.requests) == 0 {
		return model{}, 0
	}
	last := &b.requests[len(b.requests)-1]
	return b.models[last.model], last.time
}

// unpaidFees adds up the fees of the rounds that are not yet paid, and marks them as paid.
func (b *bill) unpaidFees(paid map[uint64]bool) (dollars float64) {
	for _, fee := range b.fees {
		if !paid[fee.round] {
			paid[fee.round] = true
			dollars += fee.dollars
		}
	}
	return dollars
}

// mostOutput is the most of one command's output that any host sends, in estimated tokens: Pi's and OpenCode's 50 KB.
const mostOutput = 12_800

func (g *Sum) addOutputs(report *Report, groups *groups, outputs []branch.Output) {
	inSession := map[uint64]bool{}
	for _, s := range g.sessions {
		for _, id := range s.outputs {
			inSession[id] = true
		}
	}
	for _, output := range outputs {
		isCounted := inSession[shortID(output.ID)]
		if !g.includes(output.Time.UnixMilli()) || isCounted && output.Fee == 0 {
			continue
		}
		var raw, sent int
		if !isCounted {
			most := int64(output.Runs) * mostOutput
			raw = int(min(output.Before.Tokens, most))
			sent = int(min(output.After.Tokens, most))
		}
		group := groups.of(&branch.Source{Host: output.Host, Folder: output.Folder}, "", output.Time.UnixMilli())
		for _, savings := range [...]*Savings{&report.Outputs, &report.Total, group} {
			savings.addBills(float64(raw), float64(sent), report.Price)
			savings.addFee(output.Fee, report.Price)
			savings.RawTokens += raw
			savings.SentTokens += sent
		}
	}
}
