package relevance

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/objects"
)

// Name is Jev's name in its verdicts.
const Name = "jev"

// A Judge goes by the verdicts that Jev has given on a session, and asks no one.
//
// Jev knows what bears on the task now, and often drops what is needed later. So the lines that the local judge would
// keep by default stay too. A text that has no verdict is left to the local judge.
type Judge struct {
	Session *branch.Session
	Local   *local.Judge
}

// Assess scores a context with the local judge, and reads Jev's verdicts.
func (j Judge) Assess(context judge.Context) (judge.Assessment, error) {
	verdicts, err := j.verdicts()
	if err != nil {
		return nil, err
	}
	return &assessment{items: context.Items, open: judge.OpenIn(context.Items), verdicts: verdicts, local: j.Local.Score(context.Items)}, nil
}

// Recorded returns the chunks of each judged text that Jev scored above a threshold.
func (j Judge) Recorded(threshold float64) (map[objects.ID]judge.Selection, error) {
	verdicts, err := j.verdicts()
	if err != nil {
		return nil, err
	}
	selections := make(map[objects.ID]judge.Selection, len(verdicts))
	for subject, verdict := range verdicts {
		selections[subject] = selectChunks(verdict, threshold)
	}
	return selections, nil
}

func (j Judge) verdicts() (map[objects.ID]branch.StoredVerdict, error) {
	verdicts, err := j.Session.VerdictsBy(Name)
	if err != nil {
		return nil, fmt.Errorf("read Jev's verdicts: %w", err)
	}
	return verdicts, nil
}

type assessment struct {
	items    []judge.Item
	open     []int
	verdicts map[objects.ID]branch.StoredVerdict
	local    *local.Scores
}

func (a *assessment) Select(threshold float64, depth int) []judge.Selection {
	selections := a.local.Select(threshold, depth)
	guarded := a.local.Select(local.DefaultThreshold, depth)
	for n, i := range a.open {
		verdict, judged := a.verdicts[a.items[i].Subject]
		if !judged {
			continue
		}
		selection := selectChunks(verdict, judge.Deepen(threshold, depth))
		selection.Result = selections[n].Result
		selection.Tallies = selections[n].Tallies
		selection.Kept = a.local.Complete(i, slices.Concat(guarded[n].Kept, selection.Kept))
		selections[n] = selection
	}
	return selections
}

func selectChunks(verdict branch.StoredVerdict, threshold float64) judge.Selection {
	selection := judge.Selection{Verdict: verdict}
	var hidden []branch.Scored
	for _, chunk := range verdict.Scores {
		if chunk.Score > threshold {
			selection.Kept = append(selection.Kept, judge.Span{Start: chunk.Start, End: chunk.End})
		} else {
			hidden = append(hidden, chunk)
		}
	}
	best := branch.Best(hidden)
	selection.Reason = fmt.Sprintf("Jev scored it %.2f", best)
	if chunks := len(verdict.Scores); chunks > 1 {
		selection.Reason = fmt.Sprintf("Jev scored %d of %d chunks %.2f or less", len(hidden), chunks, best)
	}
	return selection
}
