package ask

import (
	"context"
	"fmt"

	"github.com/jevctx/jevctx/hooks/ask/schema"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/redact"
)

const superviseSchema = `{"type":"object","required":["goal"],"properties":{
"goal":{"type":"string","minLength":1},
"output":{"type":"string"},
"elapsed_seconds":{"type":"number","minimum":0},
"quiet_seconds":{"type":"number","minimum":0},
"repeating":{"type":"boolean"},
"exit_status":{"type":"integer","description":"Only once it has exited"},
"previous_action":{"type":"string","enum":["keep_waiting","answer_question","nudge","escalate","collect"]}}}`

// The actions.
const (
	keepWaiting    = "keep_waiting"
	answerQuestion = "answer_question"
	nudge          = "nudge"
	escalate       = "escalate"
	collect        = "collect"
)

const (
	goalLimit   = 600
	outputLimit = 3000
	// longestQuiet is how many seconds without output turn waiting into a nudge.
	longestQuiet = 180
)

// A job is the state that Jev is given.
type job struct {
	Goal      string  `json:"goal"`
	Output    string  `json:"output"`
	Elapsed   float64 `json:"elapsed_seconds"`
	Quiet     float64 `json:"quiet_seconds"`
	Repeating bool    `json:"repeating"`
}

// A superviseResult is the result of supervise.
type superviseResult struct {
	outcome
	Action string `json:"action"`
	// Alert is set when the advice is sure enough to interrupt someone.
	Alert  bool   `json:"alert"`
	Reason string `json:"reason"`
	// Injection is set when the output addresses its reader with orders. Such lines are not sent.
	Injection bool `json:"injection"`
	*jobScores
}

// jobScores holds Jev's probabilities for a job.
type jobScores struct {
	Confidence  float64 `json:"confidence"`
	Progressing float64 `json:"progressing"`
	NeedsInput  float64 `json:"needs_input"`
	Blocked     float64 `json:"blocked"`
	Done        float64 `json:"done"`
}

func supervise(ctx context.Context, judge Judge, arguments []byte) (any, error) {
	var request struct {
		job
		ExitStatus *int   `json:"exit_status"`
		Previous   string `json:"previous_action"`
	}
	if err := schema.Decode(superviseSchema, arguments, &request); err != nil {
		return nil, err
	}
	state := request.job
	state.Goal = redact.Head(state.Goal, goalLimit)
	state.Output = redact.Tail(state.Output, outputLimit)
	s := &superviseResult{outcome: outcomeOf(false, nil), Injection: isInjection(state.Output)}
	if status := request.ExitStatus; status != nil {
		action := collect
		if *status != 0 {
			action = escalate
		}
		s.advise(action, fmt.Sprintf("it exited with status %d", *status))
		s.Alert = true
		return s, nil
	}
	if s.Injection {
		state.Output = withoutInjections(state.Output)
	}

	answers, err := judge.Ask(ctx, state, superviseQuestions())
	s.outcome = outcomeOf(err == nil, err)
	switch {
	case err == nil:
		s.jobScores = &jobScores{
			Confidence:  answers[0].Confidence,
			Progressing: answers[1].Noul,
			NeedsInput:  answers[2].Noul,
			Blocked:     answers[3].Noul,
			Done:        answers[4].Noul,
		}
		s.advise(answers[0].Choice, "Jev's reading of the output")
	case state.Repeating:
		s.advise(nudge, "the output repeats")
	default:
		s.advise(keepWaiting, "the output was not judged")
	}
	if s.Action == keepWaiting && state.Quiet >= longestQuiet {
		s.advise(nudge, fmt.Sprintf("no output for %.0f seconds", state.Quiet))
	}
	s.Alert = s.Action != keepWaiting && (s.Action == request.Previous || s.isSure())
	return s, nil
}

func (s *superviseResult) advise(action, reason string) {
	s.Action = action
	s.Reason = reason
}

// isSure reports whether a confident choice is borne out by the separate question about it.
func (s *superviseResult) isSure() bool {
	if s.jobScores == nil || s.Confidence < 0.6 {
		return false
	}
	switch s.Action {
	case collect:
		return s.Done >= 0.8
	case answerQuestion:
		return s.NeedsInput >= 0.7
	}
	return s.Blocked >= 0.7
}

func superviseQuestions() []jev.Question {
	return []jev.Question{
		jev.Choice("What should the supervisor of the job that printed `output` do now?",
			jev.Option{Label: keepWaiting, Description: "The job is working; leave it alone"},
			jev.Option{Label: answerQuestion, Description: "The job asked something and waits for a reply"},
			jev.Option{Label: nudge, Description: "The job has stalled or goes in circles, and a prompt could help"},
			jev.Option{Label: escalate, Description: "The job hit a failure that it cannot get past"},
			jev.Option{Label: collect, Description: "The job has reached its goal; take the result"}),
		jev.Noul("Does `output` show progress towards `goal`?",
			"Its last lines show new steps done", "It shows nothing new, or repeats itself"),
		jev.Noul("Is the job waiting for input?",
			"`output` ends in a question or a prompt", "Nothing is being asked"),
		jev.Noul("Is the job blocked?",
			"`output` ends in an error or a refusal that it cannot get past",
			"There is no error, or it is being dealt with"),
		jev.Noul("Has the job reached `goal`?",
			"`output` reports that the work is complete", "Work remains, or it failed"),
	}
}
