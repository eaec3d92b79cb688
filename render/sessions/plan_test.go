package sessions

import (
	"maps"
	"reflect"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/render/plan"
)

func TestAPlanDependsOnlyOnItsInputAndChangesNothing(t *testing.T) {
	warm := new(local.Judge)
	for seed, force := range []plan.Force{0, plan.OnRequest, plan.BeforeSummary} {
		options := transcripttest.Options{Dialect: transcripttest.Pi, Seed: uint64(seed), Thinking: true, ResultLines: 60}
		p := newPlanned(t, options, nil)
		for range 5 {
			p.Turn()
		}
		p.Prompt("Next.")
		p.advance(p.manager.Record)
		s := p.Outcome.Session
		decisions := maps.Clone(s.Decisions)

		in := plan.Input{Session: s, Settings: p.Settings, Judge: warm, Force: force}
		first, err := plan.Make(in)
		in.Judge = new(local.Judge)
		second, _ := plan.Make(in)
		if err != nil || len(first.Changes) == 0 || !reflect.DeepEqual(first, second) {
			t.Errorf("force %d: %d changes and then %d; error %v", force, len(first.Changes), len(second.Changes), err)
		}
		if !reflect.DeepEqual(s.Decisions, decisions) {
			t.Errorf("force %d: planning changed the session", force)
		}
	}
}
