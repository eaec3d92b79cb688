// Package status describes a session: what is hidden, what that has saved, and how the judge is doing.
package status

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// A Status says the same twice: as labelled lines for people, and as fields for JSON.
// The lines hold what a user acts on, and the fields hold more.
type Status struct {
	Lines  [][]string
	Fields map[string]any
	// Details are further lines, which an agent's screen can do without.
	Details [][]string
}

// Add adds a line, unless its text is empty, and some fields.
func (st *Status) Add(label, text string, fields map[string]any) {
	if text != "" {
		st.Lines = append(st.Lines, []string{label, text})
	}
	maps.Copy(st.Fields, fields)
}

func (st *Status) addDetail(label, text string, fields map[string]any) {
	st.Details = append(st.Details, []string{label, text})
	maps.Copy(st.Fields, fields)
}

// Of returns the status of a session. The layers say which Jev is meant.
func Of(s *branch.Session, config settings.Settings, layers settings.Layers) (*Status, error) {
	st := &Status{Fields: map[string]any{}}
	savings, err := gain.Of(s, config)
	if err != nil {
		return nil, fmt.Errorf("add up the savings: %w", err)
	}
	st.Add("saved", savings.String(), map[string]any{"savings": savings})
	st.Add("keep-warm", savings.DescribeRenewals(), nil)

	meter := cost.NewMeter(s, config)
	if err := st.addContext(s, config, meter.ViewSent()); err != nil {
		return nil, fmt.Errorf("list what is hidden: %w", err)
	}
	st.Add("mode", config.Mode+", judge "+config.Judge, map[string]any{"mode": config.Mode, "judge": config.Judge})
	st.addSource(s)
	if config.Budget > 0 && s.Size(s.Decisions) > config.Budget {
		if err := st.AddFloor(s, config); err != nil {
			return nil, err
		}
	}
	st.addCache(meter)
	return st, st.addJev(s, config, layers)
}

// Line returns the text for an agent's status bar: what the session has saved or lost, or else the mode.
func Line(s *branch.Session, config settings.Settings) string {
	if config.Mode == settings.ModeOn {
		if savings, err := gain.Of(s, config); err == nil && savings.Brief() != "" {
			return "jevctx " + savings.Brief()
		}
	}
	return "jevctx " + config.Mode
}

func (st *Status) addSource(s *branch.Session) {
	from := cmp.Or(s.Source.Path, "a pipe")
	messages := len(s.Records)
	if s.Source.Requests {
		from = "requests"
		messages = len(s.Context().Records)
	}
	kind := string(s.Source.Format)
	model := s.Context().Model
	if model != "" {
		kind += ", " + model
	}
	st.addDetail("branch", cmp.Or(s.Name, "none")+" at "+s.Head.Short(), map[string]any{"branch": s.Name, "commit": s.Head})
	st.addDetail("source", from+" ("+kind+")", map[string]any{"source": s.Source, "messages": messages, "model": model})
}

// addContext gives the size of the next request without jevctx and with it, and what a sweep could take off.
func (st *Status) addContext(s *branch.Session, config settings.Settings, sent bool) error {
	changes, previewed, err := plan.Hidden(s, config)
	if err != nil {
		return err
	}
	hidden, possible := 0, 0
	for _, change := range changes {
		switch {
		case change.Thinking:
		case change.Possible:
			possible++
		default:
			hidden++
		}
	}
	applied := render.NewView(s, config)
	size := applied.Measure()
	text := size.String() + ", estimated; " + display.Counted(hidden, "result") + " shortened"
	if size.Before != size.After && !sent {
		text = "would be " + text + "; no agent has been sent this yet"
	}
	st.Add("context", text, map[string]any{
		"tokens_before": size.Before,
		"tokens_after":  size.After,
		"hidden":        hidden,
		"sent":          sent,
	})
	if dropped := len(applied.DroppedThinking()); dropped > 0 {
		st.Fields["thinking_dropped"] = dropped
	}
	if possible > 0 {
		further := render.MeasureChange(applied, previewed)
		text := fmt.Sprintf("would be %s from %s; not applied, so not saved", further, display.Counted(possible, "result"))
		st.Add("possible", text, map[string]any{"tokens_possible": further.After})
	}
	return nil
}

// AddFloor adds the least that sweeps could leave, with a line if the budget is below that.
// It reads every result, so [Of] calls it only for a session that is over its budget.
func (st *Status) AddFloor(s *branch.Session, config settings.Settings) error {
	floor, err := plan.Floor(s, config)
	if err != nil {
		return fmt.Errorf("size what is protected: %w", err)
	}
	var text string
	if config.Budget > 0 && floor > config.Budget {
		text = fmt.Sprintf("%s tokens of messages are protected or markers, so the budget of %s needs a summary",
			display.Compact(floor), display.Compact(config.Budget))
	}
	st.Add("floor", text, map[string]any{"tokens_floor": floor})
	return nil
}

// addCache is news only where the prices are unknown.
func (st *Status) addCache(meter *cost.Meter) {
	text := meter.CacheTerms().String()
	fields := map[string]any{"cache": meter.CacheTerms()}
	if meter.Input == 0 {
		st.Add("cache", text+"; jevctx has no prices for this model, so 'jevctx config model NAME' may save more", fields)
	} else {
		st.addDetail("cache", text, fields)
	}
}
