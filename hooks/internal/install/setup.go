package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/settings"
)

// A Setup is the binary and the store that an installation points at.
type Setup struct{ Binary, Store string }

// NewSetup returns the setup for the running binary.
func NewSetup(store string) (Setup, error) {
	binary, err := os.Executable()
	if err != nil {
		return Setup{}, fmt.Errorf("find jevctx's own path: %w", err)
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

// ShellHook returns a host's command hook. Exit status 2 would block the agent, so no failure may show.
func (s Setup) ShellHook(host string) string {
	words := s.Command("hook", host)
	for i, word := range words {
		words[i] = display.ShellWord(word)
	}
	return strings.Join(words, " ") + " || exit 0"
}
