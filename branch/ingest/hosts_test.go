package ingest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/testhome"
)

// hostsHome returns an empty home, and a function that writes a file in it, each newer than the last.
func hostsHome(t *testing.T) (home string, write func(path string, data []byte)) {
	home = t.TempDir()
	for _, variable := range []string{"PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_DATA_HOME", "OPENCODE_DB"} {
		t.Setenv(variable, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	now := time.Unix(1_700_000_000, 0)
	return home, func(path string, data []byte) {
		path, now = filepath.Join(home, path), now.Add(time.Minute)
		for _, err := range []error{os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o700), os.Chtimes(path, now, now)} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}

func sessionIn(dialect transcripttest.Dialect, folder string) []byte {
	return transcripttest.Generate(transcripttest.Options{Dialect: dialect, Folder: folder, ResultLines: 1}, 2)
}

func wantDiscovered(t *testing.T, folder string, want ...string) []hosts.Session {
	t.Helper()
	found, err := hosts.Sessions(folder, peekSession)
	var names []string
	for _, session := range found {
		names = append(names, strings.TrimSuffix(filepath.Base(session.Path), ".jsonl"))
	}
	if err != nil || !slices.Equal(names, want) {
		t.Fatalf("in %q: got %v, %v; want %v", folder, names, err, want)
	}
	return found
}

func TestDiscoverListsAFoldersSessionsNewestFirst(t *testing.T) {
	home, write := hostsHome(t)
	const folder = "/src/my.app"
	claude := sessionIn(transcripttest.Claude, folder)
	write(".pi/agent/sessions/--src-my.app--/pi.jsonl", sessionIn(transcripttest.Pi, folder))
	write(".claude/projects/-src-my-app/claude.jsonl", claude)
	write(".claude/projects/-src-my-app/namesake.jsonl", sessionIn(transcripttest.Claude, "/src/my/app"))
	write(".claude/projects/-src-my-app/claude/subagents/agent.jsonl", bytes.ReplaceAll(claude, []byte(`"isSidechain":false`), []byte(`"isSidechain":true`)))
	write(".codex/sessions/2026/03/02/codex.jsonl", sessionIn(transcripttest.Codex, folder))
	write(".codex/archived_sessions/elsewhere.jsonl", sessionIn(transcripttest.Codex, "/src/other"))
	write(".codex/sessions/2026/03/02/unstarted.jsonl", transcripttest.New(transcripttest.Options{Dialect: transcripttest.Codex, Folder: folder}).Bytes())
	write(".claude/projects/-src-my-app/notes.jsonl", []byte("not a session\n"))

	found := wantDiscovered(t, folder, "codex", "agent", "claude", "pi")
	if !found[1].Subagent || found[2].Subagent {
		t.Errorf("got %+v", found)
	}
	wantDiscovered(t, "", "elsewhere", "codex", "agent", "namesake", "claude", "pi")

	write("moved/flat.jsonl", sessionIn(transcripttest.Pi, folder))
	for _, variable := range []string{"PI_CODING_AGENT_SESSION_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME"} {
		t.Setenv(variable, filepath.Join(home, "moved"))
	}
	wantDiscovered(t, folder, "flat")
}

func TestDiscoverFollowsPisSettings(t *testing.T) {
	home, write := hostsHome(t)
	folder := filepath.Join(home, "app")
	t.Chdir(home)
	for _, path := range []string{"profile/sessions/usual", "kept/user", "app/.history/project", "moved/variable"} {
		write(path+".jsonl", sessionIn(transcripttest.Pi, folder))
	}
	t.Setenv("PI_CODING_AGENT_DIR", "~/profile")
	wantDiscovered(t, folder, "usual")
	write("profile/settings.json", []byte("\uFEFF"+`{"sessionDir": "~/kept"}`))
	wantDiscovered(t, folder, "user")
	write("app/.pi/settings.json", []byte(`{"sessionDir": ".history"}`))
	wantDiscovered(t, folder, "project")
	t.Chdir(folder)
	wantDiscovered(t, "", "project", "user", "usual")
	t.Setenv("PI_CODING_AGENT_SESSION_DIR", "~/moved")
	wantDiscovered(t, folder, "variable")
}

func TestDiscoverOpensOnlyRegularFiles(t *testing.T) {
	home, write := hostsHome(t)
	write("elsewhere", sessionIn(transcripttest.Claude, home))
	write(".claude/projects/p/folder.jsonl/note", nil)
	pipe := filepath.Join(home, ".claude/projects/p/pipe.jsonl")
	if err := exec.Command("mkfifo", pipe).Run(); err != nil {
		t.Skip("needs named pipes:", err)
	}
	for name, target := range map[string]string{"linked": "../../../elsewhere", "to-pipe": pipe, "dangling": "gone"} {
		if err := os.Symlink(target, filepath.Join(home, ".claude/projects/p", name+".jsonl")); err != nil {
			t.Fatal(err)
		}
	}
	wantDiscovered(t, "", "linked")
}

func TestDiscoverAsksOpenCode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for OpenCode is a shell script")
	}
	for version, host := range map[string]struct{ list, listing, export string }{
		"1.19.5":          {"db*", `[{"id":"ses_1","directory":"HOME"},{"id":"ses_2","directory":"/other"}]`, "export"},
		"opencode v2.2.5": {"api*", `{"data":[{"id":"ses_1","location":{"directory":"HOME"}},{"id":"ses_2"}]}`, "session export --standalone"},
	} {
		home, write := hostsHome(t)
		t.Setenv("PATH", filepath.Join(home, "bin"))
		write("bin/opencode", []byte(`#!/bin/sh
case "$*" in
--version) echo `+version+` ;;
`+host.list+`) echo '`+strings.ReplaceAll(host.listing, "HOME", home)+`' ;;
"`+host.export+` ses_1") echo exported ;;
*) exit 1 ;;
esac`))
		wantDiscovered(t, home)
		write(".local/share/opencode/opencode.db", nil)
		if data, err := wantDiscovered(t, home, "opencode:ses_1")[0].Export(); err != nil || string(data) != "exported\n" {
			t.Errorf("%s: got %q, %v", version, data, err)
		}
	}
}

func TestFindSessionFindsAForksParent(t *testing.T) {
	home, write := hostsHome(t)
	for id, path := range map[string]string{
		"beside":   "copy/sessions/2026/03/09/rollout-t-beside.jsonl",
		"earlier":  "copy/sessions/2026/03/02/rollout-t-earlier.jsonl",
		"archived": ".codex/archived_sessions/rollout-t-archived.jsonl.zst",
	} {
		write(path, nil)
		if got, ok := hosts.FindSession(transcript.Codex, id, filepath.Join(home, "copy/sessions/2026/03/09/fork.jsonl")); !ok || got != filepath.Join(home, path) {
			t.Errorf("%s: got %q", id, got)
		}
	}
	if path, ok := hosts.FindSession(transcript.Codex, "side", filepath.Join(home, "copy/sessions/2026/03/09/fork.jsonl")); ok {
		t.Errorf("part of an id found %s", path)
	}
}

func TestADeletedFolderHasNoSession(t *testing.T) {
	_, findErr := Find(nil, false, "", nil)
	_, latestErr := (&branch.Repo{Store: objects.Memory()}).Latest("")
	if !errors.Is(findErr, branch.ErrNoFolder) || !errors.Is(latestErr, branch.ErrNoFolder) {
		t.Errorf("got %v and %v", findErr, latestErr)
	}
}

func TestSessionsAreFoundInLinkedFolders(t *testing.T) {
	home, write := hostsHome(t)
	const folder = "/src/app"
	for dialect, link := range map[transcripttest.Dialect]string{
		transcripttest.Pi:     ".pi/agent/sessions/--src-app--",
		transcripttest.Claude: ".claude/projects/-src-app",
		transcripttest.Codex:  ".codex/sessions/2026/03",
	} {
		write("synced/"+string(dialect)+"/s.jsonl", sessionIn(dialect, folder))
		write(filepath.Dir(link)+"/note", nil)
		testhome.Symlink(t, filepath.Join(home, "synced", string(dialect)), filepath.Join(home, link))
	}
	wantDiscovered(t, folder, "s", "s", "s")
	if files, err := Find([]string{filepath.Join(home, ".claude")}, false, home, nil); err != nil || len(files) != 1 {
		t.Errorf("got %v, %v", files, err)
	}
}
