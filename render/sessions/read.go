package sessions

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/settings"
)

// ConfigOf returns the settings under which to show a revision.
// A branch's tip follows today's mode. An earlier commit keeps the one that it was made under.
func (m *Manager) ConfigOf(s *branch.Session) (settings.Settings, error) {
	layers, err := m.layers(nil)
	if err != nil {
		return settings.Settings{}, err
	}
	config, err := layers.Resolve(s.Settings)
	if err != nil || s.Name != "" {
		return config, err
	}
	if !s.Suspended {
		config.Mode = settings.ModeOn
	} else if config.Mode == settings.ModeOn {
		config.Mode = settings.ModeOff
	}
	return config, nil
}

// Branches lists the branches whose names start with prefix, the latest first.
func (m *Manager) Branches(prefix string) ([]branch.Tip, error) {
	repo := m.newRepo()
	defer repo.Close()
	return repo.Branches(prefix)
}

// Current returns a branch as it stands, which may be empty, with its settings.
func (m *Manager) Current(name string) (*Outcome, error) {
	repo := m.newRepo()
	defer repo.Close()
	s, err := repo.Open(name)
	if err != nil {
		return nil, err
	}
	config, err := m.ConfigOf(s)
	if err != nil {
		return nil, err
	}
	return &Outcome{Session: s, Settings: config}, nil
}
