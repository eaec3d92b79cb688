package hooks

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// A Setup is the binary and the store that an installation points at.
type Setup struct{ Binary, Store string }

// NewSetup returns the setup for the running binary.
func NewSetup(store string) (Setup, error) {
	binary, err := os.Executable()
	if err != nil {
		return Setup{}, err
	}
	// A package manager's link on the PATH outlives the versioned file behind it.
	if link, err := exec.LookPath("jevctx"); err == nil && sameFile(link, binary) {
		binary = link
	}
	store, err = filepath.Abs(store)
	return Setup{binary, store}, err
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// Command returns the whole command line that runs jevctx with args.
func (s Setup) Command(args ...string) []string {
	command := append([]string{s.Binary}, args...)
	if s.Store != settings.DefaultStore() {
		command = append(command, "--store", s.Store)
	}
	return command
}

// A File is one file of an installation.
type File struct {
	Path string
	// Add and Remove return the file's text with and without jevctx. Empty text stands for no file.
	Add, Remove func(text string) (string, error)
}

// OwnFile returns a file that is jevctx's alone.
func OwnFile(path, text string) File {
	return File{path, func(string) (string, error) { return text, nil }, func(string) (string, error) { return "", nil }}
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

//go:embed plugin/*.js
var sharedScripts embed.FS

// PluginFiles returns a host's scripts, with the shared ones, as files of one folder.
func PluginFiles(folder, host string, setup Setup, scripts fs.FS) ([]File, error) {
	constants, err := json.Marshal(map[string]any{"command": setup.Command("hook", host), "host": host, "store": setup.Store})
	if err != nil {
		return nil, err
	}
	files := []File{OwnFile(filepath.Join(folder, "installed.js"), fmt.Sprintf("export const { command, host, store } = %s;\n", constants))}
	for _, source := range []fs.FS{sharedScripts, scripts} {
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

// A Change is what installing or uninstalling does to one file.
type Change struct {
	Path     string
	Old, New string
}

// Verb names the change.
func (c Change) Verb() string {
	switch {
	case c.Old == "":
		return "create"
	case c.New == "":
		return "remove"
	}
	return "update"
}

// Install adds jevctx to the host and returns what that changed, or would in a dry run.
func (h *Host) Install(setup Setup, dryRun bool) ([]Change, error) {
	changes, err := h.plan(setup, func(f File, text string) (string, error) { return f.Add(text) })
	if err != nil || dryRun {
		return changes, err
	}
	// Claude Code's plugin cannot make an owner-only folder for its failures.
	if err := os.MkdirAll(stateFolder(setup.Store, h.Name), 0o700); err != nil {
		return nil, err
	}
	return changes, apply(changes)
}

// Uninstall takes jevctx out of the host and leaves the store as it is.
func (h *Host) Uninstall(setup Setup, dryRun bool) ([]Change, error) {
	changes, err := h.plan(setup, func(f File, text string) (string, error) { return f.Remove(text) })
	if err != nil || dryRun {
		return changes, err
	}
	// The file that makes a host load the others comes last, and so goes first.
	slices.Reverse(changes)
	if err := apply(changes); err != nil {
		return nil, err
	}
	return changes, os.RemoveAll(stateFolder(setup.Store, h.Name))
}

// plan works out every change before any is made, so that one bad file leaves all as they were.
func (h *Host) plan(setup Setup, edit func(File, string) (string, error)) ([]Change, error) {
	files, err := h.Files(setup)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, file := range files {
		old, err := os.ReadFile(file.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		text, err := edit(file, string(old))
		if err != nil {
			return nil, objects.WithHint(fmt.Errorf("%s: %w", file.Path, err), "nothing was changed; correct that file and try again")
		}
		if text != string(old) {
			changes = append(changes, Change{file.Path, string(old), text})
		}
	}
	return changes, nil
}

func apply(changes []Change) error {
	for _, change := range changes {
		if err := change.apply(); err != nil {
			return fmt.Errorf("%s %s: %w", change.Verb(), change.Path, err)
		}
	}
	return nil
}

func (c Change) apply() error {
	if c.New == "" {
		if _, notLink := os.Readlink(c.Path); notLink != nil {
			return removeWithFolders(c.Path)
		}
		// A linked file is the user's own, so it stays, and must still parse.
		if filepath.Ext(c.Path) == ".json" {
			c.New = "{}\n"
		}
	}
	before, absent := os.Stat(c.Path)
	if err := settings.ReplaceFile(c.Path, []byte(c.New)); err != nil || absent != nil {
		return err
	}
	return os.Chmod(c.Path, before.Mode())
}

// removeWithFolders removes a file, and those of the plugin's folders that this leaves empty.
func removeWithFolders(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	folder := filepath.Dir(path)
	if filepath.Base(filepath.Dir(folder)) == "jevctx" {
		_ = os.Remove(folder)
		folder = filepath.Dir(folder)
	}
	if filepath.Base(folder) == "jevctx" {
		_ = os.Remove(folder)
	}
	return nil
}
