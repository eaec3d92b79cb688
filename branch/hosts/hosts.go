// Package hosts knows where each coding agent keeps its sessions, skills and settings.
//
// It reads variables and settings files as the agent itself does, and never writes.
package hosts

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/branch/transcript"
)

// A Host is a coding agent.
type Host struct {
	// Name is what commands call the host, and Title what people do.
	Name, Title string
	Format      transcript.Format

	// configVariable moves the folder of the user's settings, and readVariable turns its value into a path.
	configVariable string
	readVariable   func(value string) string
	// defaultConfig returns that folder where the variable is not set.
	defaultConfig func() string
	// sessionFolders returns the folders of transcripts, given the settings' folder and a working folder or "" for any.
	sessionFolders func(config, folder string) []string
	// groupsByProject says that those folders have a subfolder for each working folder, named after its path.
	groupsByProject bool
	// mayOmitFolder says that a transcript need not record its working folder, so that its subfolder decides.
	mayOmitFolder bool
	// skills is given the settings' folder, and the working folder with its parents in the project.
	skills func(config string, project []string) Skills
}

// The hosts that jevctx works in.
var (
	Pi = &Host{
		Name: "pi", Title: "Pi", Format: transcript.Pi,
		configVariable:  "PI_CODING_AGENT_DIR",
		readVariable:    expandTilde,
		defaultConfig:   func() string { return inHome(".pi", "agent") },
		sessionFolders:  piSessionFolders,
		groupsByProject: true,
		skills:          piSkills,
	}
	OpenCode = &Host{
		Name: "opencode", Title: "OpenCode", Format: transcript.OpenCode,
		configVariable: "OPENCODE_CONFIG_DIR",
		readVariable:   filepath.Clean,
		defaultConfig:  defaultOpenCodeConfig,
		// Its sessions are in a database. See openCodeSessions.
		sessionFolders: func(string, string) []string { return nil },
		skills:         openCodeSkills,
	}
	Claude = &Host{
		Name: "claude", Title: "Claude Code", Format: transcript.Claude,
		configVariable:  "CLAUDE_CONFIG_DIR",
		readVariable:    filepath.Clean,
		defaultConfig:   func() string { return inHome(".claude") },
		sessionFolders:  func(config, _ string) []string { return []string{under(config, "projects")} },
		groupsByProject: true,
		mayOmitFolder:   true,
		skills:          claudeSkills,
	}
	Codex = &Host{
		Name: "codex", Title: "Codex", Format: transcript.Codex,
		configVariable: "CODEX_HOME",
		// Codex resolves links in the variable, and records its trust in hooks under the resolved path.
		readVariable:   realPath,
		defaultConfig:  func() string { return inHome(".codex") },
		sessionFolders: codexSessionFolders,
		skills:         codexSkills,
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
	return "", fmt.Errorf("find the settings of %s: %w", h.Title, err)
}

// configDir is "" for a user who has no home.
func (h *Host) configDir() string {
	if value := os.Getenv(h.configVariable); value != "" {
		return absolute(h.readVariable(value))
	}
	return absolute(h.defaultConfig())
}
