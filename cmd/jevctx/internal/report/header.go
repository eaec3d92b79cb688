package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/settings"
)

// describeSavings returns the first sentence of a session's page, and what its figures rest on.
func (r Revision) describeSavings() (lead, basis string, err error) {
	savings, err := gain.Of(r.Session, r.Settings)
	if err != nil {
		return "", "", err
	}
	lead = fmt.Sprintf("Saved %s.", savings)
	if savings.Net != 0 || savings.Requests == 0 {
		return lead, "", nil
	}
	prices := "at list prices"
	if savings.Unpriced > 0 {
		prices = "at an assumed price"
	}
	if r.Replay != nil && r.ranWithoutJevctx() {
		estimate, err := r.Replay()
		if err != nil {
			return "", "", err
		}
		if len(estimate.Sessions) > 0 {
			basis = "This session ran without pruning. The figure is a replay's estimate, " + prices +
				". A miss is a reply that used hidden text."
			return describeEstimate(estimate), basis, nil
		}
	}
	return lead, fmt.Sprintf("The whole bill is %s %s.", display.Dollars(savings.RawDollars), prices), nil
}

func (r Revision) ranWithoutJevctx() bool {
	source := r.Session.Source
	isImported := source.Host == "" && !source.Requests
	return isImported || r.Settings.Mode != settings.ModeOn
}

func describeContext(view *render.View, hidden []render.Change, sent bool) string {
	measured := view.Measure()
	if len(hidden) == 0 {
		return "The context is " + measured.String() + ", with nothing hidden."
	}
	size := measured.String() + ", with " + render.CountChanges(hidden) + " hidden in whole or in part"
	switch {
	case slices.ContainsFunc(hidden, func(change render.Change) bool { return change.Possible }):
		return "The context would be " + size + ". What is marked possible has not been applied."
	case !sent:
		return "The context would be " + size + ". No agent has sent this version yet."
	}
	return "The context is " + size + "."
}

func describeChanges(earlier, view *render.View, changed []render.Change) string {
	since := "Since commit " + earlier.Session.Head.Short()
	if len(changed) == 0 {
		return since + ", no decision has changed."
	}
	// The messages that came in between are no part of the change.
	before := &render.View{Session: view.Session, Decisions: earlier.Decisions}
	return fmt.Sprintf("%s, %s changed: %s.", since, render.CountChanges(changed), render.MeasureChange(before, view))
}

// notesOn says what the page holds beyond the agent's context, and what it leaves out.
func notesOn(s *branch.Session, messages []*message) []string {
	gone := map[string]int{}
	encrypted := 0
	for _, m := range messages {
		if m.encrypted {
			encrypted++
		} else {
			gone[m.Gone]++
		}
	}
	var notes []string
	add := func(format string, count int, noun string) {
		if count > 0 {
			notes = append(notes, fmt.Sprintf(format, display.Counted(count, noun)))
		}
	}
	add("The page includes %s that the agent has compacted away.", gone[compacted], "message")
	add("Side threads, such as a rewound turn or a subagent's work, hold %s.", gone[sideThread], "message")
	add("It does not list %s of encrypted thinking.", encrypted, "block")
	origin := strings.TrimSpace(string(s.Source.Format) + " " + s.Context().Model)
	return append(notes, fmt.Sprintf("Commit %s, %s.", s.Head.Short(), origin), "Token counts are estimates.")
}
