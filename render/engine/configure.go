package engine

import (
	"errors"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/ask"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// ConfigOf returns the settings under which to show a revision.
// A branch's tip follows today's mode. An earlier commit keeps the one that it was made under.
func (e *Engine) ConfigOf(s *branch.Session) (settings.Settings, error) {
	config, err := e.Layers.Resolve(s.Settings)
	if applying := config.Mode == settings.ModeOn; s.Name == "" && applying == s.Suspended {
		config.Mode = map[bool]string{true: settings.ModeOff, false: settings.ModeOn}[s.Suspended]
	}
	return config, err
}

// AskJudge returns the judge of skills and typed decisions. It has a client only where the settings choose Jev.
func (e *Engine) AskJudge(config settings.Settings) ask.Judge {
	client, err := e.Layers.Jev(config)
	if config.Judge == settings.JudgeJev && config.Mode == settings.ModeOff {
		err = objects.WithHint(errors.New("the mode is off"), "run 'jevctx config mode on'")
	}
	return ask.Judge{Client: client, Trouble: err, Store: e.Store}
}
