package install

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/jevctx/jevctx/hooks/internal/jsonedit"
	"github.com/jevctx/jevctx/hooks/internal/plugin"
)

// A File is one file of an installation.
type File struct {
	Path string
	// Add returns the file's text with jevctx. Empty text stands for no file.
	Add func(text string) (string, error)
	// Remove returns the text without jevctx, but with the empty lists and objects that the user had.
	Remove func(text string, users jsonedit.Empties) (string, error)
	// own says that the file is jevctx's alone.
	own bool
}

// OwnFile returns a file that is jevctx's alone.
func OwnFile(path, text string) File {
	add := func(string) (string, error) { return text, nil }
	return File{path, add, func(string, jsonedit.Empties) (string, error) { return "", nil }, true}
}

// JSONFile returns a file that is jevctx's alone and holds value.
func JSONFile(path string, value map[string]any) File {
	file := OwnFile(path, "")
	file.Add = func(string) (string, error) {
		data, err := json.MarshalIndent(value, "", "  ")
		return string(data) + "\n", err
	}
	return file
}

// PluginFiles returns a host's scripts, with the shared ones, as files of one folder.
func PluginFiles(folder, host string, setup Setup, scripts fs.FS) ([]File, error) {
	constants, err := json.Marshal(map[string]any{"command": setup.Command("hook", host), "host": host, "store": setup.Store})
	if err != nil {
		return nil, err
	}
	installed := fmt.Sprintf("export const { command, host, store } = %s;\n", constants)
	files := []File{OwnFile(filepath.Join(folder, "installed.js"), installed)}
	for _, source := range []fs.FS{plugin.Scripts, scripts} {
		err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := fs.ReadFile(source, path)
			files = append(files, OwnFile(filepath.Join(folder, entry.Name()), string(text)))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// HookGroup returns the entry of a hooks file that runs a command. Its timeout, in seconds, only ends a hang.
func HookGroup(command string) any {
	return map[string]any{"hooks": []any{map[string]any{"type": "command", "command": command, "timeout": 5}}}
}
