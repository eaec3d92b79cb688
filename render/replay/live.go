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
	"github.com/jevctx/jevctx/render/engine"
	"github.com/jevctx/jevctx/render/settings"
)

const branchName = "replay"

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

// upTo returns the transcript with only its first records.
func (g *growing) upTo(records int) *branch.Input {
	data := g.data[:g.ends[records-1]]
	if !g.Lines {
		return &branch.Input{Data: slices.Concat(data, g.Tail)}
	}
	return &branch.Input{Data: data}
}

// A host drives the engine as a plugin does: it imports after each turn, and plans before each request.
type host struct {
	*recording
	file   *growing
	engine *engine.Engine
	// verdicts holds Jev's answers by the request that they preceded. If reuse is set, they take the place of asking.
	verdicts map[int][][]byte
	reuse    bool
	// dropped holds the signatures of the thinking that was left out.
	dropped map[string]bool
	session *branch.Session
}

func newEngine(layers settings.Layers) *engine.Engine {
	return &engine.Engine{Store: objects.Memory(), Layers: layers}
}

func (h *host) run(ctx context.Context) (tally, error) {
	total, err := h.score(func(request int) (view, error) { return h.beforeRequest(ctx, request) })
	if err != nil {
		return total, err
	}
	rounds, err := h.session.Rounds(settings.JudgeJev)
	for _, round := range rounds {
		total.fee += round.Round.Fee
	}
	total.thinking = len(h.dropped)
	return total, err
}

func (h *host) beforeRequest(ctx context.Context, number int) (view, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	request := &h.Requests[number]
	if number > 0 && h.Blocks[request.History[len(request.History)-1]].Kind != local.Result {
		if err := h.afterTurn(ctx, number); err != nil {
			return nil, err
		}
	}
	outcome, err := h.engine.Advance(ctx, engine.Request{Branch: branchName, Input: h.file.upTo(request.Records), Trigger: engine.BeforeRequest})
	if err != nil {
		return nil, err
	}
	// A hook that decides nothing leaves its messages to the next import. Keeping them saves reading them again.
	if err := h.keep(ctx, outcome.Session, branch.OpImport); err != nil {
		return nil, err
	}
	sent, items, shown := outcome.View(), h.session.Items(), view{}
	for _, index := range sent.DroppedThinking() {
		h.dropped[items[index].Signature] = true
	}
	show := func(index int, now look) {
		if block, known := h.Places[hindsight.PlaceOf(items[index].Item)]; known {
			shown[block] = now
		}
	}
	for index := range items {
		decision := sent.Decision(&items[index])
		if decision.Hides() {
			show(index, look{decision.Shown, decision.Tokens})
		}
		if decision.Action == branch.Drop && items[index].Kind == transcript.Result {
			show(h.session.CallOf(index), look{})
		}
	}
	return shown, nil
}

// afterTurn imports the turn that ended before a request, without the prompt that starts the next.
func (h *host) afterTurn(ctx context.Context, number int) error {
	records := h.Requests[number].Records
	for records > h.Requests[number-1].Records+1 && !slices.ContainsFunc(h.Entries[records-1].Blocks, func(block transcript.Block) bool { return block.Role >= transcript.Assistant }) {
		records--
	}
	known := len(h.session.Verdicts)
	request := engine.Request{Branch: branchName, Input: h.file.upTo(records), Trigger: engine.AfterTurn}
	if h.reuse {
		request.Trigger = engine.Record
	}
	outcome, err := h.engine.Advance(ctx, request)
	if err != nil {
		return err
	}
	// Figures that were partly the local judge's would pass for Jev's.
	if len(outcome.Warnings) > 0 {
		return errors.Join(outcome.Warnings...)
	}
	s := outcome.Session
	if h.reuse {
		for _, verdict := range h.verdicts[number] {
			s.AddVerdict(verdict)
		}
	} else if h.verdicts[number], err = s.ReadVerdicts(s.Verdicts[known:]); err != nil {
		return err
	}
	return h.keep(ctx, s, branch.OpJudge)
}

// keep saves a session, and spares the next request the work of loading it.
func (h *host) keep(ctx context.Context, s *branch.Session, op branch.Op) error {
	h.session = s
	// Only this goroutine uses the engine, so the session stays readable until the next request.
	defer s.Repo().Pool.Put(s)
	if _, err := s.Commit(op, ""); err != nil {
		return err
	}
	return s.Save(ctx)
}
