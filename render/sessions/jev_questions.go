package sessions

import (
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/internal/relevance"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// A jevRound is what Jev has yet to be asked about a session.
type jevRound struct {
	state relevance.State
	// subjects name the verdicts to come, in the order of the questions.
	subjects  []objects.ID
	questions *relevance.Questions
	// highest is the best of the scores that still stand.
	highest float64
}

// prepareRound returns nil if there is nothing to ask.
func prepareRound(client *jev.Client, s *branch.Session, config settings.Settings, request job) (*jevRound, error) {
	eligible, err := plan.Judgeable(render.DecidedView(s), config, request.again)
	if err != nil {
		return nil, err
	}
	known, err := answered(s, request)
	if err != nil {
		return nil, err
	}
	q := &jevRound{}
	var indexes []int
	// The newest go first, so that texts which always fail cannot starve them.
	for _, index := range slices.Backward(eligible) {
		subject := plan.SubjectOf(&s.Items()[index])
		verdict, judged := known[subject]
		if q.highest = max(q.highest, branch.Best(verdict.Scores)); !judged {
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

// answered returns the subjects that need no question. Only a request of the user's tries the refused ones again.
func answered(s *branch.Session, request job) (map[objects.ID]branch.StoredVerdict, error) {
	if request.again {
		return map[objects.ID]branch.StoredVerdict{}, nil
	}
	scored, err := s.VerdictsBy(settings.JudgeJev)
	if err != nil || request.trigger == onDemand {
		return scored, err
	}
	all, err := s.VerdictsBy(refusals)
	maps.Copy(all, scored)
	return all, err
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
