package branch

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/objects"
)

// A Verdict is a judge's scores for one text. What policy makes of them is a [Decision].
type Verdict struct {
	// Subject is the id of the text, so the verdict holds for each of its occurrences.
	Subject objects.ID `json:"subject"`
	Judge   string     `json:"judge"`
	// Model is the version that answered, and Question that of the question's wording.
	Model    string   `json:"model"`
	Question string   `json:"question,omitempty"`
	Scores   []Scored `json:"scores"`
	// Round is set on a record of what some verdicts cost. No decision names such a record.
	Round *Round `json:"round,omitempty"`
	// Task is what the text was judged against, as it was sent.
	Task []string `json:"task,omitempty"`
}

// A Scored is a range of a text's bytes with its score, from 0 to 1.
type Scored struct {
	Start int     `json:"start"`
	End   int     `json:"end"`
	Score float64 `json:"score"`
}

// A Round is what one round of questions to a remote judge took.
type Round struct {
	Requests    int `json:"requests"`
	InputTokens int `json:"input_tokens"`
	// Fee is in US dollars.
	Fee           float64 `json:"fee_usd"`
	LatencyMillis int64   `json:"latency_ms"`
}

// Encode returns the verdict as the bytes of an object.
func (v *Verdict) Encode() ([]byte, error) { return json.Marshal(v) }

func decodeVerdict(id objects.ID, data []byte) (StoredVerdict, error) {
	verdict := StoredVerdict{ID: id}
	if err := json.Unmarshal(data, &verdict.Verdict); err != nil {
		return verdict, fmt.Errorf("verdict %s: %w", id.Short(), err)
	}
	return verdict, nil
}

// A StoredVerdict is a verdict with its id.
type StoredVerdict struct {
	ID objects.ID
	Verdict
}

// ReadVerdict returns a stored verdict.
func (r *Repo) ReadVerdict(id objects.ID) (StoredVerdict, error) {
	object, err := r.Snapshot().Get(id)
	if err != nil {
		return StoredVerdict{}, err
	}
	return decodeVerdict(id, object.Data)
}

// VerdictsBy returns a judge's latest verdict on each text, by the text's id.
// It leaves out their tasks, which are most of their bytes.
func (s *Session) VerdictsBy(judge string) (map[objects.ID]StoredVerdict, error) {
	verdicts := map[objects.ID]StoredVerdict{}
	err := eachVerdict(s, s.Verdicts, judge, func(verdict StoredVerdict) {
		if _, newer := verdicts[verdict.Subject]; !newer {
			verdicts[verdict.Subject] = verdict
		}
	})
	return verdicts, err
}

// Rounds returns the verdicts of a judge that carry a round, the latest first.
func (s *Session) Rounds(judge string) (rounds []StoredVerdict, err error) {
	err = eachVerdict(s, s.Unnamed, judge, func(verdict StoredVerdict) {
		if verdict.Round != nil {
			rounds = append(rounds, verdict)
		}
	})
	return rounds, err
}

// ReadVerdicts returns some of the session's verdicts, encoded. They need not be saved yet.
func (s *Session) ReadVerdicts(ids []objects.ID) ([][]byte, error) { return s.texts.read(s.repo, ids) }

// UnnamedVerdicts returns the commit's verdicts that none of its decisions names.
func (c *Commit) UnnamedVerdicts() []objects.ID { return unnamedBy(c.Changes, c.Verdicts) }

// unnamedBy returns the verdicts that no decision names. It leaves its arguments as they are.
func unnamedBy(decisions []Decision, verdicts []objects.ID) []objects.ID {
	if len(decisions) == 0 || len(verdicts) == 0 {
		return verdicts
	}
	named := make(map[objects.ID]bool, len(decisions))
	for i := range decisions {
		named[decisions[i].Verdict] = true
	}
	var unnamed []objects.ID
	for _, id := range verdicts {
		if !named[id] {
			unnamed = append(unnamed, id)
		}
	}
	return unnamed
}

// eachVerdict visits a judge's verdicts among some, the latest first.
func eachVerdict(s *Session, ids []objects.ID, judge string, visit func(StoredVerdict)) error {
	all, err := s.ReadVerdicts(ids)
	if err != nil {
		return err
	}
	for i, data := range slices.Backward(all) {
		if gjson.GetBytes(data, "judge").Str != judge {
			continue
		}
		if task := gjson.GetBytes(data, "task"); task.Index > 0 {
			data = slices.Concat(data[:task.Index], []byte("null"), data[task.Index+len(task.Raw):])
		}
		verdict, err := decodeVerdict(ids[i], data)
		if err != nil {
			return err
		}
		visit(verdict)
	}
	return nil
}

// Best returns the highest of the scores.
func Best(scores []Scored) (best float64) {
	for _, scored := range scores {
		best = max(best, scored.Score)
	}
	return best
}
