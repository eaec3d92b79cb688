package wrap

import (
	"context"
	"path/filepath"
	"strings"
)

// An agent says how one program is pointed at the proxy and given the recall tools, for one run.
type agent struct {
	// prepare opens the routes and changes the command. It fails where the proxy cannot stand in for the provider.
	prepare func(context.Context, *launch) error
	// recallIsUnlisted says that the model has the recall tools, although the requests do not list them.
	recallIsUnlisted bool
	// afterPruning is advice for the user whose session was pruned.
	afterPruning string
}

// agents are keyed by the name of their command.
var agents = map[string]agent{
	"codex": {
		prepare:          prepareCodex,
		recallIsUnlisted: true,
		afterPruning: "jevctx has pruned this session. " +
			"Resume it with 'jevctx wrap codex resume', or its whole history is sent again.",
	},
}

// anyProgram stands for all others, which are taken to use a provider's SDK.
var anyProgram = agent{prepare: prepareSDKs}

func agentOf(program string) agent {
	name := strings.TrimSuffix(filepath.Base(program), filepath.Ext(program))
	if agent, known := agents[name]; known {
		return agent
	}
	return anyProgram
}
