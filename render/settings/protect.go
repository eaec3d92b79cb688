package settings

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/jevctx/jevctx/judge/call"
)

// Protects reports whether a tool's results stay whole and are never sent to Jev.
// One setting serves every agent, so case does not count, and the name of one shell stands for all of them.
func (s Settings) Protects(tool string) bool {
	return slices.ContainsFunc(s.Protect, func(pattern string) bool {
		areShells := call.ToolAction(pattern) == call.Run && call.ToolAction(tool) == call.Run
		return areShells || doublestar.MatchUnvalidated(normalized(pattern), strings.ToLower(tool))
	})
}

// ProtectsFile reports whether the results of calls that name a file stay whole and are never sent to Jev.
// A call may name the file from any folder, so a pattern matches the end of its path. A folder's path matches all in it.
func (s Settings) ProtectsFile(file string) bool {
	return slices.ContainsFunc(s.Protect, func(pattern string) bool {
		glob := "**/" + strings.TrimPrefix(normalized(pattern), "~/")
		// A bare word is more likely a tool's name than a folder's.
		if strings.Contains(pattern, "/") {
			glob += "/**"
		}
		return doublestar.MatchUnvalidated(glob, normalized(file))
	})
}

func normalized(name string) string {
	return strings.TrimPrefix(path.Clean(strings.ToLower(strings.ReplaceAll(name, `\`, "/"))), "/")
}

func checkPatterns(patterns []string) error {
	for _, pattern := range patterns {
		if !doublestar.ValidatePattern(normalized(pattern)) {
			return fmt.Errorf("%q is not a pattern such as mcp__wiki__* or docs/**/*.md", pattern)
		}
	}
	return nil
}
