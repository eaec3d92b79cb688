package hooks

// This file answers for Claude Code's choice of route. The plugin reports how a session reaches its model, and
// starts a proxy where it may. Behind the proxy a branch follows the requests, and otherwise the transcript.

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/hooks/proxy"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// ServeProxy runs the private proxy that Claude Code's plugin starts, until stdin ends.
// The plugin puts the user's own base URL in the environment.
func ServeProxy(ctx context.Context, store, folder string, stdin io.Reader, tell func(line string)) error {
	// The screen is the host's, and status and doctor show the trouble.
	config := proxy.Config{Store: store, Folder: folder, Warn: func(error) {}}
	return proxy.ServePlugin(ctx, config, proxy.Plugin{
		Upstream: os.Getenv("ANTHROPIC_BASE_URL"),
		LastURL:  os.Getenv("JEVCTX_PROXY_URL"),
		Stdin:    stdin,
		Tell:     tell,
	})
}

// routeOf returns the route of an event's session. A caller that does not report its access has no proxy.
func routeOf(event protocol.Event, config settings.Settings) claude.Route {
	if event.Access == nil {
		return claude.RouteOf(protocol.Access{Barrier: protocol.Subscription}, config)
	}
	return claude.RouteOf(*event.Access, config)
}

func isProxied(event protocol.Event) bool { return event.Access != nil && event.Access.Proxied }

// route notes a session's access for doctor, and says whether the session can do without a proxy.
func (h *handler) route(ctx context.Context, event protocol.Event) (protocol.Answer, error) {
	if event.Access == nil {
		return protocol.Answer{}, fmt.Errorf("the %s event has no access", event.Kind)
	}
	h.warn(event.Kind, h.noteAccess(*event.Access))
	outcome, err := h.current(event)
	if err != nil {
		return protocol.Answer{}, err
	}
	s := outcome.Session
	if s.Source.Requests && event.Access.HasLastingBarrier() && hasContent(event.Path) {
		// The session has lost its proxy. An import that names the branch makes it follow the transcript again.
		outcome, err = h.advance(ctx, event, func(ctx context.Context, u sessions.Update) (*sessions.Outcome, error) {
			u.Branch = s.Name
			return h.sessions.Record(ctx, u)
		})
		if err != nil {
			return protocol.Answer{}, err
		}
	}
	// What is hidden must stay so, or the cache and the model's thinking are lost.
	hasView := s.Source.Requests || len(s.Decisions) > 0
	return protocol.Answer{Direct: !hasView && !claude.NeedsProxy(outcome.Settings), Status: statusLine(outcome)}, nil
}

func (h *handler) noteAccess(access protocol.Access) error {
	access = protocol.Access{Barrier: access.Barrier, Failure: access.Failure}
	store := h.Repo.Store.Dir()
	if noted, found := health.Read[protocol.Access](store, h.Host.Name, health.AccessFile); found && noted == access {
		return nil
	}
	return health.Write(store, h.Host.Name, health.AccessFile, access)
}

// idle offers a sweep while the user is away.
func (h *handler) idle(ctx context.Context, event protocol.Event) (protocol.Answer, error) {
	outcome, err := h.advance(ctx, event, h.sessions.Record)
	if err != nil {
		return protocol.Answer{}, err
	}
	text, err := h.offerSweep(event, outcome)
	return protocol.Answer{Text: text}, err
}

// offerSweep returns a line that offers /jev sweep to a user who has not chosen sweeps by compaction.
// It does so once in a session, when the cache has expired and much could go.
func (h *handler) offerSweep(event protocol.Event, outcome *sessions.Outcome) (string, error) {
	const leastTokens, leastShare = 20_000, 0.3
	s := outcome.Session
	config := outcome.Settings
	undecided := config.Sweeps == settings.SweepsAuto && routeOf(event, config).Way == claude.OnRequest
	isWatching := event.Access != nil && event.Access.Interactive
	notes := h.notes(event)
	if !undecided || !isWatching || notes.SweepOffered || !cacheExpired(event, outcome) {
		return "", nil
	}
	if config.Mode != settings.ModeOn || config.Judge == settings.JudgeNone {
		return "", nil
	}
	config.Mode = settings.ModeObserve
	_, swept, err := plan.Hidden(s, config)
	if err != nil {
		return "", fmt.Errorf("preview a sweep: %w", err)
	}
	before := viewSize(outcome.View())
	cut := before - viewSize(swept)
	if cut < max(leastTokens, leastShare*before) {
		return "", nil
	}
	notes.SweepOffered = true
	line := fmt.Sprintf("the cache has expired, so /jev sweep could cut %s tokens for free; but %s",
		display.Compact(int(cut)), claude.CheckpointCost)
	return line, h.saveNotes(event, notes)
}

// cacheExpired goes by the host where that knows, and after a resume by the time of the last request.
func cacheExpired(event protocol.Event, outcome *sessions.Outcome) bool {
	if event.Cache != "" && outcome.Settings.CacheTTL == 0 {
		return event.Cache == protocol.CacheCold
	}
	meter := cost.NewMeter(outcome.Session, outcome.Settings)
	requests := meter.Requests()
	if len(requests) == 0 {
		return false
	}
	return meter.Expired(time.Since(time.UnixMilli(requests[len(requests)-1].Time)))
}

func (h *handler) notes(event protocol.Event) health.Notes {
	notes, _ := health.Read[health.Notes](h.Repo.Store.Dir(), h.Host.Name, health.SessionFile(event.Session))
	return notes
}

func (h *handler) saveNotes(event protocol.Event, notes health.Notes) error {
	return health.Write(h.Repo.Store.Dir(), h.Host.Name, health.SessionFile(event.Session), notes)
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
