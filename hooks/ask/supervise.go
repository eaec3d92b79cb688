package ask

import (
	"context"
	"fmt"
	"strings"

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
	// patience is how many quiet seconds turn waiting into a nudge.
	patience = 180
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
	// Alert is set when the reading is firm enough to interrupt someone.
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
	state.Goal, state.Output = redact.Head(state.Goal, goalLimit), redact.Tail(state.Output, outputLimit)
	s := &superviseResult{outcome: outcomeOf(false, nil), Injection: isInjection(state.Output)}
	if status := request.ExitStatus; status != nil {
		s.Action, s.Alert, s.Reason = collect, true, fmt.Sprintf("it exited with status %d", *status)
		if *status != 0 {
			s.Action = escalate
		}
		return s, nil
	}
	if s.Injection {
		state.Output = withoutInjections(state.Output)
	}

	answers, err := judge.Ask(ctx, state, superviseQuestions())
	s.outcome = outcomeOf(err == nil, err)
	switch {
	case err == nil:
		s.jobScores = &jobScores{answers[0].Confidence, answers[1].Noul, answers[2].Noul, answers[3].Noul, answers[4].Noul}
		s.Action, s.Reason = answers[0].Choice, "Jev's reading of the output"
	case state.Repeating:
		s.Action, s.Reason = nudge, "the output repeats"
	default:
		s.Action, s.Reason = keepWaiting, "the output was not judged"
	}
	if s.Action == keepWaiting && state.Quiet >= patience {
		s.Action, s.Reason = nudge, fmt.Sprintf("no output for %.0f seconds", state.Quiet)
	}
	s.Alert = s.Action != keepWaiting && (s.Action == request.Previous || s.firm())
	return s, nil
}

// firm reports whether a confident choice is borne out by the separate question about it.
func (s *superviseResult) firm() bool {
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
		jev.Noul("Does `output` show progress towards `goal`?", "Its last lines show new steps done", "It shows nothing new, or repeats itself"),
		jev.Noul("Is the job waiting for input?", "`output` ends in a question or a prompt", "Nothing is being asked"),
		jev.Noul("Is the job blocked?", "`output` ends in an error or a refusal that it cannot get past", "There is no error, or it is being dealt with"),
		jev.Noul("Has the job reached `goal`?", "`output` reports that the work is complete", "Work remains, or it failed"),
	}
}

// withoutInjections drops each line that is part of one, alone or wrapped onto the next.
func withoutInjections(output string) string {
	lines := strings.Split(output, "\n")
	var kept []string
	for i := 0; i < len(lines); i++ {
		switch {
		case isInjection(lines[i]):
		case i+1 < len(lines) && !isInjection(lines[i+1]) && isInjection(lines[i]+" "+lines[i+1]):
			i++
		default:
			kept = append(kept, lines[i])
		}
	}
	return strings.Join(kept, "\n")
}
