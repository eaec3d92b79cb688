package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

const (
	branchName = "replay"
	// compactsEvery is the fewest requests from one compaction to the next that Claude Code allows within a turn.
	compactsEvery = 4
)

// A runner runs jevctx on one session, as often as there are settings to compare.
type runner struct {
	*recording
	file   *growingFile
	layers settings.Layers
	// verdicts holds Jev's answers in the first run, by the request that they preceded. Later runs reuse them.
	verdicts map[int][][]byte
}

func newRunner(r *recording, layers settings.Layers) *runner {
	return &runner{
		recording: r, file: newGrowingFile(r.document),
		layers: layers.With("mode", settings.ModeOn), verdicts: map[int][][]byte{},
	}
}

// run scores jevctx under a setup. An empty threshold is the one in force.
func (r *runner) run(ctx context.Context, threshold string, under setup) (Row, error) {
	h := r.newHost(threshold, under)
	total, err := r.score(func(now *step, v *view) error { return h.beforeRequest(ctx, now, v) }, under.levers)
	if err != nil {
		return Row{}, err
	}
	rounds, err := h.session.Rounds(settings.JudgeJev)
	if err != nil {
		return Row{}, fmt.Errorf("add up Jev's fee: %w", err)
	}
	for _, round := range rounds {
		total.Fee += round.Round.Fee
	}
	total.Dollars += total.Fee
	total.Cost += total.Fee / dollarsEach(&r.model)
	total.ThinkingDropped = len(h.dropped)
	return total, nil
}

// A host drives a manager as a plugin does: it imports after each turn, and plans before each request.
type host struct {
	*runner
	setup
	manager *sessions.Manager
	// session is the state after the last request, and records how many of the file's it has.
	session *branch.Session
	records int
	// wait counts the coming requests before which the host cannot sweep.
	wait int
	// view has been brought up to this version of the session's.
	view    *view
	version int
	// dropped holds the signatures of the thinking that was left out.
	dropped map[string]bool
}

func (r *runner) newHost(threshold string, under setup) *host {
	layers := r.layers.With("threshold", threshold).With("sweeps", under.sweeps).With("model", r.config.Model)
	if under.byCompaction {
		// A compaction can change only the text of results.
		layers = layers.With("scope", settings.ScopeResults)
	}
	return &host{runner: r, setup: under, manager: newManager(layers), dropped: map[string]bool{}}
}

func newManager(layers settings.Layers) *sessions.Manager {
	return sessions.New(objects.Memory(), sessions.Options{Layers: layers, Unmeasured: true})
}

// beforeRequest is jevctx's policy.
func (h *host) beforeRequest(ctx context.Context, now *step, v *view) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	request := &h.Requests[now.request]
	newest := h.Blocks[request.History[len(request.History)-1]]
	if startsTurn := now.request > 0 && newest.Kind != judge.Result; startsTurn {
		h.wait = 0
		if err := h.afterTurn(ctx, now.request); err != nil {
			return err
		}
	}

	var next sessions.Upcoming
	if now.keptWarm {
		next.Cache = plan.Warm
	}
	outcome, err := h.manager.BeforeRequest(ctx, h.growTo(request.Records), next)
	if err != nil {
		return fmt.Errorf("plan request %d: %w", now.request+1, err)
	}
	defer outcome.Close()
	h.session = outcome.Session

	swept := slices.ContainsFunc(outcome.Plan.Changes, func(d branch.Decision) bool { return d.Cause != branch.Admission })
	h.wait = max(0, h.wait-1)
	if swept && h.byCompaction {
		h.wait = compactsEvery - 1
	}
	switch version := h.session.Views.Version; {
	case v != h.view || swept && version != h.version:
		h.showAll(outcome.View(), v)
	case version != h.version:
		h.showFrom(h.session.Unseen(), outcome.View(), v)
	}
	h.view = v
	h.version = h.session.Views.Version
	return nil
}

// showAll makes the scorer's view the one that is sent.
func (h *host) showAll(sent *render.View, v *view) {
	hidden := h.showFrom(0, sent, v)
	for _, index := range sent.DroppedThinking() {
		hidden[h.hide(v, index, branch.Decision{})] = true
	}
	for item := range v.shown {
		if !hidden[item] {
			v.restore(item)
		}
	}
}

// showFrom applies the decisions from an index on to the scorer's view, and returns the items of it that they hide.
func (h *host) showFrom(first int, sent *render.View, v *view) map[int]bool {
	hidden := map[int]bool{}
	items := h.session.Items()
	for index := first; index < len(items); index++ {
		decision := sent.Decision(&items[index])
		if decision.Hides() {
			hidden[h.hide(v, index, decision)] = true
		}
		if decision.Action == branch.Drop && items[index].Kind == transcript.Result {
			hidden[h.hide(v, h.session.CallOf(index), branch.Decision{})] = true
		}
	}
	return hidden
}

// hide shows a decision's text, if it has any, in place of the session's item at an index.
// It returns that item's index in the view, or -1 if the view lacks it.
func (h *host) hide(v *view, index int, decision branch.Decision) int {
	hidden := &h.session.Items()[index]
	if hidden.Kind == transcript.Thinking {
		h.dropped[hidden.Signature] = true
	}
	item, known := v.places[hindsight.PlaceOf(hidden.Item)]
	if !known {
		return -1
	}
	v.show(item, decision.Shown, decision.Tokens)
	return item
}

// afterTurn has Jev, if it is the judge, score the turn that ended before a request.
func (h *host) afterTurn(ctx context.Context, request int) error {
	if h.config.Judge != settings.JudgeJev {
		return nil
	}
	// The prompt that starts the next turn has yet to be typed.
	isAgents := func(block transcript.Block) bool { return block.Role >= transcript.Assistant }
	records := h.Requests[request].Records
	for records > h.Requests[request-1].Records+1 && !slices.ContainsFunc(h.Entries[records-1].Blocks, isAgents) {
		records--
	}
	update := h.growTo(records)
	known := len(h.session.Verdicts)
	verdicts, asked := h.verdicts[request]

	var outcome *sessions.Outcome
	var err error
	if asked {
		outcome, err = h.manager.AddVerdicts(ctx, update, verdicts)
	} else {
		outcome, err = h.manager.AfterTurn(ctx, update)
	}
	if err != nil {
		return fmt.Errorf("judge the turn before request %d: %w", request+1, err)
	}
	defer outcome.Close()
	// Figures that were partly the local judge's would pass for Jev's.
	if len(outcome.Warnings) > 0 {
		return errors.Join(outcome.Warnings...)
	}
	h.session = outcome.Session
	if !asked {
		h.verdicts[request], err = h.session.ReadVerdicts(h.session.Verdicts[known:])
	}
	return err
}

// growTo returns the update that brings the branch to so many records.
func (h *host) growTo(records int) sessions.Update {
	update := sessions.Update{Branch: branchName, Input: h.file.grow(h.records, records)}
	h.records = records
	if h.wait > 0 {
		update.Flags = map[string]string{"sweeps": settings.SweepsOff}
	}
	return update
}
