package status

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/settings"
)

// Total sums up the changes that led to a view, from the context as it would be without jevctx.
func Total(changes []render.Change, view *render.View, config settings.Settings) string {
	return TotalSince(nil, changes, view, config)
}

// TotalSince is [Total] from an earlier view, unless that is nil.
func TotalSince(earlier *render.View, changes []render.Change, view *render.View, config settings.Settings) string {
	before := render.RawView(view.Session)
	if earlier != nil {
		// The messages that came in between are no part of the change.
		before = &render.View{Session: view.Session, Decisions: earlier.Decisions}
	}
	size := render.MeasureChange(before, view).String()
	possible := slices.ContainsFunc(changes, func(change render.Change) bool { return change.Possible })
	if possible || !cost.NewMeter(view.Session, config).ViewSent() {
		size = "would be " + size
	}
	total := render.CountChanges(changes) + ", " + size
	if possible {
		total += "; what is marked possible has not been applied, and saves nothing yet"
	}
	return total
}

// Reason says why a change was made, or would be.
func Reason(change render.Change) string {
	if change.Possible {
		return "possible: " + change.Reason
	}
	return change.Reason
}

// FoldThinking puts the thinking blocks in one row, after the results. It has the id of the last.
func FoldThinking(changes []render.Change) []render.Change {
	rows := make([]render.Change, 0, len(changes))
	var sum render.Change
	blocks := 0
	for _, change := range changes {
		if !change.Thinking {
			rows = append(rows, change)
			continue
		}
		change.TokensBefore += sum.TokensBefore
		change.TokensAfter += sum.TokensAfter
		sum = change
		blocks++
	}
	if blocks > 1 {
		sum.Subject = "(" + display.Counted(blocks, "block") + ")"
	}
	if blocks > 0 {
		rows = append(rows, sum)
	}
	return rows
}

// ChangeRows gives each change its id, subject, sizes and reason.
func ChangeRows(changes []render.Change) [][]string {
	changes = FoldThinking(changes)
	rows := make([][]string, len(changes))
	for i, change := range changes {
		// What follows the first clause is detail, which the full diff gives.
		reason, _, _ := strings.Cut(Reason(change), "; ")
		rows[i] = []string{
			change.ID.Short(), strings.TrimSpace(change.Tool + " " + change.Subject),
			display.Compact(change.TokensBefore) + " →", display.Compact(change.TokensAfter), reason,
		}
	}
	return rows
}

// OfChoice says what a restore or a hide has changed.
func OfChoice(op branch.Op, before, after *render.View) string {
	changes := render.Compare(before, after)
	s := after.Session
	text := fmt.Sprintf("[%s %s] ", s.Name, s.Head.Short())
	if len(changes) == 0 {
		return text + "the context is as it was"
	}
	// Thinking that the choice has cost is told apart from what was chosen.
	changed := len(changes)
	dropsThinking := func(change render.Change) bool { return change.Thinking && change.After.Hides() }
	changes = slices.DeleteFunc(changes, dropsThinking)
	size := render.MeasureChange(before, after)
	text += fmt.Sprintf("%s: %s, %s", op, render.CountChanges(changes), size)
	if dropped := len(after.DroppedThinking()); len(changes) < changed && cost.Binds(s) {
		text += "\nThe model binds thinking to what precedes it, so the context now leaves out " +
			display.Counted(dropped, "thinking block") + "."
	}
	if s.Source.NoSweeps {
		text += "\nThis agent cannot change history that it has sent. Ask it to recall the text, or use 'jevctx show'."
	} else if s.Source.Host == hosts.Claude.Name {
		text += "\n" + WhenApplied(s)
	}
	return text
}

// WhenApplied says when a change of the view reaches a session of Claude Code.
func WhenApplied(s *branch.Session) string {
	if s.Source.Requests {
		return "That takes effect with your next prompt."
	}
	return "That takes effect with your next prompt if sweeps is on or cold, and otherwise after /jev sweep."
}
