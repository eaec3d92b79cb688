package output

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/logs"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

const (
	// mixedBudget is the most to show of output that is more than a log. It is about what a host would let through.
	mixedBudget = 50000
	// hookJevWait and hookStoreWait are how long a host waits for Jev, and for a busy store.
	hookJevWait   = 2 * time.Second
	hookStoreWait = time.Second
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
func Short(text string) bool { return logs.Short(headOf(text), false) }

func headOf(text string) []byte { return []byte(text[:min(len(text), logs.SampleBytes)]) }

// An Admission is a result with the lines to show of it.
type Admission struct {
	excerpt
	// Whole is all of the output. FromSaved says that it is more than the result's text, and so has yet to be stored.
	Whole     string
	FromSaved bool
}

// Admit chooses the lines to show of a result, and returns nil if it is to stay whole. It writes nothing and asks no one.
//
// This is the policy for every host. Nobody asked for this pruning, so it applies only to what a program printed,
// and only if that saves a good deal.
func Admit(r Result, config settings.Settings) *Admission {
	isProtected := config.Protects(r.Tool) || slices.ContainsFunc(r.Call.Files, config.ProtectsFile)
	if !r.Call.MayLog || isProtected {
		return nil
	}
	a := &Admission{Whole: r.Text, FromSaved: r.Saved != ""}
	a.host = r.Host
	a.trailer = r.hostCut()
	// A failure's short output stays whole, unless it is short only because the host cut it.
	failedInFull := r.Failed && a.trailer == ""
	if a.FromSaved {
		own, around := splitHostText(r.Text)
		a.Whole = complete(r.Saved, own)
		a.trailer = withoutCutNotices(around)
	}
	head := headOf(a.Whole)
	if logs.Short(head, failedInFull) {
		return nil
	}

	budget := logs.DefaultBudget
	kind := logs.Recognise(head, r.Call)
	// Passing tests are noise even beside a table or a file, but nothing else of such output may go.
	mixed := kind != logs.Log
	if mixed {
		hasLines := kind != logs.Binary && kind != logs.Wide && kind != logs.JSON
		if !hasLines || !r.Call.Does(call.Check) {
			return nil
		}
		budget = mixedBudget
	}
	a.task = r.Task()
	a.command = r.Call.Command
	options := a.options(budget)
	options.Mixed = mixed
	options.Keep = call.HostText(a.Whole)
	a.selection = logs.Select(a.Whole, options)
	a.savesEnough = func(saved int64) bool {
		return saved >= max(1000, a.selection.Bytes/3) && (!mixed || a.selection.OnlyNoise)
	}
	if !a.worthShowing(a.text("")) {
		return nil
	}
	return a
}

// Decision returns the admission as a decision about a result that is in a session already.
func (a *Admission) Decision(key branch.Key) branch.Decision {
	decision := branch.Decision{Key: key, Action: branch.Shorten, Cause: branch.Admission, Reason: a.reason()}
	shown := a.excerpt
	if a.FromSaved {
		shown.id = objects.SumText(a.Whole)
	} else {
		shown.id = key.ID
		shown.numbered = branch.LineNumbers(a.Whole) != nil
		decision.Kept = wholeLines(a.selection)
	}
	decision.Shown = shown.text("")
	decision.Tokens = branch.EstimateTokens(decision.Shown)
	return decision
}

// Shorten admits a result that the host is about to store, having first stored all of it.
// With an error, the result stays whole.
func (p Pruner) Shorten(ctx context.Context, r Result) (Pruned, error) {
	if !p.enabled() {
		return Pruned{}, nil
	}
	a := Admit(r, p.Settings)
	if a == nil {
		return Pruned{}, nil
	}
	whole := wholeOutput{head: headOf(a.Whole), text: p.Store.NewText(), folder: r.Folder}
	defer whole.text.Discard()
	_, _ = io.WriteString(whole.text, a.Whole) // Finish reports any failure.
	pruned := p.store(ctx, &a.excerpt, whole, waits{jev: hookJevWait, store: hookStoreWait})
	return pruned, pruned.StoreError
}
