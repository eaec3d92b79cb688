package codex

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/hooks/internal/install"
)

func TestTheHookForPowerShell(t *testing.T) {
	command := hookCommand(install.Setup{Binary: `C:\Users\O'Neil’s $x\jevctx.exe`, Store: `D:\a store`}, "windows")
	if want := `& 'C:\Users\O''Neil’’s $x\jevctx.exe' hook codex --store 'D:\a store' ; exit 0`; command != want {
		t.Errorf("got %s", command)
	}
	text, _ := addHooks("", command)
	if text, err := removeHooks(text, nil); text != "" || err != nil {
		t.Errorf("the hook was not recognized: %q, %v", text, err)
	}

	shell, err := exec.LookPath("pwsh")
	if err != nil || runtime.GOOS == "windows" {
		return
	}
	setup := install.Setup{Binary: filepath.Join(t.TempDir(), "it's ’$my bin"), Store: "a ‘store"}
	if err := os.WriteFile(setup.Binary, []byte("#!/bin/sh\nprintf '%s|' \"$@\"; cat; exit 2\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	run := exec.Command(shell, "-NoProfile", "-Command", hookCommand(setup, "windows"))
	run.Stdin, run.Env = strings.NewReader("event"), append(os.Environ(), "POWERSHELL_TELEMETRY_OPTOUT=1", "HOME="+t.TempDir())
	if output, err := run.Output(); err != nil || strings.TrimSpace(string(output)) != "hook|codex|--store|a ‘store|event" {
		t.Errorf("PowerShell gave %q, %v", output, err)
	}
}
