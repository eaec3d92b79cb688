package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

type sessionPage struct {
	Name, About, Context string
	Savings              gain.Savings
	// Changes says what differs from the earlier revision. It is empty without one.
	Changes string
	// Compacted and Aside count the messages that are not in the agent's context.
	Compacted, Aside int
	Chart            chart
	Tools            []string
	Sections         []section
}

// WriteSession writes the page of a revision of the named branch. The name is empty for a bare commit.
// If earlier is not nil, the page also marks what differs from that view.
func WriteSession(w io.Writer, name string, s *branch.Session, config settings.Settings, earlier *render.View) error {
	hidden, view, err := plan.Hidden(s, config)
	if earlier != nil && err == nil {
		// A comparison leaves out what is only possible, as the text diff does.
		view = render.NewView(s, config)
		hidden, err = render.Diff(render.RawView(s), view)
	}
	if err != nil {
		return err
	}
	page := sessionPage{
		Name:    cmp.Or(name, s.Head.Short()),
		About:   strings.Join(strings.Fields(fmt.Sprintf("Commit %s, %s %s", s.Head.Short(), s.Source.Format, s.Context().Model)), " "),
		Context: describeContext(view, hidden, cost.NewMeter(s, config).ViewSent()),
	}
	var changed []render.Change
	if earlier != nil {
		if changed, err = render.Diff(earlier, view); err != nil {
			return err
		}
		page.Changes = describeChanges(earlier, changed)
	}
	if page.Savings, err = gain.Of(s, config); err != nil {
		return err
	}
	requests, err := gain.Ledger(s, config)
	if err != nil {
		return err
	}
	messages, err := conversation(view, hidden, changed)
	if err != nil {
		return err
	}
	store, err := filepath.Abs(s.Repo().Store.Dir())
	if err != nil {
		return err
	}
	tools := map[string]bool{}
	for _, m := range messages {
		if m.Tool != "" {
			tools[m.Tool] = true
		}
		switch {
		case m.Gone == compacted:
			page.Compacted++
		case m.Gone == sideThread:
			page.Aside++
		case !m.restorable.IsZero() && name != "":
			// The command may be run from any folder, and while other sessions are newer.
			m.Restore = fmt.Sprintf("jevctx restore %s --branch %s --store %s", m.restorable.Short(), display.ShellWord(name), display.ShellWord(store))
		}
	}
	requests = slices.DeleteFunc(requests, func(request cost.Entry) bool { return request.Renewal })
	page.Tools, page.Chart, page.Sections = slices.Sorted(maps.Keys(tools)), sizeChart(requests), sectionsOf(requests, messages)
	return write(w, "session.html", page)
}

func describeContext(view *render.View, hidden []render.Change, sent bool) string {
	before, after, possible := view.Tokens(), view.Tokens(), false
	for _, change := range hidden {
		before += change.TokensBefore - change.TokensAfter
		possible = possible || change.Possible
	}
	size := fmt.Sprintf("%s, with %s hidden in whole or in part", display.SizeChange(before, after), render.CountChanges(hidden))
	switch {
	case len(hidden) == 0:
		return "The context is " + display.SizeChange(after, after) + ", with nothing hidden."
	case possible:
		return "The context would be " + size + ". What is marked possible has not been applied."
	case !sent:
		return "The context would be " + size + ". No agent has sent this version yet."
	}
	return "The context is " + size + "."
}

func describeChanges(earlier *render.View, changed []render.Change) string {
	since := "Since commit " + earlier.Session.Head.Short()
	if len(changed) == 0 {
		return since + ", no decision has changed."
	}
	before, after := 0, 0
	for _, change := range changed {
		before, after = before+change.TokensBefore, after+change.TokensAfter
	}
	return fmt.Sprintf("%s, %s changed: %s.", since, render.CountChanges(changed), display.SizeChange(before, after))
}
