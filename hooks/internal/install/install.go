// Package install describes the agent hosts, and adds jevctx to their files or takes it out.
package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/jsonedit"
	"github.com/jevctx/jevctx/objects/hint"
)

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
		return nil, fmt.Errorf("make the hooks' folder in the store: %w", err)
	}
	for _, change := range changes {
		if err := setup.noteEmpties(change); err != nil {
			return nil, fmt.Errorf("note how %s was: %w", change.Path, err)
		}
	}
	return changes, apply(changes)
}

// Uninstall takes jevctx out of the host, all or nothing, and leaves the store's sessions as they are.
func (h *Host) Uninstall(setup Setup, dryRun bool) ([]Change, error) {
	changes, err := h.plan(setup, func(file File, change *Change) (err error) {
		users, _ := health.Read[jsonedit.Empties](setup.Store, emptiesFolder, emptiesFile(file.Path))
		change.after, err = file.Remove(change.before, users)
		settleRemoval(file, change, users)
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

// settleRemoval decides whether a file stays once jevctx is out of it, and with what text if nothing else is left.
func settleRemoval(file File, change *Change, users jsonedit.Empties) {
	blank, wasBlank := users[""]
	_, linkErr := os.Readlink(file.Path)
	change.willExist = true
	switch {
	case file.own:
		change.willExist = false
	case change.after == change.before:
		change.willExist = change.existed
	case change.after != "":
	case wasBlank:
		change.after = blank
	case linkErr != nil:
		change.willExist = false
	case filepath.Ext(file.Path) == ".json":
		// A linked file is the user's own, so it stays, and must still parse.
		change.after = "{}\n"
	}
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
