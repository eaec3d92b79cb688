//go:build unix

package child

import (
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

var forwardedSignals = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
}

// typedAt reports whether a signal is one that the terminal on stdin gives to the command as well.
// Many commands take a second Ctrl-C as an order to skip their clean-up.
func typedAt(stdin io.Reader, child *os.Process, s os.Signal) bool {
	terminal, ok := stdin.(*os.File)
	if !ok || s != syscall.SIGINT && s != syscall.SIGQUIT {
		return false
	}
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	group, _ := unix.Getpgid(child.Pid) // Some commands, such as timeout, leave ours.
	return err == nil && foreground == group
}
