package output

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/logs"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/internal/marker"
	"github.com/jevctx/jevctx/render/settings"
)

// A Result is a tool's result that the model has yet to see. Shortening it then is called admission.
type Result struct {
	Tool string
	Call *call.Call
	// Text is the result as the host would send it.
	Text   string
	Failed bool
	// Saved is the host's copy of an output that it cut, if it made one.
	Saved string
	// Host names the agent, and Folder is where it works. Both may be empty.
	Host, Folder string
	// Task is called only if the output is long enough to prune.
	Task func() string
}

// Short reports whether output is too short ever to be shortened, which spares a hook from opening the session.
func Short(text string) bool {
	return logs.Short([]byte(text[:min(len(text), logs.SampleBytes)]), false)
}

// admission is the policy for every host: it returns all of a result's output and how to prune it, or false if it must be left alone.
// Nobody asked for this pruning, so it applies only to what a program printed, and only if that saves a good deal.
func (r Result) admission(config settings.Settings) (whole string, command Command, ok bool) {
	if !r.Call.MayLog || config.Protects(r.Tool) {
		return "", Command{}, false
	}
	command = Command{Line: r.Call.Command, Folder: r.Folder, Task: r.Task, Exit: Exit{Failed: r.Failed}, result: &r}
	if r.Saved == "" {
		return r.Text, command, true
	}
	whole, command.Exit.Status = complete(r.Saved, r.Text)
	return whole, command, true
}

// Admit shortens a result that the host is about to store, having first stored all of it. With an error, the result stays whole.
func (p Pruner) Admit(ctx context.Context, r Result) (Pruned, error) {
	whole, command, ok := r.admission(p.Settings)
	if !ok {
		return Pruned{}, nil
	}
	pruned, err := p.Copy(ctx, io.Discard, strings.NewReader(whole), command)
	if pruned.Text != "" {
		pruned.Text += r.hostCut()
	}
	return pruned, cmp.Or(err, pruned.StoreError)
}

// Admit decides how to shorten a result that is in a session already. It writes nothing and asks no one.
// If the decision was made from more than the result's own text, that is returned too, and must be stored with it.
func Admit(key branch.Key, r Result, config settings.Settings) (decision branch.Decision, full string, shortens bool) {
	whole, command, ok := r.admission(config)
	if !ok {
		return decision, "", false
	}
	if _, stays := command.leavesWhole([]byte(whole[:min(len(whole), logs.SampleBytes)])); stays {
		return decision, "", false
	}
	selection := logs.Select(whole, command.options(r.Task()))
	decision = branch.Decision{Key: key, Action: branch.Shorten, Cause: branch.Admission, Reason: logReason(selection)}
	id, numbered := key.ID, false
	if r.Saved != "" {
		full, id = whole, objects.Sum(objects.Text, []byte(whole))
	} else {
		decision.Kept, numbered = wholeLines(selection), branch.LineNumbers(whole) != nil
	}
	decision.Shown = keptLines(selection, numbered) + footer(selection, command.Exit.Status, marker.Advice(r.Host, id))
	decision.Shown += r.hostCut()
	decision.Tokens = branch.EstimateTokens(decision.Shown)
	return decision, full, command.gains(selection, decision.Shown)
}
