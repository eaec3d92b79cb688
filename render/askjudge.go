package render

import (
	"errors"

	"github.com/jevctx/jevctx/judge/ask"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// AskJudge returns the judge of skills and typed decisions. It has a client only where the settings choose Jev.
func (e *Engine) AskJudge(config settings.Settings) ask.Judge {
	client, err := e.Layers.Jev(config)
	if config.Judge == settings.JudgeJev && config.Mode == settings.ModeOff {
		err = objects.WithHint(errors.New("the mode is off"), "run 'jevctx config mode on'")
	}
	return ask.Judge{Client: client, Trouble: err, Store: e.Repo.Store}
}
