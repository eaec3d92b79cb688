package logs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/redact"
)

const (
	// Chunks are sized to give about aimQuestions. One round of parallel requests holds maxQuestions.
	aimQuestions = 512
	maxQuestions = 1024
	chunkBytes   = 1500
	// ratedScore ranks what Jev wants above unusual lines and far context, but below errors.
	ratedScore = 0.5
)

// errTooLong reports a log that is not held whole, and so cannot be redacted safely.
var errTooLong = errors.New("the log is too long to send")

// A Rating says what Jev is to judge a log's lines by.
type Rating struct {
	Task, Command string
	// Threshold is the score that lines must pass to be kept.
	Threshold float64
}

// A chunk is a run of hidden candidates that Jev rates as one.
type chunk struct {
	// first and last are indexes of candidates, and start and end offsets in the log's text.
	first, last, start, end int
	bestScore               float32
}

// Rate asks Jev about the lines that the selection hides, and adds those that it wants, within the budget.
// Errors stay whatever Jev answers. On any failure the selection is unchanged.
func (s *Selection) Rate(ctx context.Context, client *jev.Client, rating Rating) (jev.Usage, error) {
	if !s.complete {
		return jev.Usage{}, errTooLong
	}
	if err := client.Ready(); err != nil {
		return jev.Usage{}, err
	}
	text, chunks := s.hiddenChunks()
	secrets := client.Secrets(text)
	questions := make([]jev.Question, len(chunks))
	for i, c := range chunks {
		questions[i] = isNeeded(redact.Slice(text, secrets, c.start, c.end))
	}
	state := struct {
		Task    string `json:"task"`
		Command string `json:"command,omitempty"`
	}{
		Task:    redact.Clip(cmp.Or(rating.Task, "Understand how the command went."), 2000),
		Command: redact.Clip(rating.Command, 500),
	}
	result, err := client.Ask(ctx, state, questions)
	if err != nil {
		return result.Usage, err
	}
	for i, c := range chunks {
		need := result.Answers[i].Noul
		if need <= rating.Threshold {
			continue
		}
		for j := c.first; j <= c.last; j++ {
			s.candidates[j].score = max(s.candidates[j].score, ratedScore+float32(need)/10)
		}
	}
	s.choose()
	return result.Usage, nil
}

// isNeeded is the question that Jev answers about some redacted lines.
func isNeeded(lines string) jev.Question {
	question := struct {
		Question string `json:"question"`
		Output   string `json:"output"`
	}{"Does the agent need to read these lines of the command's output to do its task?", lines}
	return jev.Noul(question,
		"They hold a cause, a result, a name or a value that bears on the task.",
		"They are routine progress, passing checks or setup that the task is not about.")
}

// hiddenChunks returns the log's text and the chunks to ask about:
// single lines if there are few, and otherwise the most promising runs.
func (s *Selection) hiddenChunks() (string, []chunk) {
	var text strings.Builder
	var chunks []chunk
	mostLines := (len(s.candidates)-len(s.Kept))/aimQuestions + 1
	for i, c := range s.candidates {
		start := text.Len()
		text.Write(c.Text)
		if c.kept {
			continue
		}
		if len(chunks) > 0 {
			open := &chunks[len(chunks)-1]
			hasRoom := i-open.first < mostLines && text.Len()-open.start <= chunkBytes
			if open.last == i-1 && hasRoom {
				open.last = i
				open.end = text.Len()
				open.bestScore = max(open.bestScore, c.score)
				continue
			}
		}
		if !c.blank {
			chunks = append(chunks, chunk{first: i, last: i, start: start, end: text.Len(), bestScore: c.score})
		}
	}
	slices.SortStableFunc(chunks, func(a, b chunk) int { return cmp.Compare(b.bestScore, a.bestScore) })
	return text.String(), chunks[:min(len(chunks), maxQuestions)]
}
