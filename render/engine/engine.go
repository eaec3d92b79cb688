// Package engine prunes conversations. It is the only writer of branches, and jevctx's public Go API.
//
// A program that calls a model needs only [Open], [Engine.Prune], [Engine.Recall] and [Engine.Close].
// The rest serves jevctx's own commands, hooks and proxy.
package engine

import (
	"context"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// An Engine advances the branches of one store. It is safe for concurrent use, and each call sees all that other
// goroutines and processes have stored before it.
type Engine struct {
	Store *objects.Store
	// Layers are the settings. An engine from [Open] reads the user's settings again for each request.
	Layers settings.Layers
	// Patience, if set, is the longest that a write waits for other writers.
	Patience time.Duration

	followsUser bool
	pool        branch.Pool
	local       local.Judge
	recent      recentConversations
}

// HookPatience is how long a call that holds up an agent waits for a busy store.
const HookPatience = time.Second

// Open returns an engine with the user's settings, on the store in a folder. An empty name means the user's own store.
// As in a hook, the environment cannot choose the judge.
func Open(dir string) *Engine {
	return &Engine{Store: settings.OpenStore(dir), Patience: HookPatience, followsUser: true}
}

// Close tidies the store and frees its files.
func (e *Engine) Close() error {
	defer e.Store.Close()
	return e.Store.Tidy()
}

// Recall returns the original text behind a marker, given the marker's id.
func (e *Engine) Recall(id string) (string, error) {
	repo := e.newRepo()
	defer repo.Refresh()
	found, err := repo.FindID(id)
	if err != nil {
		return "", err
	}
	return repo.ReadText(found)
}

func (e *Engine) newRepo() *branch.Repo { return &branch.Repo{Store: e.Store, Pool: &e.pool} }

// layers returns the settings for one request.
func (e *Engine) layers(flags map[string]string) (settings.Layers, error) {
	layers := e.Layers
	if e.followsUser {
		user, err := settings.Load()
		if err != nil {
			return layers, err
		}
		layers.Env, layers.User = user.ForHook().Env, user.User
	}
	for name, value := range flags {
		layers = layers.With(name, value)
	}
	return layers, nil
}

// patient bounds a write's wait for other writers. Slow answers from Jev must not use up that time, so the caller's deadline does not apply.
func (e *Engine) patient(ctx context.Context) (context.Context, context.CancelFunc) {
	if e.Patience == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(context.WithoutCancel(ctx), e.Patience)
}

// update lets change stage and commit on an existing branch, and saves the result.
func (e *Engine) update(ctx context.Context, name string, change func(*branch.Session) error) error {
	ctx, cancel := e.patient(ctx)
	defer cancel()
	_, err := e.newRepo().Update(ctx, name, change)
	return err
}
