package wrap

import (
	"context"
	"errors"
)

func routeCopilot(_ context.Context, l *launch) error {
	const variable = "COPILOT_PROVIDER_BASE_URL"
	if getenv(variable) == "" {
		return declined(errors.New("with a GitHub login, Copilot CLI goes to GitHub's own service, " +
			"which no proxy can stand in for; jevctx needs a provider of your own in " + variable))
	}
	// A WebSocket carries only new items.
	l.setenv("COPILOT_PROVIDER_TRANSPORT", "http")
	_, err := l.routeVariable(variable, getenv(variable))
	return err
}

func giveCopilotRecall(l *launch) error {
	config := object{"mcpServers": l.mcpServers(object{"tools": []string{"*"}})}
	l.prependArgs("--additional-mcp-config=" + asJSON(config))
	l.prependArgs("--allow-tool=jevctx(recall)", "--allow-tool=jevctx(recall_search)")
	return nil
}
