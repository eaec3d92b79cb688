package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/cmd/jevctx/internal/replay"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// A Revision is what a session's page shows.
type Revision struct {
	Session  *branch.Session
	Settings settings.Settings
	// Branch names the branch that holds the revision. It is empty if none does.
	Branch string
	// Earlier, if set, is a view to compare with.
	Earlier *render.View
	// Replay, if set, estimates what jevctx would have saved. It is called only if jevctx had no part in the session.
	Replay func() (*replay.Report, error)
}

type sessionPage struct {
	Name, Lead, Context string
	// Basis says what the lead's figures rest on.
	Basis string
	// Changes says what differs from the earlier revision, and Warning why that cannot be said.
	Changes, Warning string
	// Notes are the small print.
	Notes    []string
	Chart    chart
	Tools    []string
	Sections []section
}

// WriteSession writes the page of a revision.
func WriteSession(w io.Writer, r Revision) error {
	s := r.Session
	page := sessionPage{Name: cmp.Or(r.Branch, s.Head.Short())}
	if r.Earlier != nil {
		page.Warning = UnrelatedWarning(r.Earlier.Session, s)
	}
	if page.Warning != "" {
		r.Earlier = nil
	}
	view, hidden, changed, err := r.changes()
	if err != nil {
		return fmt.Errorf("find what is hidden: %w", err)
	}
	page.Context = describeContext(view, hidden, cost.NewMeter(s, r.Settings).ViewSent())
	if r.Earlier != nil {
		page.Changes = describeChanges(r.Earlier, view, changed)
	}
	if page.Lead, page.Basis, err = r.describeSavings(); err != nil {
		return fmt.Errorf("work out the savings: %w", err)
	}

	messages, err := conversation(view, hidden, changed)
	if err != nil {
		return err
	}
	page.Notes = notesOn(s, messages)
	messages = slices.DeleteFunc(messages, func(m *message) bool { return m.encrypted })
	page.Tools = toolsIn(messages)
	if err := r.addCommands(messages); err != nil {
		return err
	}

	requests, err := gain.Ledger(s, r.Settings)
	if err != nil {
		return fmt.Errorf("price the requests: %w", err)
	}
	requests = slices.DeleteFunc(requests, func(request cost.Entry) bool { return request.Renewal })
	page.Chart = sizeChart(requests)
	page.Sections = sectionsOf(requests, messages)
	return write(w, "session.html", page)
}

// UnrelatedWarning says so if two revisions are of different sessions, which makes comparing them meaningless.
func UnrelatedWarning(earlier, later *branch.Session) string {
	if plan.SharesTexts(later, earlier) {
		return ""
	}
	return fmt.Sprintf("commits %s and %s belong to different sessions", earlier.Head.Short(), later.Head.Short())
}

// changes returns the view to show, what it hides, and how it differs from the earlier one.
func (r Revision) changes() (view *render.View, hidden, changed []render.Change, err error) {
	if r.Earlier == nil {
		hidden, view, err = plan.Hidden(r.Session, r.Settings)
		return view, hidden, nil, err
	}
	// A comparison leaves out what is only possible, as the text diff does.
	view = render.NewView(r.Session, r.Settings)
	hidden, err = render.Diff(render.RawView(r.Session), view)
	if err != nil {
		return nil, nil, nil, err
	}
	changed, err = render.Diff(r.Earlier, view)
	return view, hidden, changed, err
}

// addCommands gives each shortened result of the context a command that works in any folder, and beside newer sessions.
func (r Revision) addCommands(messages []*message) error {
	store, err := filepath.Abs(r.Session.Repo().Store.Dir())
	if err != nil {
		return fmt.Errorf("find the store: %w", err)
	}
	for _, m := range messages {
		if m.State != shortened || m.Gone != "" {
			continue
		}
		// Only a branch can change.
		command := "jevctx show " + m.ID
		if r.Branch != "" {
			command = "jevctx restore " + m.ID + " --branch " + display.ShellWord(r.Branch)
		}
		m.Command = command + " --store " + display.ShellWord(store)
	}
	return nil
}

func toolsIn(messages []*message) []string {
	tools := map[string]bool{}
	for _, m := range messages {
		if m.Tool != "" {
			tools[m.Tool] = true
		}
	}
	return slices.Sorted(maps.Keys(tools))
}
