package gain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/settings"
)

// A bill is all that a [Sum] needs of one state of a session. It holds no text, so that it is cheap to cache.
type bill struct {
	models   []model
	requests []request
	fees     []fee
	// outputs are the stored command outputs that the session holds, by [shortID].
	outputs []uint64
}

// A model has its list price for a million uncached input tokens, or zero if that is not known.
type model struct {
	name  string
	price float64
}

// A request is one line of a bill. Its amounts are in input tokens, so that any price can be applied.
type request struct {
	// key is the same for the copies of the request in other sessions.
	key uint64
	// time is in Unix milliseconds, or zero. model is an index into the bill's models.
	time  int64
	model int
	traits
	without, with, savedByRenewals float64
	rawTokens, sentTokens          int
	recorded                       Recorded
}

// traits are the ways in which a request counts in [Savings].
type traits uint8

const (
	unpriced traits = 1 << iota
	rewrite
	recall
	unapplied
	renewal
)

func (t traits) is(trait traits) bool { return t&trait != 0 }

func (t *traits) set(trait traits, holds bool) {
	if holds {
		*t |= trait
	}
}

// A fee is what one round of questions to Jev cost.
type fee struct {
	round   uint64
	dollars float64
}

func shortID(id objects.ID) uint64 { return xxh3.Hash(id[:]) }

// Ledger returns the requests of a session, with the recalls among them known by their calls.
func Ledger(s *branch.Session, config settings.Settings) ([]cost.Entry, error) {
	var failure error
	entries := cost.NewMeter(s, config).Ledger(func(part *branch.Session, calls []int) []bool {
		recalls, err := findRecalls(part, calls)
		failure = cmp.Or(failure, err)
		return recalls
	})
	if failure != nil {
		return nil, fmt.Errorf("read the calls of %s: %w", s.Name, failure)
	}
	return entries, nil
}

// findRecalls says which calls fetch hidden text. It reads only the few whose arguments could.
func findRecalls(s *branch.Session, calls []int) ([]bool, error) {
	recalls := make([]bool, len(calls))
	var unsure []branch.Item
	var places []int
	for i, index := range calls {
		item := &s.Items()[index]
		recalls[i] = call.ToolAction(item.Tool) == call.Recall
		if item.MayRecall {
			unsure = append(unsure, *item)
			places = append(places, i)
		}
	}
	arguments, err := s.TextsOf(unsure)
	for n, text := range arguments {
		recalls[places[n]] = call.Parse(unsure[n].Tool, text).Action == call.Recall
	}
	return recalls, err
}

func billOf(s *branch.Session, config settings.Settings) (*bill, error) {
	fees, err := feesOf(s)
	if err != nil {
		return nil, err
	}
	entries, err := Ledger(s, config)
	if err != nil {
		return nil, err
	}
	b := &bill{requests: make([]request, 0, len(entries)), fees: fees}
	for i := range entries {
		b.add(&entries[i], entries[i].KeyIn(s).Hash())
	}
	for _, output := range s.Outputs {
		b.outputs = append(b.outputs, shortID(output.ID))
	}
	return b, nil
}

func feesOf(s *branch.Session) (fees []fee, err error) {
	rounds, err := s.Rounds(settings.JudgeJev)
	if err != nil {
		return nil, fmt.Errorf("read Jev's fees in %s: %w", s.Name, err)
	}
	for _, round := range rounds {
		fees = append(fees, fee{shortID(round.ID), round.Round.Fee})
	}
	return fees, nil
}

func (b *bill) add(entry *cost.Entry, key uint64) {
	r := request{
		key:        key,
		time:       entry.Time,
		model:      b.indexOf(model{entry.Model.Name, entry.Model.Input}),
		rawTokens:  int(entry.Without.Input + entry.Avoided.Input),
		sentTokens: int(entry.With.Input),
		recorded:   recordedIn(entry.Usage),
	}
	r.without, r.with = entry.Charged()
	_, r.savedByRenewals = entry.RenewalBills()
	r.set(unpriced, entry.Model.Input == 0)
	r.set(rewrite, entry.Swept && !entry.Cold)
	r.set(recall, entry.Recall)
	r.set(unapplied, entry.Unapplied)
	r.set(renewal, entry.IsOwnRenewal())
	b.requests = append(b.requests, r)
	for i := range entry.Side {
		b.addSide(&entry.Side[i], key+1+uint64(i), entry.Time)
	}
}

func (b *bill) addSide(side *cost.SideRequest, key uint64, millis int64) {
	r := request{
		key:        key,
		time:       millis,
		model:      b.indexOf(model{side.Model.Name, side.Model.Input}),
		without:    side.Bill(),
		with:       side.Bill(),
		rawTokens:  side.Usage.Billed(),
		sentTokens: side.Usage.Billed(),
		recorded:   recordedIn(side.Usage),
	}
	r.set(unpriced, side.Model.Input == 0)
	b.requests = append(b.requests, r)
}

func recordedIn(u transcript.Usage) Recorded {
	return Recorded{
		Uncached:   u.Uncached,
		CacheRead:  u.CacheRead,
		CacheWrite: u.CacheWrite + u.CacheWriteHour,
		Output:     u.Output,
	}
}

func (b *bill) indexOf(m model) int {
	if !slices.Contains(b.models, m) {
		b.models = append(b.models, m)
	}
	return slices.Index(b.models, m)
}

// knowsMoreThan compares two copies of a request. A copy may have lost its usage, or the decisions that it was sent with.
func (r *request) knowsMoreThan(other *request) bool {
	if own, others := r.recorded.input(), other.recorded.input(); own != others {
		return own > others
	}
	return r.without != r.with && other.without == other.with
}
