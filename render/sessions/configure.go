package sessions

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/settings"
)

// ConfigOf returns the settings under which to show a revision.
// A branch's tip follows today's mode. An earlier commit keeps the one that it was made under.
func (m *Manager) ConfigOf(s *branch.Session) (settings.Settings, error) {
	config, err := m.options.Layers.Resolve(s.Settings)
	if applying := config.Mode == settings.ModeOn; s.Name == "" && applying == s.Suspended {
		config.Mode = map[bool]string{true: settings.ModeOff, false: settings.ModeOn}[s.Suspended]
	}
	return config, err
}

// Current returns a branch as it stands, which may be empty, with its settings.
func (m *Manager) Current(name string) (*Outcome, error) {
	layers, err := m.layers(nil)
	if err != nil {
		return nil, err
	}
	session, err := m.newRepo().Open(name)
	if err != nil {
		return nil, err
	}
	config, err := layers.Resolve(session.Settings)
	return &Outcome{Session: session, Settings: config}, err
}
