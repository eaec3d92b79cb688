// Package engine is jevctx's public Go API. It prunes the conversation of a program that calls a model.
//
// Call [Engine.Prune] before each request, offer the model [RecallTool], and answer that tool with [Engine.Recall].
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// The recall tool, in the three parts that every provider's API asks for. Markers refer to it by this name.
const (
	RecallTool        = "recall"
	RecallDescription = "Get the original text behind a [jevctx] marker. " +
		"A result with markers is only excerpts: recall it before you edit, cite or follow what is left."
	RecallSchema = `{"type":"object","required":["id"],"properties":{"id":{"type":"string"}}}`
)

// ErrNotPruned is wrapped by the error of an [Engine.Prune] that returns the body as it came.
var ErrNotPruned = errors.New("the request was not pruned")

// An Engine prunes conversations into one store. It is safe for concurrent use, and processes may share the store.
type Engine struct {
	sessions *sessions.Manager
	flags    map[string]string
	warn     func(error)
}

// An Option configures [Open].
type Option func(*Engine)

// WithSetting overrides one of the settings that 'jevctx config' lists, such as "budget" or "model".
func WithSetting(name, value string) Option {
	return func(e *Engine) { e.flags[name] = value }
}

// WithWarnings receives the failures that [Engine.Prune] works around. By default they go to [slog.Warn].
func WithWarnings(warn func(error)) Option {
	return func(e *Engine) { e.warn = warn }
}

// Open returns an engine on the store in a folder. An empty name means the user's own store.
// The user's settings are read for each request. As in a hook, the environment cannot choose the judge.
func Open(dir string, options ...Option) *Engine {
	e := &Engine{
		flags: map[string]string{},
		warn:  func(err error) { slog.Warn("jevctx: " + err.Error()) },
	}
	for _, option := range options {
		option(e)
	}
	e.sessions = sessions.New(settings.OpenStore(dir), sessions.Options{
		Layers:         settings.Layers{Flags: e.flags},
		ReloadSettings: true,
		LockTimeout:    sessions.HookLockTimeout,
	})
	return e
}

// Prune returns a conversation as it should be sent next. Pass the whole, unpruned history each time, under one name.
//
// The body is a request to a model's API, or a bare list of its messages. It comes back in the same shape, with the
// same bytes wherever nothing is hidden. All that is hidden is durably stored first. A bare list names no model, and
// so is swept late unless the setting "model" gives one. If Jev is the judge, Prune waits for it.
//
// If the store or the settings fail, the earlier decisions still apply, with a warning. If there are none, Prune
// returns the body unchanged, which is still fit to send, and an error that wraps [ErrNotPruned].
func (e *Engine) Prune(ctx context.Context, name string, body []byte) ([]byte, error) {
	for setting := range e.flags {
		if _, err := settings.Find(setting); err != nil {
			return body, fmt.Errorf("%w: %w", ErrNotPruned, err)
		}
	}
	request := sessions.Request{Body: body, Branch: name, Source: branch.Source{Host: "api"}, Recall: true}
	pruned, err := e.sessions.Prune(ctx, request)
	if err != nil {
		return body, fmt.Errorf("%w: %w", ErrNotPruned, err)
	}
	if pruned.Failure != nil {
		if !pruned.Edited {
			return body, fmt.Errorf("%w: %w", ErrNotPruned, pruned.Failure)
		}
		e.warn(fmt.Errorf("nothing new is hidden: %w", pruned.Failure))
	}
	for _, warning := range pruned.Warnings {
		e.warn(warning)
	}
	return pruned.Body, nil
}

// Recall returns the original text behind a marker, given the marker's id.
func (e *Engine) Recall(id string) (string, error) {
	return e.sessions.Recall(id)
}

// Close tidies the store and frees its files.
func (e *Engine) Close() error {
	return e.sessions.Close()
}
