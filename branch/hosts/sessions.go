package hosts

import (
	"cmp"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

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

// A Peek reads the start of a file, and reports whether it is a session of a format with a message in it.
type Peek func(path string, format transcript.Format) (transcript.Meta, bool)

// Sessions lists, newest first, the sessions that the hosts keep for a working folder, or for any if it is "".
func Sessions(folder string, peek Peek) ([]Session, error) {
	if _, err := os.UserHomeDir(); err != nil {
		return nil, fmt.Errorf("look for the agents' sessions: %w", err)
	}
	found, err := openCodeSessions(Spellings(folder))
	for _, host := range All {
		found = append(found, host.sessionsInFiles(folder, peek)...)
	}
	// One host that is out of order must not hide the others' sessions.
	if len(found) == 0 {
		return nil, err
	}
	slices.SortFunc(found, func(a, b Session) int {
		return cmp.Or(b.modified.Compare(a.modified), cmp.Compare(a.Path, b.Path))
	})
	return slices.CompactFunc(found, func(a, b Session) bool { return a.Path == b.Path }), nil
}

func (h *Host) sessionsInFiles(folder string, peek Peek) (found []Session) {
	spellings := Spellings(folder)
	mayHold := func(name string) bool { return !h.groupsByProject || isNamedAfter(name, spellings) }
	for _, root := range h.sessionFolders(h.configDir(), folder) {
		for path, info := range sessionFiles(root, mayHold) {
			meta, isSession := peek(path, h.Format)
			isOfFolder := meta.Folder == "" && h.mayOmitFolder || InFolder(meta.Folder, spellings)
			if isSession && isOfFolder {
				found = append(found, Session{Path: path, Host: h, Subagent: meta.Agent != "", modified: info.ModTime()})
			}
		}
	}
	return found
}

// FindSession returns the file of a host's session. It looks beside the file near, and then in the host's folders.
func FindSession(format transcript.Format, id, near string) (path string, ok bool) {
	if id == "" {
		return "", false
	}
	var roots []string
	if near != "" {
		onlyBeside := func(string) bool { return false }
		if path, ok := findIn(filepath.Dir(near), id, onlyBeside); ok {
			return path, true
		}
		roots = codexSessionFoldersAround(near)
	}
	for _, host := range All {
		if host.Format == format {
			roots = append(roots, host.sessionFolders(host.configDir(), "")...)
		}
	}
	for _, root := range roots {
		if path, ok := findIn(root, id, nil); ok {
			return path, true
		}
	}
	return "", false
}

func findIn(root, id string, enter func(name string) bool) (string, bool) {
	for path := range sessionFiles(root, enter) {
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

// InFolder reports whether the folder that a session recorded is one of some spellings. With none, any folder is.
func InFolder(recorded string, spellings []string) bool {
	recorded = FoldPaths(filepath.Clean(recorded))
	same := func(spelling string) bool { return FoldPaths(spelling) == recorded }
	return spellings == nil || slices.ContainsFunc(spellings, same)
}

// FoldPaths removes from a path, or from JSON that holds paths, the differences that the system ignores.
// Windows takes c:/work for C:\Work, and editors and shells there do not agree on either.
func FoldPaths[T string | []byte](text T) T {
	if runtime.GOOS != "windows" {
		return text
	}
	slashed := strings.ReplaceAll(strings.ReplaceAll(string(text), `\\`, "/"), `\`, "/")
	return T(strings.ToLower(slashed))
}

// isNamedAfter reports whether a project's subfolder may be that of a working folder.
// Hosts put dashes for different characters, so only letters and digits are compared.
func isNamedAfter(name string, spellings []string) bool {
	if spellings == nil {
		return true
	}
	return slices.ContainsFunc(spellings, func(folder string) bool { return lettersOf(folder) == lettersOf(name) })
}

func lettersOf(path string) string {
	// Claude Code shortens a long name.
	const compared = 64
	letters := strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return -1
	}, path)
	return letters[:min(len(letters), compared)]
}
