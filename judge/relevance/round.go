package relevance

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// refusedName is the judge's name on a verdict that only records that Jev's server refused a text.
// No decision reads such a verdict.
const refusedName = "jev-refused"

// A Reach says which texts a round asks about.
type Reach int

// The reaches, each of which includes the one before.
const (
	// NeverAsked is the texts that Jev has not seen.
	NeverAsked Reach = iota
	// Unscored adds those that its server refused.
	Unscored
	// All adds those that have a score.
	All
)

// A Round is a set of questions about a session. It holds all the text that it needs, so the store may be closed.
type Round struct {
	client *jev.Client
	head   objects.ID
	state  State
	// subjects name the verdicts to come, in the order of the questions.
	subjects  []objects.ID
	questions *Questions
	// bestKnown is the best of the earlier scores that still stand.
	bestKnown float64
}

// NewRound prepares questions about the items at some indexes. It returns nil if there is nothing to ask.
func NewRound(client *jev.Client, s *branch.Session, eligible []int, reach Reach) (*Round, error) {
	known, err := answered(s, reach)
	if err != nil {
		return nil, fmt.Errorf("read Jev's verdicts: %w", err)
	}
	round := &Round{client: client, head: s.Head}
	var indexes []int
	// The newest go first, so that texts which always fail cannot starve them.
	for _, index := range slices.Backward(eligible) {
		subject := judge.SubjectOf(&s.Items()[index])
		if verdict, judged := known[subject]; judged {
			round.bestKnown = max(round.bestKnown, branch.Best(verdict.Scores))
			continue
		}
		// A text that occurs twice is asked about once.
		known[subject] = branch.StoredVerdict{}
		round.subjects = append(round.subjects, subject)
		indexes = append(indexes, index)
	}
	if len(indexes) == 0 {
		return nil, nil
	}
	subjects, err := SubjectsAt(s, indexes)
	if err != nil {
		return nil, err
	}
	round.questions = Prepare(client, subjects)
	round.state, err = StateOf(client, s)
	return round, err
}

// answered returns the verdicts on the subjects that lie beyond a reach.
func answered(s *branch.Session, reach Reach) (map[objects.ID]branch.StoredVerdict, error) {
	if reach == All {
		return map[objects.ID]branch.StoredVerdict{}, nil
	}
	scored, err := s.VerdictsBy(Name)
	if err != nil || reach == Unscored {
		return scored, err
	}
	all, err := s.VerdictsBy(refusedName)
	maps.Copy(all, scored)
	return all, err
}

// Preview returns the bodies of the requests that [Round.Ask] would send.
func (r *Round) Preview() ([][]byte, error) { return r.client.Preview(r.state, r.questions.List) }

// Ask returns Jev's verdicts, and a record of its fee. Verdicts that come with an error are sound.
// It is an error too if many texts were scored and none passes the threshold, since that suggests a wrong one.
func (r *Round) Ask(ctx context.Context, threshold float64) ([]branch.Verdict, error) {
	answers, usage, failure := r.questions.Ask(ctx, r.client, r.state)

	var verdicts []branch.Verdict
	scored := 0
	best := r.bestKnown
	for i, answer := range answers {
		switch {
		case answer.Scores != nil:
			verdicts = append(verdicts, branch.Verdict{
				Subject: r.subjects[i], Judge: Name, Model: usage.Model,
				Question: Wording, Scores: answer.Scores, Task: r.state.Task,
			})
			scored++
			best = max(best, branch.Best(answer.Scores))
		case answer.Refused:
			verdicts = append(verdicts, branch.Verdict{Subject: r.subjects[i], Judge: refusedName})
		}
	}
	if scored > 0 || usage.InputTokens > 0 {
		verdicts = append(verdicts, FeeRecord(r.head, Wording, usage))
	}

	if failure != nil {
		unscored := len(answers) - scored
		return verdicts, fmt.Errorf("%w; the local judge stands in for %d of %d results", failure, unscored, len(answers))
	}
	// Among fewer texts than this, it is no sign of a fault if Jev finds none relevant.
	const many = 10
	if scored >= many && best <= threshold {
		const message = "jev kept nothing: the highest score of %d results is %.2f, and the threshold is %g"
		return verdicts, hint.With(fmt.Errorf(message, scored, best, threshold),
			"only the lines that the local judge guards stay; try a lower one with 'jevctx judge --threshold P'")
	}
	return verdicts, nil
}

// FeeRecord records what a round cost, whatever came of it.
// Its subject is the head of the branch, so that the records of two rounds are never the same object.
func FeeRecord(head objects.ID, wording string, usage jev.Usage) branch.Verdict {
	return branch.Verdict{
		Subject: head, Judge: Name, Model: usage.Model, Question: wording,
		Round: &branch.Round{
			Requests: usage.Requests, InputTokens: usage.InputTokens,
			Fee: usage.Fee, LatencyMillis: usage.Latency.Milliseconds(),
		},
	}
}
