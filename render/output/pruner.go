// Package output shortens long command output to the lines that matter, having first stored all of it.
//
// Output comes in two ways. A user pipes it through [Pruner.Copy] or [Pruner.Run], and has then asked for pruning.
// Or it is a tool's result on its way to the model, which [Admit] prunes only where that is surely safe.
package output

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/logs"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// A Pruner shortens command output, having first stored all of it.
type Pruner struct {
	Store    *objects.Store
	Settings settings.Settings
	// Jev is nil unless the user chose it.
	Jev *jev.Client
}

// A Command says where some output came from, and what it is read for. Every field may be empty.
type Command struct {
	// Line is the shell command, and Folder where it ran.
	Line, Folder string
	// Task is called only if the output is long enough to prune.
	Task func() string
	// Budget is the most bytes to show.
	Budget int
	Exit   Exit
	// Wait, if set, is called once the output has ended, and its result replaces Exit.
	Wait func() Exit
}

// An Exit is how a command ended.
type Exit struct {
	Failed bool
	// Status is a phrase such as "exit status 1".
	Status string
}

// ExitWith describes a command that ended with the given status.
func ExitWith(status int) Exit {
	return Exit{Failed: status != 0, Status: fmt.Sprintf("exit status %d", status)}
}

// Pruned is what became of some output.
type Pruned struct {
	// Text is what to show in place of the output. It is empty if the output stays whole.
	Text string
	// ID and Tokens describe the whole output, which is durably stored if Text is set.
	ID     objects.ID
	Tokens int
	// Reason says what was kept, or why all of a long output was.
	Reason string
	// StoreError is why the output could not be stored, and JevError why the local judge had the last word.
	StoreError, JevError error
}

func (p Pruner) enabled() bool {
	return p.Settings.Mode == settings.ModeOn && p.Settings.Judge != settings.JudgeNone
}

// Copy reads output to its end in bounded memory, and writes either the lines that matter or all of it, byte for byte.
// Only a failure to read or write is an error.
func (p Pruner) Copy(ctx context.Context, w io.Writer, r io.Reader, command Command) (Pruned, error) {
	if !p.enabled() {
		return Pruned{}, pass(w, r)
	}
	head, err := io.ReadAll(io.LimitReader(r, logs.SampleBytes))
	if err != nil {
		return Pruned{}, fmt.Errorf("read the output: %w", err)
	}
	if len(head) < logs.SampleBytes {
		// A terminal would wait for a second end of input.
		r = strings.NewReader("")
		command.await()
	}
	if reason, stays := command.leavesWhole(head); stays {
		return Pruned{Reason: reason}, pass(w, bytes.NewReader(head), r)
	}

	whole := wholeOutput{head: head, text: p.Store.NewText(), folder: command.Folder}
	defer whole.text.Discard()
	pruned, err := p.prune(ctx, whole, r, command)
	switch {
	case err != nil:
		return pruned, err
	case pruned.Text == "":
		return pruned, pass(w, whole.text.Replay(), r)
	}
	return pruned, pass(w, strings.NewReader(pruned.Text))
}

func pass(w io.Writer, parts ...io.Reader) error {
	if _, err := io.Copy(w, io.MultiReader(parts...)); err != nil {
		return fmt.Errorf("pass the output on: %w", err)
	}
	return nil
}

var errTooLong = errors.New("no room to hold the output: the limit is 4 GiB")

// prune stores the output and picks its lines. If it returns no text, it may have left some of the rest unread.
func (p Pruner) prune(ctx context.Context, whole wholeOutput, rest io.Reader, command Command) (Pruned, error) {
	e := &excerpt{command: command.Line}
	if command.Task != nil {
		e.task = command.Task()
	}
	selector := logs.NewSelector(e.options(cmp.Or(command.Budget, logs.DefaultBudget)))
	sink := io.MultiWriter(selector, whole.text)
	_, _ = sink.Write(whole.head) // It is too short to reach the disk.
	room := stream.MaxSize - int64(len(whole.head))
	size, err := io.Copy(sink, io.LimitReader(rest, room+1))
	if failure := whole.text.Err(); failure != nil {
		return Pruned{StoreError: failure}, nil //nolint:nilerr // The output can still be passed on.
	}
	if err != nil {
		return Pruned{}, fmt.Errorf("read the output: %w", err)
	}
	if size > room {
		return Pruned{StoreError: errTooLong}, nil
	}
	command.await()

	e.status = command.Exit.Status
	e.selection = selector.Finish()
	e.savesEnough = func(saved int64) bool {
		if overBudget := command.Budget > 0 && e.selection.Bytes > int64(command.Budget); overBudget {
			return saved > 0
		}
		return saved >= e.selection.Bytes/10
	}
	return p.store(ctx, e, whole, waits{}), nil
}

// await learns how the command ended, if that is not known yet.
func (c *Command) await() {
	if c.Wait != nil {
		c.Exit = c.Wait()
		c.Wait = nil
	}
}

// leavesWhole reports whether output with this start is not to be pruned, and why if it is long.
func (c *Command) leavesWhole(head []byte) (reason string, stays bool) {
	withinBudget := c.Budget == 0 || len(head) <= c.Budget
	if withinBudget && logs.Short(head, c.Exit.Failed) {
		return "", true
	}
	made := call.Shell(c.Line)
	kind := logs.Recognise(head, &made)
	return "it looks like " + string(kind), !kind.Prunable()
}
