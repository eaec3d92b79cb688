package hooks

// This file answers for the tools that Claude Code defers, and counts what a plugin keeps out of every request.

import (
	"context"
	"fmt"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/internal/deferral"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/hooks/internal/tools"
	"github.com/jevctx/jevctx/render/settings"
)

// chooseDeferred says which tools a session should defer.
func (h *handler) chooseDeferred(context.Context) (protocol.Answer, error) {
	current, err := h.current()
	if err != nil {
		return protocol.Answer{}, err
	}
	names, err := deferral.Choose(h.store, h.event.Path, h.event.Tools, current.Settings)
	h.warn(err)
	return protocol.Answer{Defer: names}, nil
}

// noteDeferred has the branch count the deferred tools from the next request on.
func (h *handler) noteDeferred(ctx context.Context) (protocol.Answer, error) {
	sizes := deferral.Sizes{}
	for tool, description := range h.event.Descriptions {
		sizes[tool] = branch.EstimateTokens(description)
	}
	if err := deferral.Note(h.store, h.event.Session, sizes); err != nil {
		return protocol.Answer{}, fmt.Errorf("note the deferred tools: %w", err)
	}
	advance := h.advance
	// A fork must not get a branch before it has messages, since they lead to its parent.
	if h.event.NewSession {
		advance = h.advanceOrCreate
	}
	_, err := advance(ctx, h.sessions.Record)
	return protocol.Answer{}, err
}

// removedTokens estimates what the plugin keeps out of each request: the deferred tools, and the host's list of
// skills where a note stands in for that. What jevctx's own tools add is taken off.
func (h *handler) removedTokens() int {
	config, err := h.layers.Resolve(nil)
	if err != nil {
		return 0
	}
	// A subagent has tools of its own.
	var deferred deferral.Sizes
	if h.event.Agent == "" {
		deferred = deferral.Unloaded(h.store, h.event.Session, h.event.Path)
	}
	removed := deferred.Total()
	if config.Skills == settings.SkillsSearch {
		removed += (tools.CatalogBytes(h.caller()) - len(tools.CatalogNote)) / bytesPerToken
	}
	for _, tool := range tools.For(config) {
		if len(deferred) > 0 || strings.HasPrefix(tool.Name, "skill_") {
			removed -= (len(tool.Description) + len(tool.Schema)) / bytesPerToken
		}
	}
	return max(0, removed)
}

const bytesPerToken = 4

// DeferredToolTokens estimates the tool definitions that a new session of Claude Code would leave out of each request.
func DeferredToolTokens(store string, config settings.Settings) int {
	return deferral.Likely(store, config).Total()
}
