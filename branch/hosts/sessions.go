package hosts

import (
	"cmp"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch/internal/folders"
	"github.com/jevctx/jevctx/branch/transcript"
)

// A Session is one that a host keeps on this machine.
type Session struct {
	// Path is the transcript's file. OpenCode keeps none, so there it is "opencode:" and the session's id.
	Path     string
	Subagent bool
	Host     *Host
	// Export returns a transcript that has no file. It is nil for the others.
	Export func() ([]byte, error)

	modified time.Time
}

// Sessions lists, newest first, the sessions that the hosts keep for a working folder, or for any if it is "".
// peek reads the start of a file, and reports whether it is a session of that format with a message in it.
func Sessions(folder string, peek func(path string, format transcript.Format) (transcript.Meta, bool)) ([]Session, error) {
	if _, err := os.UserHomeDir(); err != nil {
		return nil, err
	}
	spellings := Spellings(folder)
	var found []Session
	for _, host := range All {
		for _, root := range host.sessions(host.configDir(), folder) {
			for path, info := range sessionFiles(root, func(name string) bool { return mayHold(host.Format, name, spellings) }) {
				meta, ok := peek(path, host.Format)
				if ok && (meta.Folder == "" && host == Claude || inFolder(meta.Folder, spellings)) {
					found = append(found, Session{Path: path, Host: host, Subagent: meta.Agent != "", modified: info.ModTime()})
				}
			}
		}
	}
	exported, err := openCodeSessions(spellings)
	// One host that is out of order must not hide the others' sessions.
	if found = append(found, exported...); len(found) == 0 {
		return nil, err
	}
	slices.SortFunc(found, func(a, b Session) int { return cmp.Or(b.modified.Compare(a.modified), cmp.Compare(a.Path, b.Path)) })
	return slices.CompactFunc(found, func(a, b Session) bool { return a.Path == b.Path }), nil
}

// FindSession returns the file of a host's session. It looks beside the file near, and then in the host's folders.
func FindSession(format transcript.Format, id, near string) (path string, ok bool) {
	if id == "" {
		return "", false
	}
	var roots []string
	if near != "" {
		// Codex files its sessions under sessions/YYYY/MM/DD.
		if root := filepath.Join(near, "..", "..", "..", ".."); filepath.Base(root) == "sessions" {
			roots = append(roots, root, filepath.Join(root, "..", "archived_sessions"))
		}
		if path, ok = findIn(filepath.Dir(near), id, false); ok {
			return path, true
		}
	}
	for _, host := range All {
		if host.Format == format {
			roots = append(roots, host.sessions(host.configDir(), "")...)
		}
	}
	for _, root := range roots {
		if path, ok = findIn(root, id, true); ok {
			return path, true
		}
	}
	return "", false
}

func findIn(root, id string, descend bool) (string, bool) {
	for path := range sessionFiles(root, func(string) bool { return descend }) {
		if IsFileOf(path, id) {
			return path, true
		}
	}
	return "", false
}

// IsFileOf reports whether a transcript's file is named after an id.
func IsFileOf(path, id string) bool {
	name, _, _ := strings.Cut(filepath.Base(path), ".jsonl")
	return name == id || strings.HasSuffix(name, "-"+id) || strings.HasSuffix(name, "_"+id)
}

// sessionFiles yields the JSON Lines files in root, and at any depth in those of its folders that enter accepts.
func sessionFiles(root string, enter func(name string) bool) iter.Seq2[string, fs.FileInfo] {
	return func(yield func(string, fs.FileInfo) bool) {
		// A folder that is missing or unreadable holds no session, so errors are passed over.
		for path, err := range folders.Files(root, enter) {
			if err != nil || !isJSONLines(path) {
				continue
			}
			// Opening a pipe or a device, even through a link, could wait for ever.
			info, err := os.Stat(path)
			if err == nil && info.Mode().IsRegular() && !yield(path, info) {
				return
			}
		}
	}
}

func isJSONLines(path string) bool {
	return slices.ContainsFunc([]string{".jsonl", ".jsonl.zst", ".jsonl.gz"}, func(ending string) bool {
		return strings.HasSuffix(path, ending)
	})
}

// Spellings returns the paths under which a host may have recorded a folder, or none for "".
func Spellings(folder string) []string {
	if folder == "" {
		return nil
	}
	spellings := []string{filepath.Clean(folder)}
	if resolved, err := filepath.EvalSymlinks(folder); err == nil && resolved != spellings[0] {
		spellings = append(spellings, resolved)
	}
	return spellings
}

func inFolder(recorded string, spellings []string) bool {
	return spellings == nil || slices.Contains(spellings, filepath.Clean(recorded))
}

// mayHold reports whether a host's folder may hold a working folder's sessions. Pi and Claude Code name it
// after the path, with dashes for some characters; Claude Code also shortens a long name.
func mayHold(format transcript.Format, name string, spellings []string) bool {
	const comparedLetters = 64
	letters := func(path string) string {
		kept := strings.Map(func(r rune) rune {
			if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
				return r
			}
			return -1
		}, path)
		return kept[:min(len(kept), comparedLetters)]
	}
	return format == transcript.Codex || spellings == nil ||
		slices.ContainsFunc(spellings, func(folder string) bool { return letters(folder) == letters(name) })
}
