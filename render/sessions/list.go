package sessions

import "github.com/jevctx/jevctx/branch"

// Branches lists the tips of the branches whose names start with a prefix.
func (m *Manager) Branches(prefix string) ([]branch.Tip, error) {
	repo := m.newRepo()
	defer repo.Close()
	return repo.Branches(prefix)
}
