package plan

import (
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/settings"
)

// Hidden lists what is hidden at a revision, and returns the view that the list describes.
// Where decisions cannot be applied, it lists what a sweep would hide, and marks that as possible.
func Hidden(s *branch.Session, config settings.Settings) ([]render.Change, *render.View, error) {
	applied := render.NewView(s, config)
	view := applied
	cannotSweep := config.Mode == settings.ModeOn && s.Source.NoSweeps
	if config.Mode == settings.ModeObserve || cannotSweep {
		preview, err := Make(sweepOnRequest(s, config))
		if err != nil {
			return nil, nil, err
		}
		view = render.DecidedView(s).With(preview.Changes)
	}
	changes, err := render.Diff(render.RawView(s), view)
	if err != nil {
		return nil, nil, fmt.Errorf("list what is hidden: %w", err)
	}
	dropped := applied.DroppedThinking()
	for i := range changes {
		change := &changes[i]
		// Thinking that a change has made invalid is left out without a decision.
		_, leftOut := slices.BinarySearch(dropped, change.Index)
		inForce := applied.Decision(&s.Items()[change.Index])
		change.Possible = !leftOut && inForce.ViewHash() != change.After.ViewHash()
	}
	return changes, view, nil
}

// Reconsider returns the view that one sweep from scratch would give under config. The user's own choices stand.
func Reconsider(s *branch.Session, config settings.Settings) (*render.View, error) {
	var undone []branch.Decision
	for key, decision := range s.Decisions {
		if decision.Cause == branch.Sweep && decision.Hides() {
			undone = append(undone, branch.Decision{Key: key, Action: branch.Clear})
		}
	}
	unswept := render.DecidedView(s).With(undone)
	if config.Judge == settings.JudgeNone {
		return unswept, nil
	}
	preview, err := makeFrom(sweepOnRequest(s, config), unswept.Decisions)
	return unswept.With(preview.Changes), err
}

func sweepOnRequest(s *branch.Session, config settings.Settings) Input {
	return Input{Session: s, Settings: config, Judge: config.JudgeOf(s, nil), Force: OnRequest}
}
