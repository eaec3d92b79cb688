package relevance

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/jev"
)

// SubjectsAt returns the texts of a session's items. A result comes with its call.
func SubjectsAt(s *branch.Session, indexes []int) ([]Subject, error) {
	items := s.Items()
	calls := slices.Clone(indexes)
	for i, index := range indexes {
		if items[index].Kind == transcript.Result {
			calls[i] = s.CallOf(index)
		}
	}
	texts, err := s.Texts(slices.Concat(indexes, calls)...)
	if err != nil {
		return nil, fmt.Errorf("read the texts for Jev to score: %w", err)
	}
	subjects := make([]Subject, len(indexes))
	for i, index := range indexes {
		subjects[i].Text = texts[i]
		if items[index].Kind == transcript.Result {
			subjects[i].Call = items[index].Tool + " " + texts[len(indexes)+i]
		}
	}
	return subjects, nil
}

// StateOf reads a session's opening prompt or summary, its latest prompts, and the assistant's latest steps.
func StateOf(client *jev.Client, s *branch.Session) (State, error) {
	var prompts, steps []int
	items := s.Items()
	for i := range items {
		item := &items[i]
		kind, hasText := judge.KindOf(item.Block)
		switch {
		case !hasText:
		case kind == judge.Prompt, item.Kind == transcript.Summary:
			prompts = append(prompts, i)
		case item.Role == transcript.Assistant:
			steps = append(steps, i)
		}
	}
	if len(prompts) > promptsRead {
		prompts = slices.Delete(prompts, 1, len(prompts)-promptsRead+1)
	}
	steps = steps[max(0, len(steps)-stepsRead):]
	texts, err := s.Texts(slices.Concat(prompts, steps)...)
	if err != nil {
		return State{}, fmt.Errorf("read the task for Jev: %w", err)
	}
	said := texts[len(prompts):]
	for i, index := range steps {
		if items[index].Kind == transcript.Call {
			said[i] = items[index].Tool + " " + said[i]
		}
	}
	return NewState(client, texts[:len(prompts)], said), nil
}
