package output

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// The statuses with which a shell reports a command that it could not start, or that a signal ended.
const (
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignalled = 128
)

// strayWait is how long a silent pipe is read after the command has ended, since a process that it left behind may hold it open.
const strayWait = 500 * time.Millisecond

// Run runs a command, with no shell, and prunes its stdout and stderr as one stream.
// It passes signals on, and returns the status that a shell would report, with an error too.
func (p Pruner) Run(ctx context.Context, w io.Writer, stdin io.Reader, argv []string, command Command) (pruned Pruned, status int, err error) {
	read, write, err := os.Pipe()
	if err != nil {
		return pruned, statusCannotRun, err
	}
	defer read.Close()
	signals := make(chan os.Signal, len(forwardedSignals))
	for _, s := range forwardedSignals {
		// A signal that is ignored, as under nohup, stays ignored in the command.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)

	child := exec.Command(argv[0], argv[1:]...)
	child.Stdin, child.Stdout, child.Stderr = stdin, write, write
	err = child.Start()
	_ = write.Close()
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return pruned, statusNotFound, err
	} else if err != nil {
		return pruned, statusCannotRun, err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	output := &childOutput{pipe: read}
	go func() {
		for {
			select {
			case s := <-signals:
				if output.ended.Load() {
					// Only jevctx is still at work: stop reading and waiting for Jev, and show what there is.
					output.stop()
					cancel()
				} else if !typedAt(stdin, child.Process, s) {
					_ = child.Process.Signal(s) // It may have just ended.
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	command.Wait = sync.OnceValue(func() Exit {
		_ = child.Wait() // the state says all
		output.end()
		var exit Exit
		exit, status = exitOf(child.ProcessState)
		return exit
	})
	go command.Wait()

	pruned, err = p.Copy(ctx, w, output, command)
	// If our reader has gone, the command learns of it as it would have without us.
	_ = read.Close()
	command.Wait()
	return pruned, status, err
}

func exitOf(state *os.ProcessState) (Exit, int) {
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		status := statusSignalled + int(wait.Signal())
		exit := ExitWith(status)
		exit.Status += " (" + wait.Signal().String() + ")"
		return exit, status
	}
	return ExitWith(state.ExitCode()), state.ExitCode()
}

// childOutput reads a command's pipe until it is closed or, once the command has ended, silent.
type childOutput struct {
	pipe           *os.File
	ended, stopped atomic.Bool
}

func (c *childOutput) end() {
	c.ended.Store(true)
	_ = c.pipe.SetReadDeadline(time.Now().Add(strayWait))
}

// stop lets the deadline that stands run out, however much is still being written.
func (c *childOutput) stop() { c.stopped.Store(true) }

func (c *childOutput) Read(data []byte) (int, error) {
	if c.ended.Load() && !c.stopped.Load() {
		c.end()
	}
	n, err := c.pipe.Read(data)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = io.EOF
	}
	return n, err
}
