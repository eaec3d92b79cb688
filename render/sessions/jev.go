package sessions

import (
	"context"
	"fmt"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/internal/relevance"
	"github.com/jevctx/jevctx/render/settings"
)

// refusals is the judge's name on a verdict that only records that Jev's server refused a text. No decision reads such a verdict.
const refusals = "jev-refused"

// askJev returns encoded verdicts on the eligible texts that have none. Verdicts that come with an error are sound.
func (a *advance) askJev(ctx context.Context) ([][]byte, error) {
	s, config, request := a.Session, a.Settings, a.job
	client, err := a.layers.Jev(config)
	if err != nil {
		return nil, err
	}
	if request.trigger == onDemand {
		if err := client.Resume(); err != nil {
			return nil, err
		}
	}
	q, err := prepareRound(client, s, config, request)
	if err != nil || q == nil {
		return nil, err
	}
	a.repo.Refresh()
	answers, usage, failure := q.questions.Ask(ctx, client, q.state)

	var verdicts []branch.Verdict
	scored, highest := 0, q.highest
	for i, answer := range answers {
		switch {
		case answer.Scores != nil:
			verdicts = append(verdicts, branch.Verdict{
				Subject: q.subjects[i], Judge: settings.JudgeJev, Model: usage.Model, Question: relevance.Wording, Scores: answer.Scores, Task: q.state.Task,
			})
			scored, highest = scored+1, max(highest, branch.Best(answer.Scores))
		case answer.Refused:
			verdicts = append(verdicts, branch.Verdict{Subject: q.subjects[i], Judge: refusals})
		}
	}
	if scored > 0 || usage.InputTokens > 0 {
		verdicts = append(verdicts, feeRecord(s, relevance.Wording, usage))
	}
	encoded := make([][]byte, len(verdicts))
	for i := range verdicts {
		if encoded[i], err = verdicts[i].Encode(); err != nil {
			return nil, err
		}
	}
	// Among fewer texts than this, it is no sign of a fault if Jev finds none relevant.
	const many = 10
	switch {
	case failure != nil:
		err = fmt.Errorf("%w; the local judge stands in for %d of %d results", failure, len(answers)-scored, len(answers))
	case scored >= many && highest <= config.Threshold:
		err = hint.With(
			fmt.Errorf("jev kept nothing: the highest score of %d results is %.2f, and the threshold is %g", scored, highest, config.Threshold),
			"only the lines that the local judge guards stay; try a lower one with 'jevctx judge --threshold P'")
	}
	return encoded, err
}

// feeRecord records what a round cost, whatever came of it. Its subject is the branch's head, so that no two are one object.
func feeRecord(s *branch.Session, wording string, usage jev.Usage) branch.Verdict {
	return branch.Verdict{
		Subject: s.Head, Judge: settings.JudgeJev, Model: usage.Model, Question: wording,
		Round: &branch.Round{Requests: usage.Requests, InputTokens: usage.InputTokens, Fee: usage.Fee, LatencyMillis: usage.Latency.Milliseconds()},
	}
}

// PreviewJev returns the bodies of the requests that judging a session would send, and where to.
// It connects to nothing, and works before Jev is chosen.
func (m *Manager) PreviewJev(s *branch.Session, config settings.Settings, again bool) (bodies [][]byte, endpoint string, err error) {
	connection, err := m.options.Layers.JevConfig(config)
	if err != nil {
		return nil, "", err
	}
	client, err := jev.New(connection)
	if err != nil {
		return nil, "", err
	}
	q, err := prepareRound(client, s, config, job{trigger: onDemand, again: again})
	if err == nil && q != nil {
		bodies, err = client.Preview(q.state, q.questions.List)
	}
	return bodies, client.BaseURL(), err
}
