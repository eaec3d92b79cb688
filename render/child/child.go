// Package child runs a command in the user's stead: it gets jevctx's signals,
// and its status is the one that a shell would report.
package child

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// The statuses with which a shell reports a command that it could not start, or that a signal ended.
const (
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignalled = 128
)

// Start starts a command and passes signals on to it until ctx ends.
// A signal for which intercept returns true is not passed on.
func Start(ctx context.Context, command *exec.Cmd, intercept func() bool) error {
	signals := make(chan os.Signal, len(forwardedSignals))
	for _, s := range forwardedSignals {
		// A signal that is ignored, as under nohup, stays ignored in the command.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	if err := command.Start(); err != nil {
		signal.Stop(signals)
		return err
	}
	// Sending a signal cannot panic, and neither may intercept.
	go func() {
		defer signal.Stop(signals)
		for {
			select {
			case s := <-signals:
				if !intercept() && !typedAt(command.Stdin, command.Process, s) {
					_ = command.Process.Signal(s) // It may have just ended.
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	return nil
}

// StartStatus returns the status of a command that could not be started.
func StartStatus(err error) int {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return statusNotFound
	}
	return statusCannotRun
}

// Status returns the status of a command that has ended, and the signal that ended it, if any.
func Status(state *os.ProcessState) (int, os.Signal) {
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return statusSignalled + int(wait.Signal()), wait.Signal()
	}
	return state.ExitCode(), nil
}
