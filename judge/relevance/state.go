// Package relevance is Jev as a judge. A [Round] asks which parts of a session its task still needs,
// and a [Judge] goes by the stored answers.
//
// Jev grows less accurate as the state grows, and candidates that share a state
// shift each other's scores. So the state is short, and each chunk travels
// inside its own question.
package relevance

import (
	"slices"
	"strings"

	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/redact"
)

const (
	// promptsRead is how many prompts are worth giving to [NewState], the opening one included.
	promptsRead = 40
	// stepsRead is how many steps it uses.
	stepsRead = 6

	// A prompt this short, such as "go on", may not state a task, so it does not push out a longer one.
	shortPrompt               = 40
	longPrompts, shortPrompts = 3, 5
	promptLength, stepLength  = 700, 240
)

// A State is what every question is judged against. It is redacted.
type State struct {
	// Task holds the opening prompt and the latest ones, oldest first.
	Task []string `json:"task"`
	// Recent holds the agent's latest words and calls.
	Recent []string `json:"recent_activity"`
}

// NewState draws the task from the user's prompts and the activity from the agent's steps, both oldest first.
func NewState(client *jev.Client, prompts, steps []string) State {
	state := State{Task: []string{}, Recent: []string{}}
	long, short := 0, 0
	for i, prompt := range slices.Backward(prompts) {
		prompt = strings.TrimSpace(prompt)
		isShort := len(prompt) < shortPrompt
		hasEnough := long == longPrompts || isShort && short == shortPrompts
		// The opening prompt always counts.
		if prompt == "" || hasEnough && i > 0 {
			continue
		}
		clipped := clip(client, prompt, promptLength)
		if slices.Contains(state.Task, clipped) {
			continue
		}
		state.Task = append(state.Task, clipped)
		if isShort {
			short++
		} else {
			long++
		}
	}
	slices.Reverse(state.Task)
	for _, step := range steps[max(0, len(steps)-stepsRead):] {
		state.Recent = append(state.Recent, clip(client, step, stepLength))
	}
	return state
}

func clip(client *jev.Client, text string, limit int) string {
	return redact.Clip(client.Redact(text), limit)
}
