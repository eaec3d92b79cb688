// Package status describes a session: what is hidden, what that has saved, and how the judge is doing.
package status

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// A Status says the same twice: as labelled lines for people, and as fields for JSON.
type Status struct {
	Lines  [][]string
	Fields map[string]any
}

// Add adds a line, unless its text is empty, and some fields.
func (st *Status) Add(label, text string, fields map[string]any) {
	if text != "" {
		st.Lines = append(st.Lines, []string{label, text})
	}
	for name, value := range fields {
		st.Fields[name] = value
	}
}

// Of returns the status of a session. The layers say which Jev is meant.
func Of(s *branch.Session, config settings.Settings, layers settings.Layers) (*Status, error) {
	st := &Status{Fields: map[string]any{}}
	model := s.Context().Model
	from, messages := cmp.Or(s.Source.Path, "a pipe"), len(s.Records)
	if s.Source.Requests {
		from, messages = "requests", len(s.Context().Records)
	}
	source := fmt.Sprintf("%s (%s, %s", from, s.Source.Format, display.Counted(messages, "message"))
	if model != "" {
		source += ", " + model
	}
	st.Add("branch", cmp.Or(s.Name, "none")+" at "+s.Head.Short(), map[string]any{"branch": s.Name, "commit": s.Head})
	st.Add("source", source+")", map[string]any{"source": s.Source, "messages": messages, "model": model})
	st.Add("mode", config.Mode+", judge "+config.Judge, map[string]any{"mode": config.Mode, "judge": config.Judge})

	meter := cost.NewMeter(s, config)
	if err := st.addContext(s, config, meter.ViewSent()); err != nil {
		return nil, err
	}
	savings, err := gain.Of(s, config)
	if err != nil {
		return nil, err
	}
	st.Add("saved", savings.String(), map[string]any{"savings": savings})
	st.Add("recorded", savings.DescribeRecorded(), nil)
	cache := meter.CacheTerms().String()
	if meter.Input == 0 {
		cache += "; jevctx has no prices for this model, so 'jevctx config model NAME' may save more"
	}
	st.Add("cache", cache, map[string]any{"cache": meter.CacheTerms()})
	return st, st.addJev(s, config, layers)
}

func (st *Status) addContext(s *branch.Session, config settings.Settings, sent bool) error {
	changes, view, err := plan.Hidden(s, config)
	if err != nil {
		return err
	}
	floor, err := plan.Floor(s, config)
	if err != nil {
		return err
	}
	applied := render.NewView(s, config)
	after := applied.WithDroppedThinking().Tokens()
	before, hidden := after, 0
	for _, change := range changes {
		if !change.Possible {
			before += change.TokensBefore - change.TokensAfter
			if !change.Thinking {
				hidden++
			}
		}
	}
	text := display.SizeChange(before, after) + ", estimated; " + display.Counted(hidden, "result") + " shortened"
	if before != after && !sent {
		text = "would be " + text + "; no agent has been sent this yet"
	}
	st.Add("context", text, map[string]any{"tokens_before": before, "tokens_after": after, "hidden": hidden, "sent": sent})
	if possible := len(slices.DeleteFunc(changes, func(change render.Change) bool { return !change.Possible })); possible > 0 {
		st.Add("possible", "would be "+display.SizeChange(after, view.WithDroppedThinking().Tokens())+" from "+display.Counted(possible, "result")+"; not applied, so not saved",
			map[string]any{"tokens_possible": view.WithDroppedThinking().Tokens()})
	}
	if dropped := len(applied.DroppedThinking()); dropped > 0 {
		st.Add("thinking", display.Counted(dropped, "signed block")+" of earlier turns left out", map[string]any{"thinking_dropped": dropped})
	}
	text = display.Compact(floor) + " tokens are protected or markers; only a summary goes lower"
	if config.Budget > 0 && floor > config.Budget {
		text += ", and the budget of " + display.Compact(config.Budget) + " needs one"
	}
	st.Add("floor", text, map[string]any{"tokens_floor": floor})
	return nil
}
