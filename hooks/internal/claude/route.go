package claude

import (
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/render/settings"
)

// A Way is how a session's old results are shortened.
type Way string

// The ways.
const (
	// ByProxy edits each request, and leaves the host's history as it is.
	ByProxy Way = "proxy"
	// ByCompaction has the host rewrite its history, which ends its earlier checkpoints at the next restart.
	ByCompaction Way = "compaction"
	// OnRequest is ByCompaction for a user who has not chosen that: it waits for /jev sweep.
	OnRequest Way = "on request"
	// NoWay leaves old results whole. New logs are still pruned.
	NoWay Way = "none"
)

// A Route is the way that is in force in a session, and the reason for it.
type Route struct {
	Way    Way    `json:"way"`
	Reason string `json:"reason"`
}

func (r Route) String() string { return string(r.Way) + ": " + r.Reason }

// Compacts reports whether the host may be made to compact, if only at the user's request.
func (r Route) Compacts() bool { return r.Way == ByCompaction || r.Way == OnRequest }

// WaitsForUser reports whether sweeps are possible, but only the user starts one.
func (r Route) WaitsForUser() bool { return r.Way == OnRequest }

// CheckpointCost says what a sweep by compaction costs the user.
const CheckpointCost = "after a restart, /rewind cannot restore code from before a sweep"

var barriers = map[protocol.Barrier]string{
	protocol.Subscription: "a subscription login never goes through a proxy",
	protocol.Cloud:        "the proxy cannot tell which of this cloud's addresses Claude Code would use",
	protocol.Signed:       "requests to Bedrock are signed over their body, unless AWS_BEARER_TOKEN_BEDROCK is set",
	protocol.Transport:    "the proxy cannot use Claude Code's client certificate or socket",
	protocol.Late:         "the proxy starts when Claude Code is next started",
}

// RouteOf returns the route that a session's access and settings lead to.
func RouteOf(access protocol.Access, config settings.Settings) Route {
	switch access.Barrier {
	case protocol.NoBarrier:
		return proxyRoute(access, config)
	case protocol.Managed:
		return Route{NoWay, "a Team or Enterprise login or managed settings rule out a proxy and a sweep by compaction, " +
			"so only new logs are pruned; if you have neither, restart Claude Code"}
	case protocol.Failed:
		return Route{NoWay, "the proxy failed, so requests go direct (" + access.Failure + "); /jev on tries again"}
	}
	barrier := barriers[access.Barrier]
	switch config.Sweeps {
	case settings.SweepsOn, settings.SweepsCold:
		return Route{ByCompaction, barrier + ", and sweeps is " + config.Sweeps + "; " + CheckpointCost}
	case settings.SweepsOff:
		return Route{OnRequest, "sweeps is off, so old results stay until /jev sweep"}
	}
	return Route{OnRequest, barrier + ", so old results stay until /jev sweep; " +
		"'jevctx config sweeps on' or 'cold' sweeps by compaction, but " + CheckpointCost}
}

func proxyRoute(access protocol.Access, config settings.Settings) Route {
	switch {
	case access.Proxied || NeedsProxy(config):
		return Route{ByProxy, "an API key or gateway with no managed policy; Claude Code's history and checkpoints stay whole"}
	case config.Mode != settings.ModeOn:
		return Route{NoWay, "mode is " + config.Mode + ", so no proxy is started"}
	}
	return Route{NoWay, "sweeps is off, so no proxy is started"}
}

// NeedsProxy reports whether the settings give a proxy anything to do in a session that has hidden nothing yet.
func NeedsProxy(config settings.Settings) bool {
	return config.Mode == settings.ModeOn && config.Sweeps != settings.SweepsOff
}
