// Package replay measures what pruning would have saved and missed on recorded sessions.
//
// Each session grows one request at a time in a store in memory, through the
// same [engine.Engine] as the hooks, so the planner never sees the future. Only
// the scorer does: it knows what each real reply took from its history.
package replay

import (
	"context"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/engine"
	"github.com/jevctx/jevctx/render/settings"
)

// Options say how to replay.
type Options struct {
	Layers settings.Layers
	// Thresholds are compared from one set of verdicts. With none, the setting in force is used.
	Thresholds []string
	// Done, if set, is called as each transcript is finished, from any goroutine.
	Done func()
}

// A Report is the outcome of a replay. Every list of rows has the same policies in the same order:
// no pruning, the other baselines, and then jevctx at each threshold.
type Report struct {
	Requests int       `json:"requests"`
	Total    []Row     `json:"total"`
	Sessions []Session `json:"sessions"`
	Skipped  []Skipped `json:"skipped,omitempty"`
}

// A Session is the outcome for one transcript.
type Session struct {
	Name     string       `json:"name"`
	Model    string       `json:"model,omitempty"`
	Requests int          `json:"requests"`
	Cache    render.Cache `json:"cache"`
	Rows     []Row        `json:"policies"`
}

// A Skipped is a transcript that could not be replayed.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
	Err    error  `json:"-"`
}

// A Row is how one policy did.
type Row struct {
	Policy   string `json:"policy"`
	Baseline bool   `json:"baseline"`
	// Bill and Tokens are relative to no pruning, and Worst is the highest bill of any one session.
	Bill   float64 `json:"bill"`
	Tokens float64 `json:"tokens"`
	Worst  float64 `json:"worst"`
	// Misses counts the requests whose reply used something that was out of view.
	Misses      int     `json:"misses"`
	MissPercent float64 `json:"miss_percent"`
	// Rewrites counts changes to sent text while the cache was warm, and Unseen the results shortened on arrival.
	Rewrites int `json:"rewrites"`
	Unseen   int `json:"unseen"`
	// ThinkingDropped counts the signed blocks that had to be left out. It is not worked out for baselines.
	ThinkingDropped int `json:"thinking_dropped"`
	// Cost is the bill in tokens at the price of uncached input, and Sent the tokens themselves.
	Cost float64 `json:"cost_tokens"`
	Sent float64 `json:"sent_tokens"`
	// Fee is what Jev charged, in US dollars. It is not part of the bill.
	Fee float64 `json:"fee_usd"`
}

// Run replays transcripts. One that fails is listed as skipped.
func Run(ctx context.Context, files []branch.Gathered, options Options) (*Report, error) {
	sessions, failures := make([]Session, len(files)), make([]error, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() error {
			sessions[i], failures[i] = replayFile(ctx, file, options)
			if options.Done != nil {
				options.Done()
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	report := &Report{}
	for i, session := range sessions {
		if failures[i] != nil {
			report.Skipped = append(report.Skipped, Skipped{files[i].Label, failures[i].Error(), failures[i]})
		} else {
			report.Add(session)
		}
	}
	return report, nil
}

// Add puts a session in the report and its totals.
func (r *Report) Add(session Session) {
	if r.Total == nil {
		r.Total = make([]Row, len(session.Rows))
	}
	r.Sessions, r.Requests = append(r.Sessions, session), r.Requests+session.Requests
	for i, row := range session.Rows {
		sum := &r.Total[i]
		sum.Policy, sum.Baseline, sum.Worst = row.Policy, row.Baseline, max(sum.Worst, row.Worst)
		sum.Misses, sum.Rewrites, sum.Unseen = sum.Misses+row.Misses, sum.Rewrites+row.Rewrites, sum.Unseen+row.Unseen
		sum.Cost, sum.Sent, sum.Fee, sum.ThinkingDropped = sum.Cost+row.Cost, sum.Sent+row.Sent, sum.Fee+row.Fee, sum.ThinkingDropped+row.ThinkingDropped
		sum.relate(r.Total[0], r.Requests)
	}
}

func (r *Row) relate(unpruned Row, requests int) {
	r.Bill, r.Tokens, r.MissPercent = r.Cost/unpruned.Cost, r.Sent/unpruned.Sent, 100*float64(r.Misses)/float64(requests)
}

func (s *Session) add(policy string, baseline bool, t tally) {
	s.Rows = append(s.Rows, Row{
		Policy: policy, Baseline: baseline, Misses: t.misses, Rewrites: t.rewrites, Unseen: t.unseen,
		ThinkingDropped: t.thinking, Cost: t.bill, Sent: t.tokens, Fee: t.fee,
	})
	row := &s.Rows[len(s.Rows)-1]
	row.relate(s.Rows[0], s.Requests)
	row.Worst = row.Bill
}

var errNoRequests = errors.New("the model never replied, so there is nothing to replay")

func replayFile(ctx context.Context, file branch.Gathered, options Options) (Session, error) {
	input, err := file.Open()
	if err == nil && input.Data == nil {
		input.Data, err = branch.ReadInput(input.Path, nil)
	}
	if err != nil {
		return Session{}, err
	}
	document, err := transcript.Split(input.Data)
	if err != nil {
		return Session{}, err
	}
	layers := options.Layers.With("mode", settings.ModeOn)
	// The scorer prices the cache that the whole session shows.
	eng := newEngine(layers)
	whole, err := eng.Advance(ctx, engine.Request{Branch: branchName, Input: &branch.Input{Data: input.Data}, Trigger: engine.Record})
	if err != nil {
		return Session{}, err
	}
	r := newRecording(hindsight.Read(document), render.CacheOf(whole.Session, whole.Settings))
	session := Session{Name: file.Label, Model: whole.Session.Context().Model, Requests: len(r.Requests), Cache: r.cache}
	for _, baseline := range baselines {
		total, err := r.score(baseline.policy(r))
		if err != nil {
			return session, err
		}
		if total.bill == 0 {
			return session, errNoRequests
		}
		session.add(baseline.name, true, total)
	}
	thresholds, grown, verdicts := options.Thresholds, newGrowing(document), map[int][][]byte{}
	if len(thresholds) == 0 {
		thresholds = []string{""}
	}
	for i, threshold := range thresholds {
		h := host{recording: r, file: grown, engine: newEngine(layers.With("threshold", threshold)), verdicts: verdicts, reuse: i > 0, dropped: map[string]bool{}}
		total, err := h.run(ctx)
		if err != nil {
			return session, err
		}
		name := "jevctx"
		if threshold != "" {
			name += ", threshold " + threshold
		}
		session.add(name, false, total)
	}
	return session, nil
}
