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

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest"
	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/objects/task"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// Flagship is the model that stands for the current flagship of a session's vendor.
const Flagship = "flagship"

// Options say how to replay.
type Options struct {
	Layers settings.Layers
	User   User
	// Thresholds are compared from one set of verdicts. With none, the setting in force is used.
	Thresholds []string
	// Model, if set, is the model to run and price every session as, or [Flagship].
	Model string
	// ShortCache gives Claude Code's sessions the five-minute cache of an API key, whatever they recorded.
	ShortCache bool
	// Own says that these are the user's own sessions. Their usage then tells of the user's login,
	// and a request that several of them hold, as a fork does its parent's, counts once.
	Own bool
	// Done, if set, is called as each transcript is finished, from any goroutine.
	Done func()
}

// layersFor returns the settings under which to replay a transcript of some format.
func (o *Options) layersFor(format transcript.Format) settings.Layers {
	if o.ShortCache && format == transcript.Claude {
		return o.Layers.With("cache-ttl", "5m")
	}
	return o.Layers
}

// Run replays transcripts. One that fails is listed as skipped.
func Run(ctx context.Context, files []ingest.File, options Options) (*Report, error) {
	replayed := make([]Session, len(files))
	failures := make([]error, len(files))
	var group task.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	// The transcripts claim their requests in order, so that the outcome does not depend on timing.
	known := map[cost.RequestKey]bool{}
	previous := make(chan struct{})
	close(previous)
	for i, file := range files {
		turn, claimed := previous, make(chan struct{})
		previous = claimed
		read := func() (*recording, error) {
			defer close(claimed)
			r, err := readFile(ctx, file, options)
			<-turn
			if err == nil && options.Own {
				err = r.leaveOut(known)
			}
			return r, err
		}
		group.Go(func() {
			r, err := read()
			if err == nil {
				replayed[i], err = r.replay(ctx, file.Label, options)
			}
			failures[i] = err
			if options.Done != nil {
				options.Done()
			}
		})
	}
	group.Wait()
	if err := ctx.Err(); err != nil {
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

func readFile(ctx context.Context, file ingest.File, options Options) (*recording, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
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
	update := sessions.Update{Branch: branchName, Input: &branch.Input{Data: input.Data}}
	var needs *hindsight.Session
	var background task.Group
	background.Go(func() { needs = hindsight.Read(document) })
	whole, err := newManager(options.layersFor(document.Format)).Record(ctx, update)
	background.Wait()
	if err != nil {
		return nil, err
	}
	config := whole.Settings
	config.Model = cmp.Or(options.Model, config.Model)
	if config.Model == Flagship {
		config.Model = cost.Flagship(whole.Session.Context().Model)
	}
	return newRecording(document, needs, whole.Session, config), nil
}

var errNoRequests = errors.New("the model never replied, so there is nothing to replay")

// replay scores the baselines, and then jevctx.
func (r *recording) replay(ctx context.Context, name string, options Options) (Session, error) {
	session := r.newSession(name, options.User)
	for _, baseline := range baselines {
		row, err := r.score(baseline.policy(), levers{})
		if err != nil {
			return session, err
		}
		if session.Requests == 0 || row.Sent == 0 {
			return session, errNoRequests
		}
		session.add(baseline.name, true, row)
	}
	session.alone.Spending = r.spending(session.Rows[0])
	if err := r.addOwnRows(ctx, &session, options); err != nil {
		return session, err
	}
	own := session.Rows[len(baselines)]
	session.Bill = own.Bill
	session.Cost = own.Cost
	session.RawCost = session.Rows[0].Cost
	session.Misses = own.Misses
	return session, nil
}

func (r *recording) newSession(name string, user User) Session {
	agent := user.agentOf(r.document.Format)
	session := Session{Name: name, Agent: agent.Name, Model: r.model.Name, Cache: r.model.CacheTerms()}
	for _, now := range r.steps {
		if !now.billed || now.Renewal {
			continue
		}
		session.Requests++
		if now.Model.Input == 0 {
			agent.Unpriced = 1
		}
		if now.Usage.Billed() == 0 {
			agent.Unmetered = 1
		}
	}
	session.alone = agent
	return session
}

// addOwnRows runs jevctx at each threshold, and at the first with each setting that the user has not chosen.
func (r *recording) addOwnRows(ctx context.Context, session *Session, options Options) error {
	login := r.loginOf(options)
	own, others := r.setups(login, options.User)
	if login != "" {
		session.alone.Logins = []Login{login}
		session.alone.DeferredTokens = options.User.DeferredTokens
	}
	thresholds := options.Thresholds
	if len(thresholds) == 0 {
		thresholds = []string{""}
	}
	runs := newRunner(r, options.layersFor(r.document.Format))
	for _, threshold := range thresholds {
		row, err := runs.run(ctx, threshold, own)
		if err != nil {
			return err
		}
		name := "jevctx"
		if threshold != "" {
			name += ", threshold " + threshold
		}
		session.add(name, false, row)
	}
	first := session.Rows[len(baselines)]
	for _, other := range others {
		row, err := runs.run(ctx, thresholds[0], other.setup)
		if err != nil {
			return err
		}
		session.alone.Choices = append(session.alone.Choices, Choice{
			Setting: other.setting, Command: "jevctx config " + other.setting, Caveat: other.caveat,
			Dollars: first.Dollars - row.Dollars, Misses: row.Misses - first.Misses,
		})
	}
	return nil
}
