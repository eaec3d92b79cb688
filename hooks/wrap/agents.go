package wrap

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/objects/hint"
)

// An agent says how one program is pointed at the proxy and given the recall tools, for one run.
type agent struct {
	// route opens the routes and points the command at them. It fails where no proxy can stand in for the provider.
	route func(context.Context, *launch) error
	// giveRecall may be nil. Without the tools, only what is safe to fetch again is hidden.
	giveRecall func(*launch) error
	// recallIsUnlisted says that the model has the recall tools, although the requests do not list them.
	recallIsUnlisted bool
	// plugin names the host whose plugin prunes in place of wrap's proxy.
	plugin string
	// afterPruning is advice for the user whose session was pruned.
	afterPruning string
}

// agents are keyed by the name of their command.
var agents = map[string]agent{
	"claude": {route: routeClaude, plugin: hosts.Claude.Name},
	"codex": {
		route:            routeCodex,
		giveRecall:       giveCodexRecall,
		recallIsUnlisted: true,
		afterPruning:     "Resume with 'jevctx wrap codex resume', or the whole history is sent again.",
	},
	"copilot": {route: routeCopilot, giveRecall: giveCopilotRecall},
	"gemini":  {route: routeGemini, giveRecall: giveGeminiRecall},
	"qwen":    {route: routeQwen, giveRecall: giveQwenRecall},
}

// anyProgram stands for all others, which are taken to use a provider's SDK.
var anyProgram = agent{route: routeSDKs}

func agentOf(program string) agent {
	name := strings.TrimSuffix(filepath.Base(program), filepath.Ext(program))
	if agent, known := agents[strings.ToLower(name)]; known {
		return agent
	}
	return anyProgram
}

// declined gives the reason why an agent is not started.
func declined(reason error) error { return hint.With(reason, "run the agent without 'jevctx wrap'") }
