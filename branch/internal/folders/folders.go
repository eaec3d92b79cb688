// Package folders lists the files in a folder, through symbolic links.
//
// People link an agent's project folders to a synced or larger disk, and filepath.WalkDir does not follow links.
package folders

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
)

// Files yields the path of everything below root but folders, and an error for each folder that cannot be read.
// If enter is not nil, it chooses among the folders directly in root, by name.
//
// No folder is read twice, and a link that leads back up to a parent of root is not followed.
func Files(root string, enter func(name string) bool) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		resolved, err := resolve(root)
		if err != nil {
			yield(root, err)
			return
		}
		w := walker{yield: yield, visited: map[string]bool{}}
		for folder := resolved; !w.visited[folder]; folder = filepath.Dir(folder) {
			w.visited[folder] = true
		}
		w.walk(root, resolved, enter)
	}
}

type walker struct {
	yield func(string, error) bool
	// visited holds folders by their resolved paths.
	visited map[string]bool
}

// walk reads a folder, and reports whether the caller wants more.
func (w *walker) walk(folder, resolved string, enter func(name string) bool) bool {
	entries, err := os.ReadDir(folder)
	if err != nil && !w.yield(folder, err) {
		return false
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		target, isFolder := folderBehind(entry, filepath.Join(resolved, entry.Name()))
		wantsMore := true
		switch {
		case !isFolder:
			wantsMore = w.yield(path, nil)
		case !w.visited[target] && (enter == nil || enter(entry.Name())):
			w.visited[target] = true
			wantsMore = w.walk(path, target, nil)
		}
		if !wantsMore {
			return false
		}
	}
	return true
}

// folderBehind returns the resolved path of an entry that is a folder, or a link or a Windows junction to one.
func folderBehind(entry fs.DirEntry, path string) (resolved string, isFolder bool) {
	if entry.IsDir() || entry.Type().IsRegular() {
		return path, entry.IsDir()
	}
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return "", false
	}
	resolved, err = resolve(path)
	return resolved, err == nil
}

func resolve(path string) (string, error) {
	if path == "" {
		return "", fs.ErrNotExist
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
