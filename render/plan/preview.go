package plan

import (
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/settings"
)

// Hidden lists what is hidden at a revision. Where decisions cannot be applied, it lists what a sweep would hide, as possible.
// It also returns the view that the list describes.
func Hidden(s *branch.Session, config settings.Settings) ([]render.Change, *render.View, error) {
	applied := render.NewView(s, config)
	view := applied
	if config.Mode == settings.ModeObserve || config.Mode == settings.ModeOn && s.Source.NoSweeps {
		preview, err := Make(Input{Session: s, Settings: config, Judge: config.JudgeOf(s, nil), Force: OnRequest})
		if err != nil {
			return nil, nil, err
		}
		view = render.DecidedView(s).With(preview.Changes)
	}
	changes, err := render.Diff(render.RawView(s), view)
	dropped := applied.DroppedThinking()
	for i := range changes {
		change := &changes[i]
		// Thinking that a change has made invalid is left out without a decision.
		_, leftOut := slices.BinarySearch(dropped, change.Index)
		change.Possible = !leftOut && applied.Decision(&s.Items()[change.Index]).ViewHash() != change.After.ViewHash()
	}
	return changes, view, err
}

// Reconsider returns the view that one sweep from scratch would give under config. The user's own choices stand.
func Reconsider(s *branch.Session, config settings.Settings) (*render.View, error) {
	var automatic []branch.Decision
	for key, decision := range s.Decisions {
		if decision.Cause == branch.Sweep && decision.Hides() {
			automatic = append(automatic, branch.Decision{Key: key, Action: branch.Clear})
		}
	}
	kept := render.DecidedView(s).With(automatic)
	if config.Judge == settings.JudgeNone {
		return kept, nil
	}
	preview, err := makeFrom(Input{Session: s, Settings: config, Judge: config.JudgeOf(s, nil), Force: OnRequest}, kept.Decisions)
	return kept.With(preview.Changes), err
}
