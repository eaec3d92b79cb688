// Package sessions moves branches: it imports what is new, has it judged, plans, and commits.
// Commands, hooks, the proxy and replay all write sessions through a [Manager].
//
// A hook calls one of the triggers in triggers.go, each of which is a set of rules for the one path in advance.go.
// A proxied request takes that path too, in three calls:
//
//	prepared, _ := manager.Prepare(ctx, request) // find the branch, plan, and save if the view changes
//	reply := post(prepared.Start, prepared.Rest)
//	prepared.Note(ctx, reply)                    // commit the usage, in memory
//	prepared.Save(ctx)                           // write what is still unsaved
package sessions

import (
	"context"
	"fmt"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// A Manager advances the branches of one store. It is safe for concurrent use, and each call sees all that other
// goroutines and processes have stored before it.
type Manager struct {
	store   *objects.Store
	options Options
	pool    branch.Pool
	local   local.Judge
	recent  recentConversations
	overdue overdueSaves
	// planning limits how many calls plan at once.
	planning chan struct{}
}

// Options configure a [Manager]. The zero value gives the default settings.
type Options struct {
	Layers settings.Layers
	// ReloadSettings is for a process that lives long. Each call then reads the user's settings and the
	// environment, as a hook would, and only the flags of Layers are used.
	ReloadSettings bool
	// LockTimeout, if set, is the longest that a write waits for other writers.
	LockTimeout time.Duration
	// Unmeasured leaves the sizes of requests out of commits and outcomes, for a caller that never shows them.
	Unmeasured bool
}

// HookLockTimeout is how long a call that holds up an agent waits for a busy store.
const HookLockTimeout = time.Second

// New returns a manager of a store's branches.
func New(store *objects.Store, options Options) *Manager {
	// A sweep takes many times the history's size in memory, and running more at once is no faster.
	const mostPlans = 3
	return &Manager{store: store, options: options, planning: make(chan struct{}, mostPlans)}
}

// Store returns the store that holds the branches.
func (m *Manager) Store() *objects.Store { return m.store }

// Close saves what a busy store did not take, tidies the store and frees its files.
func (m *Manager) Close() error {
	defer m.store.Close()
	if err := m.saveOverdue(); err != nil {
		m.overdue.takeAll()
		return err
	}
	return m.store.Tidy()
}

// Recall returns the original text behind a marker, given the marker's id.
func (m *Manager) Recall(id string) (string, error) {
	repo := m.newRepo()
	defer repo.Close()
	found, err := repo.FindID(id)
	if err != nil {
		return "", err
	}
	return repo.ReadText(found)
}

func (m *Manager) newRepo() *branch.Repo { return &branch.Repo{Store: m.store, Pool: &m.pool} }

// layers returns the settings for one call.
func (m *Manager) layers(flags map[string]string) (settings.Layers, error) {
	layers := m.options.Layers
	if m.options.ReloadSettings {
		user, err := settings.Load()
		if err != nil {
			return layers, fmt.Errorf("read the settings: %w", err)
		}
		layers.Env = user.ForHook().Env
		layers.User = user.User
	}
	for name, value := range flags {
		layers = layers.With(name, value)
	}
	return layers, nil
}

// withLockTimeout bounds a write's wait for other writers.
// Slow answers from Jev must not use up that time, so the caller's deadline does not apply.
func (m *Manager) withLockTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if m.options.LockTimeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(context.WithoutCancel(ctx), m.options.LockTimeout)
}

// waitToPlan takes one of the turns to plan, which done gives back.
func (m *Manager) waitToPlan(ctx context.Context) (done func(), err error) {
	done = func() { <-m.planning }
	// A free turn is taken even after the deadline, which a slow judge may have used up.
	select {
	case m.planning <- struct{}{}:
		return done, nil
	default:
	}
	select {
	case m.planning <- struct{}{}:
		return done, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("wait for other conversations' plans: %w", ctx.Err())
	}
}

// edit runs a transaction on an existing branch, and saves the result.
func (m *Manager) edit(ctx context.Context, name string, edit branch.Editor) (*branch.Session, error) {
	ctx, cancel := m.withLockTimeout(ctx)
	defer cancel()
	repo := m.newRepo()
	defer repo.Close()
	return repo.Update(ctx, name, branch.Setup{}, edit)
}
