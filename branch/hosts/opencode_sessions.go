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
	// Starting OpenCode takes a second and creates its data folder, so it is not started where it has never run.
	data := under(cmp.Or(os.Getenv("XDG_DATA_HOME"), inHome(".local", "share")), "opencode")
	if databases, _ := fs.Glob(os.DirFS(data), "opencode*.db"); len(databases) == 0 && os.Getenv("OPENCODE_DB") == "" {
		return nil, nil
	}
	if program, _ := exec.LookPath("opencode"); program == "" {
		return nil, nil
	}
	version, err := runOpenCode("--version")
	if err != nil {
		return nil, err
	}
	// Its "session list" knows only the current project, and no subagent.
	list := []string{"api", "--standalone", "get", "/api/session?limit=100000"}
	export := []string{"session", "export", "--standalone"}
	var page struct{ Data []openCodeSession }
	var listed any = &page
	if bytes.HasPrefix(version, []byte("1.")) {
		list = []string{"db", "select id, directory, parent_id as parentID, time_updated as updated from session", "--format", "json"}
		export, listed = []string{"export"}, &page.Data
	}
	listing, err := runOpenCode(list...)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(listing, listed); err != nil {
		return nil, fmt.Errorf("read OpenCode's list of sessions: %w", err)
	}
	var found []Session
	for _, session := range page.Data {
		if inFolder(cmp.Or(session.Directory, session.Location.Directory), spellings) && !strings.HasPrefix(session.ID, "-") {
			found = append(found, Session{
				Host:     OpenCode,
				Path:     "opencode:" + session.ID,
				modified: time.UnixMilli(max(session.Updated, session.Time.Updated)),
				Subagent: session.ParentID != "",
				Export:   func() ([]byte, error) { return runOpenCode(slices.Concat(export, []string{session.ID})...) },
			})
		}
	}
	return found, nil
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
		return nil, err
	}
	defer os.Remove(out.Name())
	defer out.Close()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "opencode", args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, &stderr, time.Second
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("run 'opencode %s': %w: %q", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return os.ReadFile(out.Name())
}
