package local

import (
	"fmt"
	"math"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/excerpt"
	"github.com/jevctx/jevctx/objects"
)

// Name is the judge's name in its verdicts.
const Name = "local"

// Assess is [Judge.Score] for a [judge.Judge].
func (j *Judge) Assess(context judge.Context) (judge.Assessment, error) {
	scores := j.Score(context.Items)
	factor := scores.hostFactor(context)
	for term := range scores.worth {
		scores.worth[term] *= factor
	}
	return scores, nil
}

// hostFactor lowers the worth of every term where replays show that the judge would miss well under its usual share.
func (s *Scores) hostFactor(context judge.Context) float32 {
	const inClaudeCode = 0.65
	switch {
	case context.InClaudeCode:
		return inClaudeCode
	case context.SweptBetweenTurns && s.editsByPatch():
		// A patch quotes what was read, mostly in the same turn. Here a turn's own reads are never swept.
		return 1 / patchCaution
	}
	return 1
}

// Recorded returns nothing. A score holds only for the context in which it was given, so none is read back.
func (*Judge) Recorded(float64) (map[objects.ID]judge.Selection, error) { return nil, nil }

// Select returns what stays of each open item, each with a new verdict.
func (s *Scores) Select(threshold float64, depth int) []judge.Selection {
	threshold = judge.Deepen(threshold, depth)
	model := Version()
	choices := s.choose(threshold)
	return parallel.Map(s.open, func(i int) judge.Selection {
		e := &s.entries[i]
		chosen := choices[i]
		selection := judge.Selection{Result: e.result, Tallies: e.tallies, Kept: e.parts.Complete(chosen.kept)}
		scores, bestHidden := scoreRuns(e.parts, chosen.value, selection.Kept, threshold)
		selection.Reason = fmt.Sprintf("%s; what is hidden scores %.2f or less", s.Reason(i), bestHidden)
		selection.Verdict.Verdict = branch.Verdict{Subject: e.Subject, Judge: Name, Model: model, Scores: scores}
		return selection
	})
}

// Complete returns what stays of an open item if another judge keeps some spans of it.
func (s *Scores) Complete(item int, spans []judge.Span) []judge.Span {
	parts := s.entries[item].parts
	return parts.Complete(parts.Touching(spans))
}

// scoreRuns gives each run of kept parts, and each gap, the score of its best part, from 0 to 1.
// A part may stay or go against its own score, for its neighbours' sake or by a rule of package excerpt. Its score is
// then moved across the threshold, so that the stored verdict agrees with what was kept.
func scoreRuns(parts excerpt.Parts, value []float32, kept []judge.Span, threshold float64) (runs []branch.Scored, bestHidden float64) {
	const precision = 1000
	stays := parts.Touching(kept)
	for n, part := range parts {
		score := float64(value[n] / (value[n] + evenWorth*float32(part.Size())))
		score = math.Ceil(precision*score) / precision
		if stays[n] {
			score = max(score, min(1, threshold+1.0/precision))
		} else {
			score = min(score, threshold)
			bestHidden = max(bestHidden, score)
		}
		if n == 0 || stays[n] != stays[n-1] {
			runs = append(runs, branch.Scored{Start: part.Start})
		}
		run := &runs[len(runs)-1]
		run.End = part.End
		run.Score = max(run.Score, score)
	}
	return runs, bestHidden
}
