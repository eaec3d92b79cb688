package hosts

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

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
	rest, hasTilde := strings.CutPrefix(path, "~")
	if hasTilde && (rest == "" || os.IsPathSeparator(rest[0])) {
		return inHome(rest)
	}
	return path
}

// resolve returns a path from a settings file, which may start with a tilde or be relative to base.
func resolve(base, path string) string {
	path = expandTilde(path)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return under(base, path)
}

// absolute leaves an unknown path empty.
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

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
