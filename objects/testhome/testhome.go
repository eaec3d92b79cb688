// Package testhome keeps tests away from the settings, transcripts and keys of whoever runs them.
//
// Every package that has tests calls [Main] or [Isolated] from its TestMain, and a test here checks that.
// The package is under objects because every layer may import that one.
package testhome

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/adrg/xdg"
)

// A Suite is a package's tests, such as a [testing.M].
type Suite interface{ Run() int }

// Main runs a package's tests with an empty home and almost no environment.
func Main(tests Suite) { os.Exit(Isolated(tests).Run()) }

// Isolated returns tests that run as under [Main], for a TestMain that has more to do.
func Isolated(tests Suite) Suite { return isolated{tests} }

// Go returns a command that runs the go tool in the user's own environment, where its caches are.
func Go(args ...string) *exec.Cmd {
	command := exec.Command("go", args...)
	command.Env = slices.Clone(original)
	return command
}

var original = os.Environ()

// homeVariable is set inside the scratch home. A test that starts its own binary again passes it on,
// and the new process then keeps the environment that the test gave it.
const homeVariable = "JEVCTX_TEST_HOME"

// kept are the variables that programs need in order to start, on Unix or Windows, and those of Go's test tools.
var kept = []string{"PATH", "TMPDIR", "PATHEXT", "SYSTEMROOT", "COMSPEC", "TEMP", "TMP", "GOCOVERDIR", "GORACE"}

// optionPrefixes start the names of the variables that configure the tests themselves.
var optionPrefixes = []string{"JEVCTX_TEST_", "JEVCTX_HOSTS_"}

type isolated struct{ tests Suite }

func (i isolated) Run() int {
	if os.Getenv(homeVariable) != "" {
		return i.tests.Run()
	}
	home, err := os.MkdirTemp("", "jevctx-home")
	if err == nil {
		defer os.RemoveAll(home)
		err = moveTo(home)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "make a scratch home:", err)
		return 1
	}
	return i.tests.Run()
}

// Env returns the environment for a process that has its home in a folder, with some more variables.
func Env(home string, more ...string) []string {
	environment := []string{"HOME=" + home, "USERPROFILE=" + home, "APPDATA=" + home, "LOCALAPPDATA=" + home}
	if runtime.GOOS == "windows" {
		// Without these, the xdg package asks the system for the user's folders.
		environment = append(environment,
			"XDG_CONFIG_HOME="+filepath.Join(home, ".config"),
			"XDG_DATA_HOME="+filepath.Join(home, ".local", "share"),
			"XDG_STATE_HOME="+filepath.Join(home, ".local", "state"),
			"XDG_CACHE_HOME="+filepath.Join(home, ".cache"))
	}
	return append(environment, more...)
}

func moveTo(home string) error {
	environment := slices.DeleteFunc(os.Environ(), func(entry string) bool { return !isKept(entry) })
	environment = append(environment, Env(home, homeVariable+"="+home)...)
	os.Clearenv()
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	// The xdg package read the real home when the process started.
	xdg.Reload()
	return nil
}

func isKept(entry string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
	isOption := slices.ContainsFunc(optionPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return isOption || slices.Contains(kept, name)
}
