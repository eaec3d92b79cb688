package local

import (
	"fmt"
	"math"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/objects"
)

// Name is the judge's name in its verdicts.
const Name = "local"

// Assess is [Judge.Score] for a [judge.Judge].
func (j *Judge) Assess(items []Item) (judge.Assessment, error) { return j.Score(items), nil }

// Recorded returns nothing. A score holds only for the context in which it was given, so none is read back.
func (*Judge) Recorded(float64) (map[objects.ID]judge.Selection, error) { return nil, nil }

// Select returns the lines that stay of each open item, each with a new verdict.
func (s *Scores) Select(threshold float64, depth int) []judge.Selection {
	threshold = judge.Deepen(threshold, depth)
	model := Version()
	selections := make([]judge.Selection, len(s.entries))
	for i, scores := range s.Choose(threshold) {
		e := &s.entries[i]
		if !e.Open {
			continue
		}
		selection := &selections[i]
		for _, scored := range scores {
			if scored.Score > threshold {
				selection.Kept = append(selection.Kept, scored.Span)
			}
		}
		selection.Reason = s.Reason(i) + "; " + describeScores(e.Text, scores, threshold)
		selection.Verdict.Verdict = branch.Verdict{Subject: e.Subject, Judge: Name, Model: model, Scores: rounded(scores)}
	}
	return selections
}

// rounded returns scores as they are stored. It rounds up, so that a kept span still lies above the threshold.
func rounded(scores []Scored) []branch.Scored {
	stored := make([]branch.Scored, len(scores))
	for i, scored := range scores {
		stored[i] = branch.Scored{Start: scored.Start, End: scored.End, Score: math.Ceil(1000*scored.Score) / 1000}
	}
	return stored
}

func describeScores(text string, scores []Scored, threshold float64) string {
	bestHidden := 0.0
	keptLines := 0
	for _, scored := range scores {
		if scored.Score > threshold {
			keptLines += wholeLines(text, scored.Span)
		} else {
			bestHidden = max(bestHidden, scored.Score)
		}
	}
	switch {
	case len(scores) == 1:
		return fmt.Sprintf("its best line scores %.2f", bestHidden)
	case keptLines == 0:
		return fmt.Sprintf("kept parts, and the rest scores %.2f or less", bestHidden)
	}
	return fmt.Sprintf("kept %d of %d lines, and the rest score %.2f or less", keptLines, branch.CountLines(text), bestHidden)
}

// wholeLines counts the lines of a text that lie wholly within a span.
func wholeLines(text string, span Span) int {
	lines := branch.CountLines(text[span.Start:span.End])
	if span.Start > 0 && !strings.HasSuffix(text[:span.Start], "\n") {
		lines--
	}
	if span.End < len(text) && !strings.HasSuffix(text[:span.End], "\n") {
		lines--
	}
	return max(0, lines)
}
