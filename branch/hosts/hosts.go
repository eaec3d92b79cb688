// Package hosts knows where each coding agent keeps its sessions, skills and settings.
//
// It reads variables and settings files as the agent itself does, and never writes.
package hosts

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/jevctx/jevctx/branch/transcript"
)

// A Host is a coding agent.
type Host struct {
	// Name is what commands call the host, and Title what people do.
	Name, Title string
	Format      transcript.Format

	// variable moves the folder of the user's settings. Where it is set, read turns its value into a path.
	variable string
	read     func(value string) string
	// usual returns that folder where the variable is not set.
	usual func() string
	// sessions returns the folders of transcripts, given the settings' folder and a working folder or "" for any.
	sessions func(config, folder string) []string
	// skills is given the settings' folder, and the working folder with its parents in the project.
	skills func(config string, project []string) Skills
}

// The hosts that jevctx works in.
var (
	Pi = &Host{
		Name: "pi", Title: "Pi", Format: transcript.Pi,
		variable: "PI_CODING_AGENT_DIR", read: expandTilde, usual: func() string { return inHome(".pi", "agent") },
		sessions: piSessions, skills: piSkills,
	}
	OpenCode = &Host{
		Name: "opencode", Title: "OpenCode", Format: transcript.OpenCode,
		variable: "OPENCODE_CONFIG_DIR", read: filepath.Clean, usual: usualOpenCode,
		// Its sessions are in a database.
		sessions: func(string, string) []string { return nil },
		skills:   openCodeSkills,
	}
	Claude = &Host{
		Name: "claude", Title: "Claude Code", Format: transcript.Claude,
		variable: "CLAUDE_CONFIG_DIR", read: filepath.Clean, usual: func() string { return inHome(".claude") },
		sessions: func(config, _ string) []string { return []string{under(config, "projects")} },
		skills:   claudeSkills,
	}
	Codex = &Host{
		Name: "codex", Title: "Codex", Format: transcript.Codex,
		// Codex resolves links in the variable, and records its trust in hooks under the resolved path.
		variable: "CODEX_HOME", read: realPath, usual: func() string { return inHome(".codex") },
		sessions: func(config, _ string) []string {
			return []string{under(config, "sessions"), under(config, "archived_sessions")}
		},
		skills: codexSkills,
	}
)

// All lists the hosts.
var All = []*Host{Pi, OpenCode, Claude, Codex}

// ConfigDir returns the folder of the user's settings for the host.
func (h *Host) ConfigDir() (string, error) {
	if dir := h.configDir(); dir != "" {
		return dir, nil
	}
	_, err := os.UserHomeDir()
	return "", err
}

// configDir is "" for a user who has no home.
func (h *Host) configDir() string {
	if value := os.Getenv(h.variable); value != "" {
		return absolute(h.read(value))
	}
	return absolute(h.usual())
}

func usualOpenCode() string {
	return under(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), inHome(".config")), "opencode")
}

// under is filepath.Join, except that nothing lies under an unknown folder.
func under(base string, names ...string) string {
	if base == "" {
		return ""
	}
	return filepath.Join(base, filepath.Join(names...))
}

func inHome(names ...string) string {
	home, _ := os.UserHomeDir()
	return under(home, names...)
}

func expandTilde(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return inHome(rest)
	}
	return path
}

// resolve returns a path from a settings file, which may start with a tilde or be relative to base.
func resolve(base, path string) string {
	if path = expandTilde(path); path == "" || filepath.IsAbs(path) {
		return path
	}
	return under(base, path)
}

func absolute(path string) string {
	if path == "" {
		return ""
	}
	full, _ := filepath.Abs(path)
	return cmp.Or(full, path)
}

// realPath makes the paths to one file equal.
func realPath(path string) string {
	target, _ := filepath.EvalSymlinks(absolute(path))
	return cmp.Or(target, path)
}
