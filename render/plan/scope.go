package plan

import (
	"fmt"
	"maps"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/internal/marker"
	"github.com/jevctx/jevctx/render/settings"
)

// A step is one reply of the assistant with the results of its calls, as a range of items.
type step struct{ start, end int }

// A stepDropper hides more than results, by adding to a set of decisions.
type stepDropper struct {
	session   *branch.Session
	items     []branch.Item
	decisions map[branch.Key]branch.Decision
	scope     string
	cause     branch.Cause
	// recorded holds what the judge's stored verdicts keep, by subject.
	recorded map[objects.ID]judge.Selection
	// open marks the items that may be hidden, and needed those that another decision depends on.
	open   map[int]bool
	needed map[branch.Key]bool
	// calls counts the uses of each call id, since hosts drop calls by id.
	calls map[string]int
	binds bool
}

// applyScope drops runs of steps that have nothing left in view, and under scope all the assistant's words too.
//
// The first step of a run stays, and the marker in its last result names every
// call that went and how it ended. A model that sees its own narration with no
// trace of the calls goes on to narrate work that it never did.
func applyScope(view *render.View, config settings.Settings, by judge.Judge, cause branch.Cause) error {
	recorded, err := by.Recorded(config.Threshold)
	if err != nil {
		return err
	}
	eligible, err := Judgeable(view, config, false)
	if err != nil {
		return err
	}
	s := view.Session
	w := stepDropper{
		session: s, items: s.Items(), decisions: view.Decisions, scope: config.Scope, cause: cause, recorded: recorded,
		open: map[int]bool{}, needed: map[branch.Key]bool{}, calls: map[string]int{}, binds: cost.Binds(s),
	}
	for _, index := range eligible {
		w.open[index] = true
	}
	for _, item := range w.items {
		for _, key := range w.decisions[item.Key()].Needs {
			w.needed[key] = true
		}
		if item.Kind == transcript.Call {
			w.calls[item.CallID]++
		}
	}
	// Calls without ids are paired with their results by order, so none of them can go.
	if w.calls[""] == 0 {
		if err := w.dropRuns(); err != nil {
			return err
		}
	}
	return w.hideSaid(eligible)
}

// dropRuns drops each run of droppable steps that directly follows a step whose last result can hold their marker.
func (w *stepDropper) dropRuns() error {
	steps := stepsOf(w.items)
	for first := 0; first < len(steps); first++ {
		marked := steps[first].end - 1
		if !w.isExhausted(marked) {
			continue
		}
		last := first
		for last+1 < len(steps) && steps[last+1].start == steps[last].end && w.droppable(steps[last+1]) {
			last++
		}
		if last > first {
			if err := w.drop(marked, steps[last].end); err != nil {
				return err
			}
		}
		first = last
	}
	return nil
}

// resultsOnly returns the decisions without those that [applyScope] made in sweeps.
func resultsOnly(s *branch.Session, decisions map[branch.Key]branch.Decision) map[branch.Key]branch.Decision {
	kept := maps.Clone(decisions)
	for _, item := range s.Items() {
		decision := decisions[item.Key()]
		inDroppedStep := decision.Action == branch.Drop && item.Kind != transcript.Thinking
		if decision.Cause == branch.Sweep && (inDroppedStep || isSaid(&item)) {
			delete(kept, item.Key())
			for _, marker := range decision.Needs {
				delete(kept, marker)
			}
		}
	}
	return kept
}

// stepsOf returns the replies that have results.
func stepsOf(items []branch.Item) []step {
	var steps []step
	for i := 0; i < len(items); {
		start := i
		for i < len(items) && items[i].Role == transcript.Assistant {
			i++
		}
		results := i
		for i < len(items) && items[i].Kind == transcript.Result {
			i++
		}
		if start < results && results < i {
			steps = append(steps, step{start, i})
		}
		i = max(i, start+1)
	}
	return steps
}

// irrelevant reports whether a stored verdict keeps none of an item.
func (w *stepDropper) irrelevant(item *branch.Item) bool {
	selection, judged := w.recorded[judge.SubjectOf(item)]
	return judged && len(selection.Kept) == 0
}

// isExhausted reports whether nothing of a result is wanted: the judge kept none of it, or it is too short to shorten
// and irrelevant.
func (w *stepDropper) isExhausted(index int) bool {
	item := &w.items[index]
	decision := w.decisions[item.Key()]
	switch {
	case !w.open[index] || w.needed[item.Key()] || w.calls[item.CallID] != 1:
		return false
	case decision.Action == branch.Shorten:
		wasJudged := decision.Cause != branch.Admission && len(decision.Needs) == 0
		return wasJudged && showsNothingChosen(w.session, index, decision)
	}
	return decision.Action == "" && item.Tokens < SmallestCandidate && w.irrelevant(item)
}

func (w *stepDropper) droppable(reply step) bool {
	unanswered := 0
	for i := reply.start; i < reply.end; i++ {
		item := &w.items[i]
		if item.Required {
			return false
		}
		switch item.Kind {
		case transcript.Call:
			unanswered++
		case transcript.Result:
			unanswered--
			if !w.isExhausted(i) || w.session.CallOf(i) < reply.start {
				return false
			}
		case transcript.Thinking:
			// A reply with thinking stays whole, unless that is dropped, or an earlier edit voids it anyway.
			isVoid := w.binds && item.Signature != ""
			if !isVoid && !w.decisions[item.Key()].Hides() {
				return false
			}
		case transcript.Text:
		default:
			return false
		}
	}
	return unanswered == 0
}

// drop leaves out the exchanges after the result at first and before end, if their marker is the shorter.
func (w *stepDropper) drop(first, end int) error {
	key := w.items[first].Key()
	advice := marker.Advice(hostOf(w.session), key.ID)
	shown := fmt.Sprintf("[jevctx: this result and the steps after it are hidden; %s, or any id below]", advice)
	saved := w.tokensOf(first)
	var changes []branch.Decision
	for i := first + 1; i < end; i++ {
		item := &w.items[i]
		decision := branch.Decision{
			Key: item.Key(), Action: branch.Drop, Cause: w.cause, Needs: []branch.Key{key}, Verdict: w.verdictOn(item),
		}
		switch {
		case item.Kind == transcript.Result:
			description, err := w.describeCall(i)
			if err != nil {
				return err
			}
			shown += fmt.Sprintf("\n[jevctx: %s %s]", item.ID.Short(), description)
			decision.Reason = "the call and its result are hidden, and named in " + key.ID.Short()
			saved += w.items[w.session.CallOf(i)].Tokens
		case isSaid(item) && w.scope == settings.ScopeAll && w.narrationGoes(item):
			shown += fmt.Sprintf("\n[jevctx: %s said]", item.ID.Short())
			decision.Reason = "hidden with its calls, and named in " + key.ID.Short()
		default:
			continue
		}
		changes = append(changes, decision)
		saved += w.tokensOf(i)
	}
	tokens := branch.EstimateTokens(shown)
	if tokens >= saved {
		return nil
	}
	w.decisions[key] = branch.Decision{
		Key: key, Action: branch.Shorten, Cause: w.cause, Reason: "hidden, and names the hidden steps after it",
		Shown: shown, Tokens: tokens, Verdict: w.verdictOn(&w.items[first]),
	}
	for _, decision := range changes {
		w.decisions[decision.Key] = decision
	}
	return nil
}

// describeCall says in a few words which call a result answers, and how that ended.
func (w *stepDropper) describeCall(result int) (string, error) {
	const longestSubject = 48
	item := &w.items[result]
	arguments, err := w.session.Texts(w.session.CallOf(result))
	if err != nil {
		return "", fmt.Errorf("read the call of %s: %w", item.ID.Short(), err)
	}
	subject := []rune(call.Display(item.Tool, arguments[0], w.session.Source.Folder))
	if len(subject) > longestSubject {
		subject = append(subject[:longestSubject], '…')
	}
	outcome := "ran"
	if item.Failed {
		outcome = "failed"
	}
	return fmt.Sprintf("%s %s %s", outcome, item.Tool, string(subject)), nil
}

// narrationGoes spares what the user restored, and what is long enough to be judged unless it is irrelevant.
func (w *stepDropper) narrationGoes(item *branch.Item) bool {
	return w.decisions[item.Key()].Cause != branch.ByUser && (item.Tokens < judge.ShortText || w.irrelevant(item))
}

func (w *stepDropper) verdictOn(item *branch.Item) objects.ID {
	return w.recorded[judge.SubjectOf(item)].Verdict.ID
}

func (w *stepDropper) tokensOf(index int) int {
	item := &w.items[index]
	return item.TokensUnder(w.decisions[item.Key()])
}

// hideSaid puts a marker in place of the assistant's irrelevant words. Words that lead to a call stay with it.
func (w *stepDropper) hideSaid(eligible []int) error {
	for _, index := range eligible {
		item := &w.items[index]
		_, decided := w.decisions[item.Key()]
		standsAlone := isSaid(item) && !leadsToCall(w.items[index:])
		if decided || !standsAlone || !w.irrelevant(item) {
			continue
		}
		text, err := w.session.Texts(index)
		if err != nil {
			return fmt.Errorf("read the reply %s: %w", item.ID.Short(), err)
		}
		selection := w.recorded[judge.SubjectOf(item)]
		decision := Shortened(w.session, item, text[0], nil, w.cause, selection.Reason)
		decision.Verdict = selection.Verdict.ID
		w.decisions[item.Key()] = decision
	}
	return nil
}

func leadsToCall(items []branch.Item) bool {
	for i := 0; i < len(items) && items[i].Role == transcript.Assistant; i++ {
		if items[i].Kind == transcript.Call {
			return true
		}
	}
	return false
}
