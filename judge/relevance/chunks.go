package relevance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/redact"
)

// Wording is stored with each verdict. Change it whenever a question changes, since scores then shift.
const Wording = "relevance/1"

const (
	// chunkBytes keeps the question's own wording to about a fifth of the fee.
	chunkBytes = 2400
	callLength = 400
)

// A Subject is a text to score: the output of a call, or with no call what the assistant said.
type Subject struct{ Call, Text string }

type chunkQuestion struct {
	Question string `json:"question"`
	Call     string `json:"call,omitempty"`
	Part     string `json:"part,omitempty"`
	Output   string `json:"output"`
}

// Questions are the questions about some subjects. Every byte of a subject is in one of them, unless it is a secret.
type Questions struct {
	List []jev.Question
	// chunks has the ranges of each subject, in the order of List.
	chunks [][]branch.Scored
}

// Prepare cuts subjects into chunks, and puts each into a question.
func Prepare(client *jev.Client, subjects []Subject) *Questions {
	q := &Questions{chunks: make([][]branch.Scored, len(subjects))}
	for i, subject := range subjects {
		wording := chunkQuestion{Question: "A coding agent wrote `output` earlier. Does it still need any of it to finish `task`?"}
		if subject.Call != "" {
			wording.Question = "A coding agent got `output` from `call` earlier. Does it still need any of it to finish `task`?"
			wording.Call = clip(client, subject.Call, callLength)
		}
		secrets := client.Secrets(subject.Text)
		q.chunks[i] = cut(subject.Text)
		for n, chunk := range q.chunks[i] {
			wording.Output = redact.Slice(subject.Text, secrets, chunk.Start, chunk.End)
			if len(q.chunks[i]) > 1 {
				wording.Part = fmt.Sprintf("%d of %d", n+1, len(q.chunks[i]))
			}
			q.List = append(q.List, jev.Noul(wording,
				"At least one line holds code, an error, a path, a value or a decision that the remaining work will use",
				"All of it is unrelated to the task, routine progress, or about work that is finished"))
		}
	}
	return q
}

// An Answer is what came of one subject.
type Answer struct {
	// Scores is nil if any chunk went unanswered.
	Scores []branch.Scored
	// Refused says that the server turned a chunk away, and would again.
	Refused bool
}

// Ask returns an answer for each subject.
func (q *Questions) Ask(ctx context.Context, client *jev.Client, state State) ([]Answer, jev.Usage, error) {
	result, err := client.Ask(ctx, state, q.List)
	answers := make([]Answer, len(q.chunks))
	first := 0
	for i, chunks := range q.chunks {
		end := first + len(chunks)
		answers[i].Refused = slices.ContainsFunc(result.Refused, func(n int) bool { return first <= n && n < end })
		if own := result.Answers[first:end]; !slices.Contains(own, nil) {
			for n, chunk := range chunks {
				chunk.Score = own[n].Noul
				answers[i].Scores = append(answers[i].Scores, chunk)
			}
		}
		first = end
	}
	return answers, result.Usage, err
}

// cut covers a text with chunks of about even size. They end at a blank line or a line's end if they can.
func cut(text string) []branch.Scored {
	var chunks []branch.Scored
	start := 0
	for len(text)-start > chunkBytes {
		rest := len(text) - start
		even := rest / ((rest + chunkBytes - 1) / chunkBytes)
		end := breakBetween(text, start+even*2/3, start+min(chunkBytes, even*5/4))
		chunks = append(chunks, branch.Scored{Start: start, End: end})
		start = end
	}
	return append(chunks, branch.Scored{Start: start, End: len(text)})
}

func breakBetween(text string, earliest, latest int) int {
	for _, separator := range []string{"\n\n", "\n", `\n`, " ", ","} {
		if i := strings.LastIndex(text[earliest:latest], separator); i >= 0 {
			return earliest + i + len(separator)
		}
	}
	for latest > earliest && !utf8.RuneStart(text[latest]) {
		latest--
	}
	return latest
}
