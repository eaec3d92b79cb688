// Package output shortens long command output to the lines that matter, having first stored all of it.
package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/logs"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/internal/marker"
	"github.com/jevctx/jevctx/render/settings"
)

// hookJevWait is how long a host waits for Jev to rate a command's output.
const hookJevWait = 2 * time.Second

// hookStoreWait is how long a host waits for a busy store.
const hookStoreWait = time.Second

// mixedBudget is the most to show of output that is more than a log. It is about what a host would let through.
const mixedBudget = 50000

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

	// result is set at admission.
	result *Result
	// mixed says that the output is more than a log.
	mixed bool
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

// Copy reads output to its end in bounded memory, and writes either the lines that matter or all of it, byte for byte.
// Only a failure to read or write is an error.
func (p Pruner) Copy(ctx context.Context, w io.Writer, r io.Reader, command Command) (Pruned, error) {
	if p.Settings.Mode != settings.ModeOn || p.Settings.Judge == settings.JudgeNone {
		_, err := io.Copy(w, r)
		return Pruned{}, err
	}
	head, err := io.ReadAll(io.LimitReader(r, logs.SampleBytes))
	if err != nil {
		return Pruned{}, err
	}
	whole := newBackup(head)
	defer whole.close()
	if len(head) < logs.SampleBytes {
		// A terminal would wait for a second end of input.
		r = strings.NewReader("")
		command.await()
	}

	pruned := Pruned{}
	if reason, stays := command.leavesWhole(head); stays {
		pruned.Reason = reason
	} else if pruned, err = p.prune(ctx, head, r, whole, command); err != nil {
		return pruned, err
	}
	if pruned.Text != "" {
		_, err = io.WriteString(w, pruned.Text)
	} else {
		_, err = io.Copy(w, io.MultiReader(whole.replay(), r))
	}
	return pruned, err
}

// prune stores the output and picks its lines. If it returns no text, whole holds all that it has read.
func (p Pruner) prune(ctx context.Context, head []byte, rest io.Reader, whole *backup, command Command) (Pruned, error) {
	var task string
	if command.Task != nil {
		task = command.Task()
	}
	selector, stored := logs.NewSelector(command.options(task)), p.Store.NewText()
	sink := io.MultiWriter(selector, stored)
	_, _ = sink.Write(head)
	if _, err := io.Copy(io.MultiWriter(sink, whole), rest); errors.Is(err, errBackupFull) {
		return Pruned{StoreError: err}, nil
	} else if err != nil {
		return Pruned{}, err
	}
	command.await()

	selection := selector.Finish()
	var batch objects.Batch
	id, err := stored.Finish(&batch)
	if err != nil {
		return Pruned{StoreError: err}, nil //nolint:nilerr // The output passes through.
	}
	pruned := Pruned{ID: id}
	judge, fee := "local judge", 0.0
	if p.Jev != nil && command.gains(selection, keptLines(selection, false)) {
		judge, fee, pruned.JevError = p.rate(ctx, &selection, task, command)
	}
	text := keptLines(selection, false) + footer(selection, command.Exit.Status, judge, marker.Advice(command.host(), id))
	if !command.gains(selection, text) {
		return Pruned{Reason: "little of it is noise", JevError: pruned.JevError}, nil
	}

	// The bytes per token depend on the alphabet, which is taken to be the same throughout as at the start.
	tokens := selection.Bytes * int64(branch.EstimateTokens(string(head))) / int64(len(head))
	if command.result != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, hookStoreWait)
		defer cancel()
	}
	pruned.StoreError = branch.SaveOutput(ctx, p.Store, &batch, branch.Output{
		ID: pruned.ID, Time: time.Now().UTC(), Command: fmt.Sprintf("%.500s", command.Line), Folder: command.Folder, Host: command.host(), Fee: fee,
		Before: branch.OutputSize{Bytes: selection.Bytes, Tokens: tokens},
		After:  branch.OutputSize{Bytes: int64(len(text)), Tokens: int64(branch.EstimateTokens(text))},
	})
	if pruned.StoreError == nil {
		pruned.Text, pruned.Tokens, pruned.Reason = text, int(tokens), logReason(selection)
	}
	return pruned, nil
}

// rate lets Jev add to a selection, and returns the footer's words for who judged.
func (p Pruner) rate(ctx context.Context, selection *logs.Selection, task string, command Command) (judge string, fee float64, err error) {
	if command.result != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, hookJevWait)
		defer cancel()
	}
	usage, err := selection.Rate(ctx, p.Jev, logs.Rating{Task: task, Command: command.Line, Threshold: p.Settings.Threshold})
	if err == nil {
		return "judged with Jev", usage.Fee, nil
	}
	cause := err.Error()
	if failure := new(jev.Error); errors.As(err, &failure) {
		cause = string(failure.Cause) // a server's own words do not belong in the agent's context
	}
	return "local judge (Jev: " + cause + ")", usage.Fee, err
}

func (c *Command) await() {
	if c.Wait != nil {
		c.Exit, c.Wait = c.Wait(), nil
	}
}

// host names the agent whose hook is calling, if one is.
func (c *Command) host() string {
	if c.result == nil {
		return ""
	}
	return c.result.Host
}

// leavesWhole reports whether output with this start is not to be pruned, and why if it is long.
func (c *Command) leavesWhole(head []byte) (reason string, stays bool) {
	// A failure's short output stays whole, unless it is short only because the host cut it.
	failed := c.Exit.Failed && (c.result == nil || c.result.hostCut() == "")
	if logs.Short(head, failed) && (c.Budget == 0 || len(head) <= c.Budget) {
		return "", true
	}
	if c.result == nil {
		made := call.Shell(c.Line)
		kind := logs.Recognise(head, &made)
		return "it looks like " + string(kind), !kind.Prunable()
	}
	// Passing tests are noise even beside a table or a file, but nothing else of such output may go.
	kind := logs.Recognise(head, c.result.Call)
	c.mixed = kind != logs.Log
	return "it looks like " + string(kind), c.mixed && (!c.result.Call.Does(call.Check) || kind == logs.Binary || kind == logs.Wide || kind == logs.JSON)
}

func (c *Command) options(task string) logs.Options {
	budget := cmp.Or(c.Budget, logs.DefaultBudget)
	if c.mixed {
		budget = mixedBudget
	}
	return logs.Options{Task: task + "\n" + c.Line, Budget: max(1, budget-footerBytes), Mixed: c.mixed}
}

// gains reports whether showing text saves enough to be worth the risk that the agent needs the rest.
func (c *Command) gains(whole logs.Selection, text string) bool {
	saved := whole.Bytes - int64(len(text))
	switch {
	case c.result != nil:
		return saved >= 1000 && saved >= whole.Bytes/3 && (!c.mixed || whole.OnlyNoise)
	case c.Budget > 0 && whole.Bytes > int64(c.Budget):
		return saved > 0
	}
	return saved >= whole.Bytes/10
}
