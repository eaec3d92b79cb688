package engine

import (
	"github.com/jevctx/jevctx/branch"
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
