// Package ask puts typed decisions to Jev: which passages help, whether a search
// is done, what a running job needs, and which of some options fits.
//
// Every result says which judge made it. Without Jev a decision gives a cautious
// fallback or an error, and never a made-up probability.
package ask

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/settings"
)

// refPrefix starts the name of each ref that holds the id of a cached verdict.
const refPrefix = "asks/"

// The judges that a result may name.
const (
	ByJev   = "jev"
	ByLocal = "local"
)

// errNotChosen is why a Judge without a client gives no answers.
var errNotChosen = hint.With(errors.New("the judge is not Jev"), "run 'jevctx login' to choose Jev")

// A Judge asks Jev, and keeps its answers. The zero Judge has no Jev.
type Judge struct {
	Client *jev.Client
	// Trouble says why there is no client although the user chose Jev.
	Trouble error
	// Store, if set, caches answers.
	Store *objects.Store
}

// NewJudge returns the judge of skills and typed decisions. It has a client only where the settings choose Jev.
func NewJudge(store *objects.Store, layers settings.Layers, config settings.Settings) Judge {
	client, err := layers.Jev(config)
	if config.Judge == settings.JudgeJev && config.Mode == settings.ModeOff {
		err = hint.With(errors.New("the mode is off"), "run 'jevctx config mode on'")
	}
	return Judge{Client: client, Trouble: err, Store: store}
}

// A verdict holds Jev's answers to one set of questions, and nothing of their text.
// Its subject is the hash of the endpoint and of the requests, which hold the wording of each question.
type verdict struct {
	branch.Verdict
	Answers []*jev.Answer `json:"answers"`
}

// Ask returns one answer for each question, nil where there is none, and asks only for those not yet stored.
// The error is nil only if every question has its answer.
func (j Judge) Ask(ctx context.Context, state any, questions []jev.Question) ([]*jev.Answer, error) {
	v := verdict{Verdict: branch.Verdict{Judge: ByJev}, Answers: make([]*jev.Answer, len(questions))}
	if j.Client == nil {
		return v.Answers, cmp.Or(j.Trouble, errNotChosen)
	}
	bodies, err := j.Client.Preview(state, questions)
	if err != nil {
		return v.Answers, err
	}
	bodies = append(bodies, []byte(j.Client.BaseURL()))
	v.Subject = objects.Sum(objects.Verdict, bytes.Join(bodies, []byte("\n")))
	if cached, ok := j.cached(v.Subject); ok && len(cached.Answers) == len(questions) {
		v = cached
	}
	var open []jev.Question
	var places []int
	for i, answer := range v.Answers {
		if answer == nil {
			open = append(open, questions[i])
			places = append(places, i)
		}
	}
	result, err := j.Client.Ask(ctx, state, open)
	learned := false
	for i, answer := range result.Answers {
		v.Answers[places[i]] = answer
		learned = learned || answer != nil
	}
	if learned {
		v.Model = result.Model
		v.Round = &branch.Round{
			Requests:      result.Requests,
			InputTokens:   result.InputTokens,
			Fee:           result.Fee,
			LatencyMillis: result.Latency.Milliseconds(),
		}
		j.keep(ctx, v)
	}
	return v.Answers, err
}

// cached takes any trouble with the store for a miss.
func (j Judge) cached(subject objects.ID) (v verdict, ok bool) {
	if j.Store == nil {
		return v, false
	}
	now := j.Store.Snapshot()
	defer now.Close()
	id, err := now.Ref(refPrefix + subject.String())
	if err != nil || len(id) != len(objects.ID{}) {
		return v, false
	}
	object, err := now.Get(objects.ID(id))
	if err == nil {
		err = json.Unmarshal(object.Data, &v)
	}
	return v, err == nil
}

// keep neither fails nor waits long for the store: an answer that cannot be cached is still an answer.
func (j Judge) keep(ctx context.Context, v verdict) {
	data, err := json.Marshal(v)
	if j.Store == nil || err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	var batch objects.Batch
	id := batch.Put(objects.Verdict, data)
	batch.SetRef(refPrefix+v.Subject.String(), id[:])
	_ = j.Store.Write(ctx, &batch)
}
