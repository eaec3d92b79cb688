package branch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch/transcript"
)

const openCodeTimeout = 30 * time.Second

// discoverOpenCode asks OpenCode for its sessions, since the layout of its database changes between releases.
func discoverOpenCode(home string, spellings []string) ([]Found, error) {
	// Starting OpenCode takes a second and creates its data folder, so it is not started where it has never run.
	data := filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "opencode")
	if databases, _ := filepath.Glob(filepath.Join(data, "opencode*.db")); len(databases) == 0 {
		return nil, nil
	}
	if program, _ := exec.LookPath("opencode"); program == "" {
		return nil, nil
	}
	folder := ""
	if len(spellings) > 0 {
		folder = spellings[0]
	}
	version, err := runOpenCode(folder, "--version")
	if err != nil {
		return nil, err
	}
	list, export := []string{"session", "list", "--standalone", "--format", "json"}, []string{"session", "export", "--standalone"}
	if bytes.HasPrefix(version, []byte("1.")) {
		list, export = []string{"session", "list", "--format", "json"}, []string{"export"}
	}
	listing, err := runOpenCode(folder, list...)
	if err != nil || len(bytes.TrimSpace(listing)) == 0 {
		return nil, err
	}
	var sessions []struct {
		ID, Directory string
		Updated       int64
	}
	if err := json.Unmarshal(listing, &sessions); err != nil {
		return nil, fmt.Errorf("read OpenCode's list of sessions: %w", err)
	}
	var found []Found
	for _, session := range sessions {
		if inFolder(session.Directory, spellings) && !strings.HasPrefix(session.ID, "-") {
			found = append(found, Found{
				Path: "opencode:" + session.ID, Format: transcript.OpenCode, Modified: time.UnixMilli(session.Updated),
				export: func() ([]byte, error) { return runOpenCode(folder, slices.Concat(export, []string{session.ID})...) },
			})
		}
	}
	return found, nil
}

func runOpenCode(folder string, args ...string) ([]byte, error) {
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
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = folder, out, &stderr, time.Second
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("run 'opencode %s': %w: %q", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return os.ReadFile(out.Name())
}
