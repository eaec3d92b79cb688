package skills

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/hooks/ask"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/redact"
)

const (
	// DefaultLimit is how many skills a search returns unless told otherwise.
	DefaultLimit = 3

	taskLimit        = 2000
	descriptionLimit = 1200

	// strongMatch is the lexical score from which a skill is worth naming unasked.
	strongMatch = 0.36
)

// A Hit is a skill with its score for a task.
type Hit struct {
	Skill
	// Score is from 0 to 2 by Jev. A lexical score has no upper bound.
	Score float64 `json:"score"`
	// Confidence is how sure Jev was of the score.
	Confidence float64 `json:"confidence,omitempty"`
	// Judge is [ask.ByJev] or [ask.ByLocal].
	Judge string `json:"judge"`
	// Content holds the instructions of a winner that was loaded.
	Content string `json:"content,omitempty"`
}

// A Ranking holds the skills that qualify for a task, best first.
type Ranking struct {
	Hits []Hit
	// Notice, if set, says which skills were ranked by their words alone, and why.
	Notice string
}

// Search has Jev score every offered skill, and returns up to limit of those at or above floor.
// Skills that Jev does not score are ranked by the words that they share with the task.
func (c *Catalog) Search(ctx context.Context, judge ask.Judge, task string, limit int, floor float64) Ranking {
	if judge.Client == nil && judge.Trouble == nil {
		return Ranking{rankByWords(c.skills, task, limit), "ranked by words, without Jev"}
	}
	offered := c.Offered()
	state := struct {
		Task string `json:"task"`
	}{redact.Clip(task, taskLimit)}
	answers, err := judge.Ask(ctx, state, questionsAbout(offered))

	var r Ranking
	unjudged := map[string]bool{}
	for i, answer := range answers {
		if answer == nil {
			unjudged[offered[i].Name] = true
		} else if answer.Score >= floor {
			hit := Hit{Skill: offered[i], Score: answer.Score, Confidence: answer.Confidence, Judge: ask.ByJev}
			r.Hits = append(r.Hits, hit)
		}
	}
	slices.SortFunc(r.Hits, compareHits)
	switch len(unjudged) {
	case 0:
	case len(offered):
		return Ranking{rankByWords(offered, task, limit), fmt.Sprintf("ranked by words (%v)", err)}
	default:
		r.Notice = fmt.Sprintf("%d of %d skills ranked by words (%v)", len(unjudged), len(offered), err)
		for _, hit := range rankByWords(offered, task, len(offered)) {
			if unjudged[hit.Name] && hit.Score >= strongMatch {
				r.Hits = append(r.Hits, hit)
			}
		}
	}
	r.Hits = r.Hits[:min(limit, len(r.Hits))]
	return r
}

// Winners returns the best hits, with those that Jev chose loaded in full where they can be.
// Shared words are too weak a reason to spend context on a whole skill.
func (r Ranking) Winners(limit int, with Invocation) []Hit {
	winners := slices.Clone(r.Hits[:min(limit, len(r.Hits))])
	for i, hit := range winners {
		if hit.Judge == ask.ByJev {
			loaded, _ := hit.load(with)
			winners[i].Content = loaded.Content
		}
	}
	return winners
}

func questionsAbout(skills []Skill) []jev.Question {
	type about struct {
		Question    string `json:"question"`
		Skill       string `json:"skill"`
		Description string `json:"description"`
	}
	questions := make([]jev.Question, len(skills))
	for i, skill := range skills {
		description := redact.Head(skill.Description, descriptionLimit)
		questions[i] = jev.Score(about{"How well does `skill` fit `task`?", skill.Name, description},
			"Unrelated to the task",
			"On a nearby subject, but not needed for the task",
			"Directly applicable to the task")
	}
	return questions
}

func compareHits(a, b Hit) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Confidence, a.Confidence), cmp.Compare(a.Name, b.Name))
}
