package sessions

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/relevance"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// ForSummary returns what a host's summarizer should read, given the outcome of a [Manager.Compact].
//
// With Jev chosen, each older result and each longer reply is kept as it was
// before the deep sweep, left as the sweep made it, or dropped for a marker.
// A user's turn is never touched, and no decision is committed. The view is
// usable even with an error, since what goes unanswered stays as the sweep made it.
func (m *Manager) ForSummary(ctx context.Context, o *Outcome) (*render.View, error) {
	s, view, config := o.Session, o.View(), o.Settings
	layers, err := m.layers(nil)
	if err != nil {
		return view, err
	}
	client, err := layers.Jev(config)
	if client == nil || config.Mode != settings.ModeOn {
		return view, err
	}
	config.Scope = settings.ScopeAll
	indexes, err := droppable(view, config)
	if err != nil || len(indexes) == 0 {
		return view, err
	}
	turns, err := relevance.SubjectsAt(s, indexes)
	if err != nil {
		return view, err
	}
	state, err := relevance.StateOf(client, s)
	if err != nil {
		return view, err
	}
	s.Repo().Close()
	fates, usage, failure := relevance.Triage(ctx, client, state, turns)
	if usage.InputTokens == 0 {
		return view, failure
	}

	var changes []branch.Decision
	var dropped []*branch.Item
	beforeSweep := view.With(o.undo)
	for i, fate := range fates {
		item := &s.Items()[indexes[i]]
		earlier := beforeSweep.Decision(item)
		switch {
		case fate == relevance.Drop:
			const reason = "Jev found it of no use to the summary"
			changes = append(changes, plan.Shortened(s, item, turns[i].Text, nil, branch.Compaction, reason))
			dropped = append(dropped, item)
		case fate == relevance.Keep && len(earlier.Needs) == 0:
			earlier.Key = item.Key()
			earlier.Action = cmp.Or(earlier.Action, branch.Clear)
			changes = append(changes, earlier)
		}
	}
	if err := m.recordTriage(ctx, s, usage, dropped); err != nil {
		return view, fmt.Errorf("record what the summarizer reads: %w", err)
	}
	return view.With(changes), failure
}

// recordTriage accounts for Jev's fee, and lets each dropped text be found if its marker reaches the summary.
func (m *Manager) recordTriage(ctx context.Context, s *branch.Session, usage jev.Usage, dropped []*branch.Item) error {
	fee := relevance.FeeRecord(s.Head, relevance.TurnWording, usage)
	data, err := fee.Encode()
	if err != nil {
		return err
	}
	_, err = m.edit(ctx, s.Name, func(tx *branch.Tx) (branch.Conclusion, error) {
		for _, item := range dropped {
			tx.LinkText(item.ID, s.Records[item.Record].ID)
		}
		tx.AddVerdicts(data)
		return branch.Conclusion{Op: branch.OpJudge, Reason: "thinned what the summarizer reads"}, nil
	})
	return err
}

// droppable leaves out what is too short to gain from a marker, and what other decisions depend on.
func droppable(view *render.View, config settings.Settings) ([]int, error) {
	eligible, err := plan.Judgeable(view, config, false)
	needed := map[branch.Key]bool{}
	for _, decision := range view.Decisions {
		for _, key := range decision.Needs {
			needed[key] = true
		}
	}
	var indexes []int
	for _, index := range eligible {
		item := &view.Session.Items()[index]
		if item.Tokens >= plan.SmallestCandidate && !needed[item.Key()] && view.Decision(item).Action != branch.Drop {
			indexes = append(indexes, index)
		}
	}
	return indexes, err
}
