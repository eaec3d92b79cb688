package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
	decisions map[branch.Key]branch.Decision
	s         *branch.Session
	config    settings.Settings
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
func applyScope(view *render.View, config settings.Settings, by judge.Judge, cause branch.Cause) (err error) {
	s := view.Session
	w := stepDropper{
		decisions: view.Decisions,
		s:         s, config: config, cause: cause, binds: cost.Binds(s),
		open: map[int]bool{}, needed: map[branch.Key]bool{}, calls: map[string]int{},
	}
	if w.recorded, err = by.Recorded(config.Threshold); err != nil {
		return err
	}
	eligible, err := Judgeable(view, config, false)
	if err != nil {
		return err
	}
	for _, index := range eligible {
		w.open[index] = true
	}
	for _, item := range s.Items() {
		for _, key := range w.decisions[item.Key()].Needs {
			w.needed[key] = true
		}
		if item.Kind == transcript.Call {
			w.calls[item.CallID]++
		}
	}
	steps := stepsOf(s.Items())
	for first := 0; first < len(steps) && w.calls[""] == 0; first++ {
		marked, end := steps[first].end-1, first+1
		for w.spent(marked) && end < len(steps) && steps[end].start == steps[end-1].end && w.droppable(steps[end]) {
			end++
		}
		if end > first+1 {
			if err := w.drop(marked, steps[end-1].end); err != nil {
				return err
			}
		}
		first = end - 1
	}
	return w.hideSaid(eligible)
}

// resultsOnly returns the decisions without those that [applyScope] made in sweeps.
func resultsOnly(s *branch.Session, decisions map[branch.Key]branch.Decision) map[branch.Key]branch.Decision {
	kept := maps.Clone(decisions)
	for _, item := range s.Items() {
		if decision := decisions[item.Key()]; decision.Cause == branch.Sweep && (decision.Action == branch.Drop && item.Kind != transcript.Thinking || isSaid(&item)) {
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

// spent reports whether a result is already down to its least, or is too short for one and irrelevant.
func (w *stepDropper) spent(index int) bool {
	item := &w.s.Items()[index]
	decision := w.decisions[item.Key()]
	switch {
	case !w.open[index] || w.needed[item.Key()] || w.calls[item.CallID] != 1:
		return false
	case decision.Action == branch.Shorten:
		return decision.Cause != branch.Admission && len(decision.Needs) == 0 && showsNothingChosen(w.s, index, decision)
	}
	return decision.Action == "" && item.Tokens < SmallestCandidate && w.irrelevant(item)
}

func (w *stepDropper) droppable(reply step) bool {
	items, pending := w.s.Items(), 0
	for i := reply.start; i < reply.end; i++ {
		switch item := &items[i]; item.Kind {
		case transcript.Call:
			pending++
		case transcript.Result:
			if pending--; !w.spent(i) || w.s.CallOf(i) < reply.start {
				return false
			}
		case transcript.Thinking:
			// A reply with signed thinking stays whole, unless an earlier edit invalidates that thinking anyway.
			if !w.decisions[item.Key()].Hides() && (!w.binds || item.Signature == "") {
				return false
			}
		case transcript.Text:
		default:
			return false
		}
	}
	return pending == 0
}

// drop leaves out the exchanges after the result at first and before end, if their marker is the shorter.
func (w *stepDropper) drop(first, end int) error {
	items := w.s.Items()
	key := items[first].Key()
	shown := fmt.Sprintf("[jevctx: this result and the steps after it are hidden; %s, or any id below]", marker.Advice(hostOf(w.s), key.ID))
	saved := w.tokensOf(first)
	var drops []branch.Decision
	for i := first + 1; i < end; i++ {
		item := &items[i]
		decision := branch.Decision{Key: item.Key(), Action: branch.Drop, Cause: w.cause, Needs: []branch.Key{key}, Verdict: w.recorded[judge.SubjectOf(item)].Verdict.ID}
		switch {
		case item.Kind == transcript.Result:
			made := w.s.CallOf(i)
			arguments, err := w.s.Texts(made)
			if err != nil {
				return err
			}
			subject := []rune(call.Display(item.Tool, arguments[0], w.s.Source.Folder))
			if len(subject) > subjectLength {
				subject = append(subject[:subjectLength], '…')
			}
			outcome := map[bool]string{false: "ran", true: "failed"}[item.Failed]
			shown += fmt.Sprintf("\n[jevctx: %s %s %s %s]", item.ID.Short(), outcome, item.Tool, string(subject))
			decision.Reason, saved = "the call and its result are hidden, and named in "+key.ID.Short(), saved+items[made].Tokens
		case isSaid(item) && w.config.Scope == settings.ScopeAll && w.narrationGoes(i):
			shown += fmt.Sprintf("\n[jevctx: %s said]", item.ID.Short())
			decision.Reason = "hidden with its calls, and named in " + key.ID.Short()
		default:
			continue
		}
		drops, saved = append(drops, decision), saved+w.tokensOf(i)
	}
	if branch.EstimateTokens(shown) >= saved {
		return nil
	}
	for _, decision := range append(drops, branch.Decision{
		Key: key, Action: branch.Shorten, Cause: w.cause, Reason: "hidden, and names the hidden steps after it",
		Shown: shown, Tokens: branch.EstimateTokens(shown), Verdict: w.recorded[judge.SubjectOf(&items[first])].Verdict.ID,
	}) {
		w.decisions[decision.Key] = decision
	}
	return nil
}

const subjectLength = 48

// narrationGoes spares what the user restored, and what is long enough to be judged unless the judge found it irrelevant.
func (w *stepDropper) narrationGoes(index int) bool {
	item := &w.s.Items()[index]
	return w.decisions[item.Key()].Cause != branch.ByUser && (item.Tokens < judge.ShortText || w.irrelevant(item))
}

func (w *stepDropper) tokensOf(index int) int {
	item := &w.s.Items()[index]
	return item.TokensUnder(w.decisions[item.Key()])
}

// hideSaid puts a marker in place of irrelevant assistant text that leads to no call. Text that does lead to one stays with it.
func (w *stepDropper) hideSaid(eligible []int) error {
	items := w.s.Items()
	for _, index := range eligible {
		item := &items[index]
		if _, decided := w.decisions[item.Key()]; decided || !isSaid(item) || !w.irrelevant(item) || leadsToCall(items[index:]) {
			continue
		}
		text, err := w.s.Texts(index)
		if err != nil {
			return err
		}
		selection := w.recorded[judge.SubjectOf(item)]
		decision := Shortened(w.s, item, text[0], nil, w.cause, selection.Reason)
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

// mendMarkers returns the changes, and more if they take away a marker that names dropped items.
// Those get their calls back, with markers of their own.
func mendMarkers(s *branch.Session, changes []branch.Decision) ([]branch.Decision, error) {
	after := render.DecidedView(s).With(changes)
	for index, item := range s.Items() {
		dropped := after.Decision(&item)
		named := func(marker branch.Key) bool {
			return strings.Contains(after.Decisions[marker].Shown, item.ID.Short())
		}
		if dropped.Action != branch.Drop || item.Kind == transcript.Thinking || slices.ContainsFunc(dropped.Needs, named) {
			continue
		}
		mended := branch.Decision{Key: item.Key(), Action: branch.Clear, Cause: dropped.Cause, Reason: "the marker that named it is gone"}
		if item.Kind == transcript.Result && item.Tokens >= SmallestCandidate {
			text, err := s.Texts(index)
			if err != nil {
				return nil, err
			}
			mended = Shortened(s, &item, text[0], nil, dropped.Cause, mended.Reason)
		}
		changes = append(changes, mended)
	}
	return changes, nil
}
