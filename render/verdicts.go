package render

import (
	"context"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/relevance"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// An inquiry is what Jev has yet to be asked about a session.
type inquiry struct {
	state relevance.State
	// subjects name the verdicts to come, in the order of the questions.
	subjects  []objects.ID
	questions *relevance.Questions
	// highest is the best of the scores that still stand.
	highest float64
}

// askJev returns encoded verdicts on the eligible texts that have none. Verdicts that come with an error are sound.
func (e *Engine) askJev(ctx context.Context, request Request, s *branch.Session, config settings.Settings) ([][]byte, error) {
	client, err := e.Layers.Jev(config)
	if err != nil {
		return nil, err
	}
	if request.Moment == Now {
		if err := client.Resume(); err != nil {
			return nil, err
		}
	}
	q, err := inquire(client, s, config, request.Again)
	if err != nil || q == nil {
		return nil, err
	}
	e.Repo.Store.Release()
	scores, usage, failure := q.questions.Ask(ctx, client, q.state)

	var verdicts [][]byte
	round, highest := roundOf(usage), q.highest
	for i, chunks := range scores {
		if chunks == nil {
			continue
		}
		verdict := branch.Verdict{
			Subject: q.subjects[i], Judge: settings.JudgeJev, Model: usage.Model, Question: relevance.Wording,
			Scores: chunks, Round: round, Task: q.state.Task,
		}
		data, err := verdict.Encode()
		if err != nil {
			return nil, err
		}
		verdicts, round, highest = append(verdicts, data), nil, max(highest, bestOf(chunks))
	}
	if failure != nil {
		return verdicts, fmt.Errorf("%w; the local judge stands in for %d of %d results", failure, len(scores)-len(verdicts), len(scores))
	}
	// With fewer, finding nothing relevant is no surprise.
	const many = 10
	if len(verdicts) >= many && highest <= config.Threshold {
		return verdicts, objects.WithHint(
			fmt.Errorf("jev kept nothing: the highest score of %d results is %.2f, and the threshold is %g", len(verdicts), highest, config.Threshold),
			"only the lines that the local judge guards stay; try a lower one with 'jevctx judge --threshold P'")
	}
	return verdicts, nil
}

func roundOf(usage jev.Usage) *branch.Round {
	return &branch.Round{Requests: usage.Requests, InputTokens: usage.InputTokens, Fee: usage.Fee, LatencyMillis: usage.Latency.Milliseconds()}
}

// PreviewJev returns the bodies of the requests that judging a session would send, and where to.
// It connects to nothing, and works before Jev is chosen.
func (e *Engine) PreviewJev(s *branch.Session, config settings.Settings, again bool) (bodies [][]byte, endpoint string, err error) {
	connection, err := e.Layers.JevConfig(config)
	if err != nil {
		return nil, "", err
	}
	client, err := jev.New(connection)
	if err != nil {
		return nil, "", err
	}
	q, err := inquire(client, s, config, again)
	if err == nil && q != nil {
		bodies, err = client.Preview(q.state, q.questions.List)
	}
	return bodies, client.BaseURL(), err
}

// inquire returns nil if there is nothing to ask.
func inquire(client *jev.Client, s *branch.Session, config settings.Settings, again bool) (*inquiry, error) {
	if again {
		standing := s.Decisions
		defer func() { s.Decisions = standing }()
		s.Decisions = unwidened(s)
	}
	eligible, err := judgeable(s, config)
	if err != nil {
		return nil, err
	}
	known := map[objects.ID]branch.StoredVerdict{}
	if !again {
		if known, err = s.VerdictsBy(settings.JudgeJev); err != nil {
			return nil, err
		}
	}
	q := &inquiry{}
	var indexes []int
	// The newest go first, so that texts which always fail cannot starve them.
	for _, index := range slices.Backward(eligible) {
		subject := subjectOf(&s.Items()[index])
		verdict, judged := known[subject]
		if q.highest = max(q.highest, bestOf(verdict.Scores)); !judged {
			known[subject] = branch.StoredVerdict{}
			q.subjects, indexes = append(q.subjects, subject), append(indexes, index)
		}
	}
	if len(indexes) == 0 {
		return nil, nil
	}
	subjects, err := subjectsAt(s, indexes)
	if err != nil {
		return nil, err
	}
	q.questions = relevance.Prepare(client, subjects)
	q.state, err = stateOf(client, s)
	return q, err
}

// subjectOf names what a verdict on an item is about. A short result such as "ok" says nothing without its call.
func subjectOf(item *branch.Item) objects.ID {
	if item.Kind == transcript.Result && item.Tokens < smallestCandidate {
		return objects.Sum(objects.Text, append(item.ID[:len(item.ID):len(item.ID)], item.CallID...))
	}
	return item.ID
}

// subjectsAt returns the texts of results, each with its call, and of what the assistant said.
func subjectsAt(s *branch.Session, indexes []int) ([]relevance.Subject, error) {
	items, calls := s.Items(), slices.Clone(indexes)
	for i, index := range indexes {
		if items[index].Kind == transcript.Result {
			calls[i] = s.CallOf(index)
		}
	}
	texts, err := s.Texts(slices.Concat(indexes, calls)...)
	if err != nil {
		return nil, err
	}
	subjects := make([]relevance.Subject, len(indexes))
	for i, index := range indexes {
		if subjects[i].Text = texts[i]; calls[i] != index {
			subjects[i].Call = items[index].Tool + " " + texts[len(indexes)+i]
		}
	}
	return subjects, nil
}

// stateOf reads the opening prompt or summary, the latest prompts and the assistant's latest steps.
func stateOf(client *jev.Client, s *branch.Session) (relevance.State, error) {
	var prompts, steps []int
	items := s.Items()
	for i := range items {
		switch item := &items[i]; {
		case item.Kind == transcript.Summary, item.Kind == transcript.Text && item.Role == transcript.User && !item.Injected:
			prompts = append(prompts, i)
		case item.Kind == transcript.Call, item.Kind == transcript.Text && item.Role == transcript.Assistant:
			steps = append(steps, i)
		}
	}
	if len(prompts) > relevance.PromptsRead {
		prompts = slices.Delete(prompts, 1, len(prompts)-relevance.PromptsRead+1)
	}
	steps = steps[max(0, len(steps)-relevance.StepsRead):]
	texts, err := s.Texts(slices.Concat(prompts, steps)...)
	if err != nil {
		return relevance.State{}, err
	}
	said := texts[len(prompts):]
	for i, index := range steps {
		if items[index].Kind == transcript.Call {
			said[i] = items[index].Tool + " " + said[i]
		}
	}
	return relevance.NewState(client, texts[:len(prompts)], said), nil
}
