package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func openTerminal(t *testing.T) (terminal *os.File) {
	t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("there are no terminals here:", err)
	}
	t.Cleanup(func() { _ = keyboard.Close() })
	_ = unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)
	number, _ := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	if terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = terminal.Close() })
	return terminal
}

func TestRunPassesOnOnlyWhatTheTerminalDoesNot(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip(err)
	}
	const trapped = 7
	for _, c := range []struct {
		signal  syscall.Signal
		wrapper string
		want    int
	}{{syscall.SIGINT, "env", 0}, {syscall.SIGQUIT, "env", 0}, {syscall.SIGTERM, "env", trapped}, {syscall.SIGINT, "setsid", trapped}} {
		t.Run(fmt.Sprint(c.signal, " ", c.wrapper), func(t *testing.T) {
			t.Parallel()
			terminal, home := openTerminal(t), t.TempDir()
			cmd := exec.Command("jevctx", "run", "--", c.wrapper, "sh", "-c", fmt.Sprintf("trap 'exit %d' %d; : >ready; sleep 1", trapped, c.signal))
			cmd.Dir, cmd.Env, cmd.Stdin = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, terminal
			cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			for range 1000 {
				if _, err := os.Stat(filepath.Join(home, "ready")); err == nil {
					break
				}
				time.Sleep(10 * time.Millisecond)
			}
			// Only jevctx's copy of the signal is sent, so any that the command gets was passed on.
			_ = cmd.Process.Signal(c.signal)
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != c.want {
				t.Errorf("got %v, want status %d", err, c.want)
			}
		})
	}
}
