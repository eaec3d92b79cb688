package main

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/settings"
)

// describeVerdicts says in a few words, for log, who gave a commit's verdicts and at what cost.
func describeVerdicts(e *env, commit *branch.Commit) (string, error) {
	// This spares reading the hundreds of verdicts of a local sweep. Its decisions name them all, but none names a bill.
	if len(commit.UnnamedVerdicts()) == 0 {
		return "", nil
	}
	var billed branch.StoredVerdict
	var scores []float64
	subjects := 0
	for _, id := range commit.Verdicts {
		verdict, err := e.repo.ReadVerdict(id)
		if err != nil {
			return "", err
		}
		if verdict.Judge != settings.JudgeJev {
			continue
		}
		if verdict.Round != nil {
			billed = verdict
		}
		if len(verdict.Scores) > 0 {
			subjects++
		}
		for _, chunk := range verdict.Scores {
			scores = append(scores, chunk.Score)
		}
	}
	if billed.Round == nil {
		return "", nil
	}
	did := "answered"
	if len(scores) > 0 {
		did = fmt.Sprintf("scored %s from %.2f to %.2f", display.Counted(subjects, "text"), slices.Min(scores), slices.Max(scores))
	}
	return fmt.Sprintf("%s %s in %s, fee %s", billed.Model, did, display.Millis(billed.Round.LatencyMillis), display.Dollars(billed.Round.Fee)), nil
}
