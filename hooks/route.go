package hooks

// This file answers for Claude Code's choice of route. The plugin reports how a session reaches its model, and
// starts a proxy where it may. Behind the proxy a branch follows the requests, and otherwise the transcript.

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/hooks/proxy"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// ServeProxy runs the private proxy that Claude Code's plugin starts, until stdin ends.
// The plugin says in the environment where the host's requests go.
func ServeProxy(ctx context.Context, store, folder string, stdin io.Reader, tell func(line string)) error {
	// The screen is the host's, and status and doctor show the trouble.
	config := proxy.Config{Store: store, Folder: folder, Warn: func(error) {}}
	plugin := proxy.Plugin{LastURL: os.Getenv("JEVCTX_PROXY_URL"), Stdin: stdin, Tell: tell}
	if err := json.Unmarshal([]byte(os.Getenv("JEVCTX_DESTINATION")), &plugin.Destination); err != nil {
		return fmt.Errorf("read JEVCTX_DESTINATION: %w", err)
	}
	return proxy.ServePlugin(ctx, config, plugin)
}

// access returns how the session reaches its model. A caller that does not say has no proxy.
func (h *handler) access() protocol.Access {
	if h.event.Access == nil {
		return protocol.Access{Barrier: protocol.Subscription}
	}
	return *h.event.Access
}

func (h *handler) isProxied() bool { return h.access().Proxied }

func (h *handler) routeUnder(config settings.Settings) claude.Route {
	return claude.RouteOf(h.access(), config)
}

// route notes a session's access for doctor, and says whether the session can do without a proxy.
func (h *handler) route(ctx context.Context) (protocol.Answer, error) {
	h.warn(h.noteAccess())
	outcome, err := h.current()
	if err != nil {
		return protocol.Answer{}, err
	}
	s := outcome.Session
	if s.Source.Requests && h.access().HasLastingBarrier() && hasContent(h.event.Path) {
		// The session has lost its proxy. An import that names the branch makes it follow the transcript again.
		outcome, err = h.advance(ctx, func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
			u.Branch = s.Name
			return h.sessions.Record(ctx, u)
		})
		if err != nil {
			return protocol.Answer{}, err
		}
	}
	// What is hidden must stay so, or the cache and the model's thinking are lost.
	hasView := s.Source.Requests || len(s.Decisions) > 0
	direct := !hasView && !claude.NeedsProxy(outcome.Settings)
	return protocol.Answer{Direct: direct}, nil
}

func (h *handler) noteAccess() error {
	access := protocol.Access{Barrier: h.access().Barrier, Failure: h.access().Failure}
	if noted, found := health.Read[protocol.Access](h.store, h.host.Name, health.AccessFile); found && noted == access {
		return nil
	}
	return health.Write(h.store, h.host.Name, health.AccessFile, access)
}

// ClaudeRoute returns the route that the user's settings lead to in Claude Code, with the login of its latest session.
// Before the first session, the login is a guess.
func ClaudeRoute(store string) (claude.Route, error) {
	layers, err := settings.Load()
	if err != nil {
		return claude.Route{}, err
	}
	config, err := layers.Resolve(nil)
	if err != nil {
		return claude.Route{}, err
	}
	access, found := health.Read[protocol.Access](store, claude.Host.Name, health.AccessFile)
	if found {
		return claude.RouteOf(access, config), nil
	}
	route := claude.RouteOf(claude.LikelyAccess(), config)
	route.Reason += " (the login is a guess until Claude Code has started)"
	return route, nil
}

// ClaudeLogin returns "key", "subscription" or "managed" for how the user's sessions of Claude Code are swept,
// or nothing if that is not known. A cloud provider counts as a subscription, since it has no proxy either.
func ClaudeLogin(store string) string {
	access, known := health.Read[protocol.Access](store, claude.Host.Name, health.AccessFile)
	if !known {
		access = claude.LikelyAccess()
	}
	switch access.Barrier {
	case protocol.NoBarrier, protocol.Late, protocol.Failed:
		return "key"
	case protocol.Managed:
		return "managed"
	default:
		// A guess finds a subscription only for want of a key.
		if known {
			return "subscription"
		}
		return ""
	}
}
