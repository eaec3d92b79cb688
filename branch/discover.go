package branch

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch/transcript"
)

// A Found is a session that a host keeps on this machine.
type Found struct {
	// Path is the transcript's file. OpenCode keeps none, so there it is "opencode:" and the session's id.
	Path     string
	Format   transcript.Format
	Modified time.Time
	Subagent bool

	export func() ([]byte, error)
}

// Read returns the session's transcript.
func (f Found) Read() ([]byte, error) {
	if f.export != nil {
		return f.export()
	}
	return ReadInput(f.Path, nil)
}

// Discover lists, newest first, the sessions that the hosts keep for a working folder, or for any if it is "".
// A session that has no message yet, or cannot be read, is left out.
func Discover(folder string) ([]Found, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	spellings := folderSpellings(folder)
	var found []Found
	for _, format := range []transcript.Format{transcript.Pi, transcript.Claude, transcript.Codex} {
		for _, root := range sessionRoots(format, home) {
			for path, entry := range sessionFiles(root, func(name string) bool { return mayHold(format, name, spellings) }) {
				meta, ok := peekSession(path, format)
				info, err := entry.Info()
				if ok && err == nil && (meta.Folder == "" && format == transcript.Claude || inFolder(meta.Folder, spellings)) {
					found = append(found, Found{Path: path, Format: format, Modified: info.ModTime(), Subagent: meta.Agent != ""})
				}
			}
		}
	}
	exported, err := discoverOpenCode(home, spellings)
	// One host that is out of order must not hide the others' sessions.
	if found = append(found, exported...); len(found) == 0 {
		return nil, err
	}
	slices.SortFunc(found, func(a, b Found) int { return cmp.Or(b.Modified.Compare(a.Modified), cmp.Compare(a.Path, b.Path)) })
	return slices.CompactFunc(found, func(a, b Found) bool { return a.Path == b.Path }), nil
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
	if home, err := os.UserHomeDir(); err == nil {
		roots = append(roots, sessionRoots(format, home)...)
	}
	for _, root := range roots {
		if path, ok = findIn(root, id, true); ok {
			return path, true
		}
	}
	return "", false
}

func findIn(root, id string, descend bool) (string, bool) {
	for path, entry := range sessionFiles(root, func(string) bool { return descend }) {
		name, _, _ := strings.Cut(entry.Name(), ".jsonl")
		if name == id || strings.HasSuffix(name, "-"+id) || strings.HasSuffix(name, "_"+id) {
			return path, true
		}
	}
	return "", false
}

// sessionRoots returns the folders under which a host keeps transcripts.
func sessionRoots(format transcript.Format, home string) []string {
	from := func(variable string, fallback ...string) string {
		path := os.Getenv(variable)
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			return filepath.Join(home, rest)
		}
		return cmp.Or(path, filepath.Join(fallback...))
	}
	switch format {
	case transcript.Pi:
		return []string{from("PI_CODING_AGENT_SESSION_DIR", from("PI_CODING_AGENT_DIR", home, ".pi", "agent"), "sessions")}
	case transcript.Claude:
		return []string{filepath.Join(from("CLAUDE_CONFIG_DIR", home, ".claude"), "projects")}
	case transcript.Codex:
		codex := from("CODEX_HOME", home, ".codex")
		return []string{filepath.Join(codex, "sessions"), filepath.Join(codex, "archived_sessions")}
	}
	return nil
}

// sessionFiles yields the JSON Lines files in root, and at any depth in those of its folders that enter accepts.
func sessionFiles(root string, enter func(name string) bool) func(yield func(string, fs.DirEntry) bool) {
	return func(yield func(string, fs.DirEntry) bool) {
		// A folder that is missing or unreadable holds no session, so errors are passed over.
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, _ error) error {
			switch {
			case path == ".":
			case entry.IsDir():
				if path == entry.Name() && !enter(path) {
					return fs.SkipDir
				}
			case slices.ContainsFunc([]string{".jsonl", ".jsonl.zst", ".jsonl.gz"}, func(ext string) bool { return strings.HasSuffix(path, ext) }):
				if !yield(filepath.Join(root, path), entry) {
					return fs.SkipAll
				}
			}
			return nil
		})
	}
}

// folderSpellings returns the paths under which a host may have recorded a folder, or none for "".
func folderSpellings(folder string) []string {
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

// peekSession reads as little of a file as tells its session, and whether that has begun.
func peekSession(path string, format transcript.Format) (transcript.Meta, bool) {
	const firstRead, lastRead = 64 << 10, 64 << 20
	in, err := OpenInput(path, nil)
	if err != nil {
		return transcript.Meta{}, false
	}
	defer in.Close()
	var head []byte
	for size := firstRead; size <= lastRead; size *= 4 {
		more, err := io.ReadAll(io.LimitReader(in, int64(size-len(head))))
		head = append(head, more...)
		doc, splitErr := transcript.Split(head)
		if splitErr == nil && doc.Format == format && hasBegun(doc) {
			return doc.Meta, true
		}
		if err != nil || len(head) < size {
			break
		}
	}
	return transcript.Meta{}, false
}

func hasBegun(doc transcript.Document) bool {
	return doc.Meta.ParentBytes > 0 || slices.ContainsFunc(doc.Pieces, func(piece transcript.Piece) bool {
		return slices.ContainsFunc(transcript.Parse(doc.Format, piece.Record).Blocks, func(b transcript.Block) bool { return b.Role != transcript.System })
	})
}
