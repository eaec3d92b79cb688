package replay

import (
	"context"
	"errors"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

const (
	branchName = "replay"
	// claudeSweepsEvery is the fewest requests from one sweep to the next that Claude Code allows within a turn.
	claudeSweepsEvery = 4
)

// A growing is a transcript that can be shown as it was at any earlier time.
type growing struct {
	transcript.Document
	// data holds the pieces, and ends the offset after each.
	data []byte
	ends []int
}

func newGrowing(document transcript.Document) *growing {
	g := &growing{Document: document}
	for _, piece := range document.Pieces {
		g.data = append(append(g.data, piece.Gap...), piece.Record...)
		g.ends = append(g.ends, len(g.data))
	}
	return g
}

// grow returns what brings the transcript from its first so many records to so many.
func (g *growing) grow(from, to int) *branch.Input {
	data := g.data[:g.ends[to-1]]
	switch {
	case !g.Lines:
		return &branch.Input{Data: slices.Concat(data, g.Tail)}
	case from == 0:
		return &branch.Input{Data: data}
	}
	return &branch.Input{Data: data[g.ends[from-1]:], Appended: true}
}

// A host drives the engine as a plugin does: it imports after each turn, and plans before each request.
type host struct {
	*recording
	file    *growing
	manager *sessions.Manager
	// verdicts holds Jev's answers by the request that they preceded, or is nil for the local judge.
	// If reuse is set, they take the place of asking.
	verdicts map[int][][]byte
	reuse    bool
	// dropped holds the signatures of the thinking that was left out.
	dropped map[string]bool
	// session is the state after the last request, and records how many of the file's it has.
	session *branch.Session
	records int
	// model, if set, is the one to plan for.
	model string
	// rest counts the coming requests before which the host cannot sweep.
	rest int
	// view has been brought up to this version of the session's.
	view    *view
	version int
}

func newManager(layers settings.Layers) *sessions.Manager {
	return sessions.New(objects.Memory(), sessions.Options{Layers: layers})
}

func (h *host) run(ctx context.Context) (Row, error) {
	total, err := h.score(func(now *step, v *view) error { return h.beforeRequest(ctx, now.request, v) })
	if err != nil {
		return total, err
	}
	rounds, err := h.session.Rounds(settings.JudgeJev)
	for _, round := range rounds {
		total.Fee += round.Round.Fee
	}
	total.Dollars, total.Cost = total.Dollars+total.Fee, total.Cost+total.Fee/dollarsEach(&h.meter.Model)
	total.ThinkingDropped = len(h.dropped)
	return total, err
}

func (h *host) beforeRequest(ctx context.Context, number int, v *view) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	request := &h.Requests[number]
	newTurn := number > 0 && h.Blocks[request.History[len(request.History)-1]].Kind != local.Result
	if newTurn {
		h.rest = 0
	}
	if newTurn && h.verdicts != nil {
		if err := h.afterTurn(ctx, number); err != nil {
			return err
		}
	}
	outcome, err := h.advance(ctx, request.Records, func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
		return h.manager.BeforeRequest(ctx, u, sessions.Upcoming{})
	})
	if err != nil {
		return err
	}
	defer outcome.Close()
	swept := slices.ContainsFunc(outcome.Plan.Changes, func(change branch.Decision) bool { return change.Cause != branch.Admission })
	if h.rest = max(0, h.rest-1); swept && h.file.Format == transcript.Claude {
		h.rest = claudeSweepsEvery - 1
	}
	if now := h.session.Views.Version; v != h.view || now != h.version {
		first := 0
		if v == h.view && !swept {
			first = h.session.Unseen()
		}
		h.view, h.version = v, now
		h.show(outcome.View(), first)
	}
	return nil
}

// show makes the scorer's view the one that the engine sends, from an item on.
func (h *host) show(sent *render.View, first int) {
	items, v, hidden := h.session.Items(), h.view, map[int]bool{}
	hide := func(index int, text string, tokens int) {
		if item, known := v.places[hindsight.PlaceOf(items[index].Item)]; known {
			hidden[item] = true
			v.show(item, text, tokens)
		}
		if items[index].Kind == transcript.Thinking {
			h.dropped[items[index].Signature] = true
		}
	}
	for index := first; index < len(items); index++ {
		decision := sent.Decision(&items[index])
		if decision.Hides() {
			hide(index, decision.Shown, decision.Tokens)
		}
		if decision.Action == branch.Drop && items[index].Kind == transcript.Result {
			hide(h.session.CallOf(index), "", 0)
		}
	}
	if first > 0 {
		return
	}
	for _, index := range sent.DroppedThinking() {
		hide(index, "", 0)
	}
	for item := range v.shown {
		if !hidden[item] {
			v.restore(item)
		}
	}
}

// afterTurn imports the turn that ended before a request, without the prompt that starts the next.
func (h *host) afterTurn(ctx context.Context, number int) error {
	records := h.Requests[number].Records
	for records > h.Requests[number-1].Records+1 && !slices.ContainsFunc(h.Entries[records-1].Blocks, func(block transcript.Block) bool { return block.Role >= transcript.Assistant }) {
		records--
	}
	known := len(h.session.Verdicts)
	trigger := h.manager.AfterTurn
	if h.reuse {
		trigger = func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
			return h.manager.AddVerdicts(ctx, u, h.verdicts[number])
		}
	}
	outcome, err := h.advance(ctx, records, trigger)
	if err != nil {
		return err
	}
	defer outcome.Close()
	// Figures that were partly the local judge's would pass for Jev's.
	if len(outcome.Warnings) > 0 {
		return errors.Join(outcome.Warnings...)
	}
	if !h.reuse {
		h.verdicts[number], err = h.session.ReadVerdicts(h.session.Verdicts[known:])
	}
	return err
}

// advance grows the branch to so many records.
func (h *host) advance(ctx context.Context, records int, trigger func(context.Context, sessions.Update) (*sessions.Outcome, error)) (*sessions.Outcome, error) {
	update := sessions.Update{Branch: branchName, Input: h.file.grow(h.records, records)}
	if h.rest > 0 {
		update.Flags = map[string]string{"sweeps": "off"}
	}
	if h.records == 0 {
		update.Set = map[string]string{"model": h.model}
	}
	outcome, err := trigger(ctx, update)
	if err != nil {
		return nil, err
	}
	h.session, h.records = outcome.Session, records
	return outcome, nil
}
