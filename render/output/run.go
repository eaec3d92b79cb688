package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jevctx/jevctx/objects/task"
	"github.com/jevctx/jevctx/render/child"
)

const (
	// strayWait is how long the pipe is read after the command has ended.
	// A process that the command left behind may hold it open.
	strayWait = 500 * time.Millisecond
	// largestPipe is the most that a command can have left in the pipe.
	largestPipe = 1 << 20
)

// Run runs a command, with no shell, and prunes its stdout and stderr as one stream.
// It passes signals on, and returns the status that a shell would report, with an error too.
func (p Pruner) Run(
	ctx context.Context, w io.Writer, stdin io.Reader, argv []string, command Command,
) (pruned Pruned, status int, err error) {
	read, write, err := os.Pipe()
	if err != nil {
		return pruned, child.StartStatus(err), fmt.Errorf("make a pipe for the output: %w", err)
	}
	defer read.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	passingSignals, stopPassing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopPassing()

	output := &childOutput{pipe: read}
	process := exec.Command(argv[0], argv[1:]...)
	process.Stdin = stdin
	process.Stdout = write
	process.Stderr = write
	err = child.Start(passingSignals, process, func() bool {
		ended := output.ended.Load() != nil
		if ended {
			// Only jevctx is still at work: stop waiting for Jev, and show what there is.
			cancel()
		}
		return ended
	})
	_ = write.Close()
	if err != nil {
		return pruned, child.StartStatus(err), err
	}
	command.Wait = sync.OnceValue(func() Exit {
		_ = process.Wait() // the state says all
		output.end()
		var exit Exit
		exit, status = exitOf(process.ProcessState)
		return exit
	})
	var waiting task.Group
	waiting.Go(func() { command.Wait() })

	pruned, err = p.Copy(ctx, w, output, command)
	// If our reader has gone, the command learns of it as it would have without us.
	_ = read.Close()
	waiting.Wait()
	return pruned, status, err
}

func exitOf(state *os.ProcessState) (Exit, int) {
	status, signal := child.Status(state)
	exit := ExitWith(status)
	if signal != nil {
		exit.Status += " (" + signal.String() + ")"
	}
	return exit, status
}

// childOutput reads a command's pipe until that is closed or, once the command has ended,
// until all that the command itself wrote has come.
type childOutput struct {
	pipe  *os.File
	ended atomic.Pointer[time.Time]
	// late counts the bytes that were read after the end.
	late int
	done bool
}

func (c *childOutput) end() {
	now := time.Now()
	c.ended.Store(&now)
	_ = c.pipe.SetReadDeadline(now.Add(strayWait))
}

func (c *childOutput) Read(data []byte) (int, error) {
	if c.done {
		return 0, io.EOF
	}
	ended := c.ended.Load()
	if ended != nil {
		_ = c.pipe.SetReadDeadline(time.Now().Add(strayWait))
	}
	n, err := c.pipe.Read(data)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return n, io.EOF
	}
	if ended != nil {
		// A timeout does not show that the pipe is empty, since our own reader may be slow.
		// A short read has emptied the pipe.
		c.late += n
		c.done = time.Since(*ended) > strayWait && (n < len(data) || c.late > largestPipe)
	}
	return n, err
}
