package replay

import (
	"time"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/settings"
)

// A User is what decides, besides the settings, how much jevctx can do for someone.
type User struct {
	// Installed holds the names of the agents in which jevctx is installed.
	Installed map[string]bool
	// Resume is the command that turns pruning back on, if the user's settings have it off.
	Resume string
	Login  Login
	// DeferredTokens is the estimated size of the tools that the plugin would defer in Claude Code.
	DeferredTokens int
}

// A Login is a way of paying for Claude Code. It decides how sweeps reach the model.
type Login string

// The logins.
const (
	// UnknownLogin is replayed as an API key is.
	UnknownLogin Login = "unknown"
	// APIKey goes through the proxy, which sweeps by default and can renew the cache.
	APIKey Login = "key"
	// Subscription is swept by compaction, and only if the user has chosen that.
	Subscription Login = "subscription"
	// Managed is a Team or Enterprise login, or a machine with managed settings. It is never swept.
	Managed Login = "managed"
)

// A setup is one way of running jevctx on a session.
type setup struct {
	// sweeps is the setting as it takes effect.
	sweeps string
	// byCompaction says that Claude Code applies each sweep by compacting.
	byCompaction bool
	levers
}

// An option is a setting that the user has not chosen, with the setup that it leads to.
type option struct {
	setting, caveat string
	setup
}

// loginOf returns the login under which to replay a session, which is empty for other agents than Claude Code.
func (r *recording) loginOf(options Options) Login {
	switch {
	case r.document.Format != transcript.Claude:
		return ""
	case options.User.Login != "" && options.User.Login != UnknownLogin:
		return options.User.Login
	case !options.Own:
		return UnknownLogin
	case r.meter.Lifetime == time.Hour:
		// Only a subscription gets the long cache by default.
		return Subscription
	}
	return APIKey
}

// setups returns how jevctx would run on the session under the user's settings, and under others that may save more.
func (r *recording) setups(login Login, user User) (own setup, others []option) {
	own.sweeps = r.config.Sweeps
	if login != "" {
		own.deferred = r.meter.Scaled(user.DeferredTokens)
	}
	switch login {
	case Managed:
		own.sweeps = settings.SweepsOff
		return own, nil
	case Subscription:
		return subscriptionSetups(own)
	}

	// Pi and OpenCode run a plugin, and only the proxy renews a cache.
	format := r.document.Format
	canRenew := format != hosts.Pi.Format && format != hosts.OpenCode.Format && r.model.CanRenew()
	own.keepWarm = canRenew && r.config.KeepWarm
	if own.sweeps == settings.SweepsOff || own.sweeps == settings.SweepsCold {
		sweeping := own
		sweeping.sweeps = settings.SweepsAuto
		others = append(others, option{setting: "sweeps auto", setup: sweeping})
	}
	maySubscribe := login == UnknownLogin && r.model.Lifetime == time.Hour
	if canRenew && !own.keepWarm && !maySubscribe {
		renewing := own
		renewing.keepWarm = true
		others = append(others, option{"keep-warm on", "jevctx then makes paid requests of its own", renewing})
	}
	return own, others
}

func subscriptionSetups(own setup) (setup, []option) {
	const caveat = "after a restart, /rewind cannot restore code from before a sweep"
	own.byCompaction = true
	sweeping := func(when string) option {
		other := own
		other.sweeps = when
		return option{"sweeps " + when, caveat, other}
	}
	switch own.sweeps {
	case settings.SweepsOn:
		return own, nil
	case settings.SweepsCold:
		return own, []option{sweeping(settings.SweepsOn)}
	}
	own.sweeps = settings.SweepsOff
	return own, []option{sweeping(settings.SweepsCold), sweeping(settings.SweepsOn)}
}

// agentOf returns the agent that writes a format, with what the user has yet to run to have its sessions pruned.
func (u User) agentOf(format transcript.Format) Agent {
	agent := Agent{Name: "other", Title: "Other agents", Command: "jevctx wrap -- COMMAND"}
	if format == hosts.Codex.Format {
		agent = Agent{Name: hosts.Codex.Name, Title: hosts.Codex.Title, Command: "jevctx wrap codex"}
	}
	for _, host := range []*hosts.Host{hosts.Pi, hosts.OpenCode, hosts.Claude} {
		if host.Format == format {
			agent = Agent{Name: host.Name, Title: host.Title, Command: "jevctx install " + host.Name}
		}
	}
	if u.Installed[agent.Name] && format != hosts.Codex.Format {
		agent.Command = ""
	}
	agent.Command = joinCommands(u.Resume, agent.Command)
	return agent
}

func joinCommands(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + " && " + second
}
