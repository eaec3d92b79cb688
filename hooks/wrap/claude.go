package wrap

import (
	"context"
	"os"
	"slices"

	"github.com/jevctx/jevctx/hooks/internal/claude"
)

// routeClaude leaves the route to the plugin, and loads that for this run if it is not installed.
// With a base URL at its launch, Claude Code would not fetch its organization's managed settings.
func routeClaude(_ context.Context, l *launch) error {
	flags, err := claude.LaunchFlags(l.store)
	l.mayBypass("the plugin stored no turn, and 'jevctx doctor' may say why")
	l.command.Env = os.Environ()
	l.command.Args = slices.Insert(l.command.Args, 1, flags...)
	return err
}
