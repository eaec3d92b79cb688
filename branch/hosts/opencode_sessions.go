package hosts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const openCodeTimeout = 30 * time.Second

// openCodeSessions asks OpenCode for its sessions, since the layout of its database changes between releases.
func openCodeSessions(spellings []string) ([]Session, error) {
	if !hasUsedOpenCode() {
		return nil, nil
	}
	version, err := runOpenCode("--version")
	if err != nil {
		return nil, err
	}
	list := listOpenCodeV2
	export := []string{"session", "export", "--standalone"}
	if bytes.HasPrefix(version, []byte("1.")) {
		list = listOpenCodeV1
		export = []string{"export"}
	}
	listed, err := list()
	if err != nil {
		return nil, err
	}
	var found []Session
	for _, session := range listed {
		// An id that starts with a dash would be taken for an option.
		isExportable := !strings.HasPrefix(session.ID, "-")
		if !isExportable || !InFolder(cmp.Or(session.Directory, session.Location.Directory), spellings) {
			continue
		}
		found = append(found, Session{
			Host:     OpenCode,
			Path:     "opencode:" + session.ID,
			modified: time.UnixMilli(max(session.Updated, session.Time.Updated)),
			Subagent: session.ParentID != "",
			Export:   func() ([]byte, error) { return runOpenCode(slices.Concat(export, []string{session.ID})...) },
		})
	}
	return found, nil
}

// hasUsedOpenCode spares starting OpenCode where it has never run, which takes a second and creates its data folder.
func hasUsedOpenCode() bool {
	data := under(cmp.Or(os.Getenv("XDG_DATA_HOME"), inHome(".local", "share")), "opencode")
	databases, _ := fs.Glob(os.DirFS(data), "opencode*.db")
	if len(databases) == 0 && os.Getenv("OPENCODE_DB") == "" {
		return false
	}
	program, _ := exec.LookPath("opencode")
	return program != ""
}

// listOpenCodeV1 and listOpenCodeV2 avoid "session list", which knows only the current project, and no subagent.
func listOpenCodeV1() (sessions []openCodeSession, err error) {
	const query = "select id, directory, parent_id as parentID, time_updated as updated from session"
	err = readOpenCodeList(&sessions, "db", query, "--format", "json")
	return sessions, err
}

func listOpenCodeV2() ([]openCodeSession, error) {
	var page struct{ Data []openCodeSession }
	err := readOpenCodeList(&page, "api", "--standalone", "get", "/api/session?limit=100000")
	return page.Data, err
}

func readOpenCodeList(into any, args ...string) error {
	listing, err := runOpenCode(args...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(listing, into); err != nil {
		return fmt.Errorf("read OpenCode's list of sessions: %w", err)
	}
	return nil
}

// An openCodeSession has Directory and Updated from V1, or Location and Time from V2.
type openCodeSession struct {
	ID, ParentID, Directory string
	Updated                 int64
	Location                struct{ Directory string }
	Time                    struct{ Updated int64 }
}

func runOpenCode(args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), openCodeTimeout)
	defer cancel()
	// OpenCode can exit before a pipe has taken all of a long export, so the output goes to a file.
	out, err := os.CreateTemp("", "jevctx-opencode-")
	if err != nil {
		return nil, fmt.Errorf("make a file for OpenCode's output: %w", err)
	}
	defer os.Remove(out.Name())
	defer out.Close()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "opencode", args...)
	cmd.Stdout = out
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); err != nil {
		command := strings.Join(cmd.Args, " ")
		return nil, fmt.Errorf("run '%s': %w: %q", command, err, bytes.TrimSpace(stderr.Bytes()))
	}
	output, err := os.ReadFile(out.Name())
	if err != nil {
		return nil, fmt.Errorf("read OpenCode's output: %w", err)
	}
	return output, nil
}
