// Package install describes the agent hosts, and adds jevctx to their files or takes it out.
package install

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/jsonedit"
	"github.com/jevctx/jevctx/hooks/internal/plugin"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/display"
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
	files := []File{OwnFile(filepath.Join(folder, "installed.js"), fmt.Sprintf("export const { command, host, store } = %s;\n", constants))}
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

// Install adds jevctx to the host and returns what that changed, or would in a dry run. It does all or nothing.
func (h *Host) Install(setup Setup, dryRun bool) ([]Change, error) {
	changes, err := h.plan(setup, func(file File, change *Change) (err error) {
		change.after, err = file.Add(change.before)
		change.willExist = true
		return err
	})
	if err != nil || dryRun {
		return changes, err
	}
	// Claude Code's plugin cannot make an owner-only folder for its failures.
	if err := os.MkdirAll(health.Folder(setup.Store, h.Name), 0o700); err != nil {
		return nil, err
	}
	for _, change := range changes {
		if err := setup.noteEmpties(change); err != nil {
			return nil, err
		}
	}
	return changes, apply(changes)
}

// Uninstall takes jevctx out of the host, all or nothing, and leaves the store's sessions as they are.
func (h *Host) Uninstall(setup Setup, dryRun bool) ([]Change, error) {
	changes, err := h.plan(setup, func(file File, change *Change) (err error) {
		users, _ := health.Read[jsonedit.Empties](setup.Store, emptiesFolder, emptiesFile(file.Path))
		change.after, err = file.Remove(change.before, users)
		blank, wasBlank := users[""]
		_, notLink := os.Readlink(file.Path)
		switch change.willExist = true; {
		case change.after == change.before && !file.own:
			change.willExist = change.existed
		case change.after != "":
		case wasBlank && !file.own:
			change.after = blank
		case notLink != nil || file.own:
			change.willExist = false
		case filepath.Ext(file.Path) == ".json":
			// A linked file is the user's own, so it stays, and must still parse.
			change.after = "{}\n"
		}
		return err
	})
	if err != nil || dryRun {
		return changes, err
	}
	// The file that makes a host load the others comes last, and so goes first.
	slices.Reverse(changes)
	if err := apply(changes); err != nil {
		return nil, err
	}
	for _, change := range changes {
		_ = os.Remove(filepath.Join(health.Folder(setup.Store, emptiesFolder), emptiesFile(change.Path)))
	}
	return changes, os.RemoveAll(health.Folder(setup.Store, h.Name))
}

// plan works out every change before any is made, so that one bad file leaves all as they were.
func (h *Host) plan(setup Setup, edit func(File, *Change) error) ([]Change, error) {
	files, err := h.Files(setup)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, file := range files {
		change, err := readFile(file.Path)
		if err != nil {
			return nil, err
		}
		if err := edit(file, &change); err != nil {
			return nil, hint.With(fmt.Errorf("%s: %w", file.Path, err), "nothing was changed; correct that file and try again")
		}
		if change.after != change.before || change.willExist != change.existed {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// emptiesFolder holds a note for each settings file in which an install filled something that was empty.
// The file alone could not tell an uninstall whether such a list is the user's.
const emptiesFolder = "empties"

func emptiesFile(path string) string { return fmt.Sprintf("%016x.json", xxh3.HashString(path)) }

func (s Setup) noteEmpties(change Change) error {
	if !change.existed || change.before != "" && filepath.Ext(change.Path) != ".json" {
		return nil
	}
	filled := jsonedit.Filled(change.before, change.after)
	if len(filled) == 0 {
		return nil
	}
	return health.Write(s.Store, emptiesFolder, emptiesFile(change.Path), filled)
}

// HookGroup returns the entry of a hooks file that runs a command. Its timeout, in seconds, only ends a hang.
func HookGroup(command string) any {
	return map[string]any{"hooks": []any{map[string]any{"type": "command", "command": command, "timeout": 5}}}
}

// ShellHook returns a host's command hook. Exit status 2 would block the agent, so no failure may show.
func (s Setup) ShellHook(host string) string {
	words := s.Command("hook", host)
	for i, word := range words {
		words[i] = display.ShellWord(word)
	}
	return strings.Join(words, " ") + " || exit 0"
}
