package plan

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/settings"
)

// jevVerdicts are a branch's latest verdicts from Jev, by subject.
type jevVerdicts map[objects.ID]branch.StoredVerdict

// jevScores reads stored verdicts, and asks no one. They count only while Jev is the judge.
func jevScores(s *branch.Session, config settings.Settings) (jevVerdicts, error) {
	if config.Judge != settings.JudgeJev {
		return nil, nil
	}
	return s.VerdictsBy(settings.JudgeJev)
}

// combine returns the bytes of an item that stay, in no order: the chunks that Jev scored above the threshold, and what
// the local judge guards in the others. Without a verdict ok is false, and the local score stands.
func (v jevVerdicts) combine(item *branch.Item, guarded []local.Span, threshold float64) (kept []local.Span, reason string, verdict objects.ID, ok bool) {
	stored, ok := v[SubjectOf(item)]
	if !ok {
		return nil, "", objects.ID{}, false
	}
	var failed []branch.Scored
	kept = guarded
	for _, chunk := range stored.Scores {
		if chunk.Score > threshold {
			kept = append(kept, local.Span{Start: chunk.Start, End: chunk.End})
		} else {
			failed = append(failed, chunk)
		}
	}
	reason = fmt.Sprintf("Jev scored it %.2f", branch.Best(failed))
	if len(stored.Scores) > 1 {
		reason = fmt.Sprintf("Jev scored %d of %d chunks %.2f or less", len(failed), len(stored.Scores), branch.Best(failed))
	}
	return kept, reason, stored.ID, true
}

// Judgeable returns the items that a low score could hide under the scope in force.
// With afresh, that includes what a wider scope has hidden already.
func Judgeable(view *render.View, config settings.Settings, afresh bool) ([]int, error) {
	s, decisions := view.Session, view.Decisions
	if decisions == nil {
		decisions = map[branch.Key]branch.Decision{}
	}
	if afresh {
		decisions = resultsOnly(s, decisions)
	}
	open, _, err := newPlanner(Input{Session: s, Settings: config}, decisions).sweepable(0)
	if err != nil || len(open) == 0 {
		return nil, err
	}
	items := s.Items()
	var eligible []int
	for _, index := range open {
		if config.Scope != settings.ScopeResults || items[index].Tokens >= SmallestCandidate {
			eligible = append(eligible, index)
		}
	}
	for i := 0; config.Scope == settings.ScopeAll && i < open[len(open)-1]; i++ {
		if isSaid(&items[i]) && items[i].Tokens >= SmallestCandidate && decisions[items[i].Key()].Cause != branch.ByUser {
			eligible = append(eligible, i)
		}
	}
	slices.Sort(eligible)
	return eligible, nil
}

func isSaid(item *branch.Item) bool {
	return item.Kind == transcript.Text && item.Role == transcript.Assistant
}

// SubjectOf names what a verdict on an item is about. A short result such as "ok" says nothing without its call.
func SubjectOf(item *branch.Item) objects.ID {
	if item.Kind == transcript.Result && item.Tokens < SmallestCandidate {
		return objects.Sum(objects.Text, append(item.ID[:len(item.ID):len(item.ID)], item.CallID...))
	}
	return item.ID
}
