// Package replay measures what pruning would have saved and missed on recorded sessions.
//
// Each session grows one request at a time in a store in memory, through the
// same [sessions.Manager] as the hooks, so the planner never sees the future. Only
// the scorer does: it knows what each real reply took from its history.
package replay

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/ingest"
	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// Flagship is the model that stands for the current flagship of a session's vendor.
const Flagship = "flagship"

// Options say how to replay.
type Options struct {
	Layers settings.Layers
	// Thresholds are compared from one set of verdicts. With none, the setting in force is used.
	Thresholds []string
	// Model, if set, is the model to run and price every session as. [Flagship] stands for that of each session's vendor.
	Model string
	// Once says to leave out the requests that an earlier transcript holds too, as a fork does its parent's.
	Once bool
	// Done, if set, is called as each transcript is finished, from any goroutine.
	Done func()
}

// Run replays transcripts. One that fails is listed as skipped.
func Run(ctx context.Context, files []ingest.File, options Options) (*Report, error) {
	replayed, failures := make([]Session, len(files)), make([]error, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	// The set of known requests passes from each transcript to the next, so that the outcome does not depend on timing.
	next := make(chan map[cost.RequestKey]bool, 1)
	next <- map[cost.RequestKey]bool{}
	for i, file := range files {
		from, to := next, make(chan map[cost.RequestKey]bool, 1)
		next = to
		group.Go(func() error {
			r, err := readFile(ctx, file, options)
			known := <-from
			if err == nil && options.Once {
				err = r.leaveOut(known)
			}
			to <- known
			if failures[i] = err; err == nil {
				replayed[i], failures[i] = r.replay(ctx, file.Label, options)
			}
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
	for i, session := range replayed {
		if failures[i] != nil {
			report.Skipped = append(report.Skipped, Skipped{files[i].Label, failures[i].Error(), failures[i]})
		} else {
			report.add(session)
		}
	}
	slices.SortStableFunc(report.Agents, func(a, b *Agent) int { return cmp.Compare(b.Rows[0].Dollars, a.Rows[0].Dollars) })
	return report, nil
}

var errNoRequests = errors.New("the model never replied, so there is nothing to replay")

func readFile(ctx context.Context, file ingest.File, options Options) (*recording, error) {
	input, err := file.Open()
	if err == nil && input.Data == nil {
		input.Data, err = stream.Read(input.Path, nil)
	}
	if err != nil {
		return nil, err
	}
	document, err := transcript.Split(input.Data)
	if err != nil {
		return nil, err
	}
	// The scorer knows the whole session.
	manager := newManager(options.Layers)
	whole, err := manager.Record(ctx, sessions.Update{Branch: branchName, Input: &branch.Input{Data: input.Data}})
	if err != nil {
		return nil, err
	}
	config := whole.Settings
	if config.Model = cmp.Or(options.Model, config.Model); config.Model == Flagship {
		config.Model = cost.Flagship(whole.Session.Context().Model)
	}
	return newRecording(document, whole.Session, config), nil
}

func (r *recording) replay(ctx context.Context, name string, options Options) (Session, error) {
	layers, config, document := options.Layers.With("mode", settings.ModeOn), r.config, r.document
	session := Session{Name: name, Model: r.meter.Name, Cache: r.meter.CacheTerms(), alone: agentOf(document.Format)}
	session.Agent, session.alone.Spending = session.alone.Name, r.spending()
	for _, now := range r.steps {
		if now.billed && !now.Renewal {
			session.Requests++
			if now.Model.Input == 0 {
				session.alone.Unpriced = 1
			}
			if now.Usage.Billed() == 0 {
				session.alone.Unmetered = 1
			}
		}
	}
	for _, baseline := range baselines {
		row, err := r.score(baseline.policy())
		if err != nil {
			return session, err
		}
		if session.Requests == 0 || row.Sent == 0 {
			return session, errNoRequests
		}
		session.add(baseline.name, true, row)
	}
	var verdicts map[int][][]byte
	if config.Judge == settings.JudgeJev {
		verdicts = map[int][][]byte{}
	}
	thresholds, grown := options.Thresholds, newGrowing(document)
	if len(thresholds) == 0 {
		thresholds = []string{""}
	}
	for i, threshold := range thresholds {
		h := host{recording: r, file: grown, manager: newManager(layers.With("threshold", threshold)), model: config.Model, verdicts: verdicts, reuse: i > 0, dropped: map[string]bool{}}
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
	own := session.Rows[len(baselines)]
	session.Bill, session.Cost, session.RawCost, session.Misses = own.Bill, own.Cost, session.Rows[0].Cost, own.Misses
	return session, nil
}

// agentOf returns the agent that writes a format, with the command that turns pruning on there.
func agentOf(format transcript.Format) Agent {
	for _, host := range []*hosts.Host{hosts.Pi, hosts.OpenCode, hosts.Claude} {
		if host.Format == format {
			return Agent{Name: host.Name, Title: host.Title, Command: "jevctx install " + host.Name}
		}
	}
	if format == hosts.Codex.Format {
		return Agent{Name: hosts.Codex.Name, Title: hosts.Codex.Title, Command: "jevctx wrap codex"}
	}
	return Agent{Name: "other", Title: "Other agents", Command: "jevctx wrap -- COMMAND"}
}
