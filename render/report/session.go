package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
)

// A Session is what the page of one session shows.
type Session struct {
	View    *render.View
	Changes []render.Change
	// Scores are parallel to Changes.
	Scores  []string
	Ledger  []cost.Entry
	Savings gain.Savings
	// Sent says that a host has sent the view.
	Sent bool
}

type sessionPage struct {
	Name, About              string
	Before, After, Shortened int
	Possible, Sent           bool
	Saved                    string
	Chart                    chart
	Tools                    []string
	Items                    []item
}

// An item is one article of the conversation. A call is shown with its result.
type item struct {
	index                          int
	Anchor, Class, Author, Tool    string
	Subject, Arguments, Text, Note string
	Tokens                         int
	Folded                         bool

	Change          *render.Change
	Runs            []render.Run
	Scores, Restore string
}

// Write writes the page.
func (r Session) Write(w io.Writer) error {
	s := r.View.Session
	page := sessionPage{
		Name:  cmp.Or(s.Name, s.Head.Short()),
		About: strings.Join(strings.Fields(fmt.Sprintf("Commit %s, %s %s", s.Head.Short(), s.Source.Format, s.Context().Model)), " "),
		After: r.View.Tokens(), Shortened: len(r.Changes), Sent: r.Sent, Saved: r.Savings.String(),
	}
	page.Before = page.After
	for _, change := range r.Changes {
		page.Before += change.TokensBefore - change.TokensAfter
		page.Possible = page.Possible || change.Possible
	}
	var err error
	if page.Items, err = r.conversation(); err != nil {
		return err
	}
	tools := map[string]bool{}
	for _, item := range page.Items {
		if item.Tool != "" {
			tools[item.Tool] = true
		}
	}
	page.Tools = slices.Sorted(maps.Keys(tools))
	page.Chart = r.sizeChart(page)
	return write(w, "session.html", page)
}

func (r Session) conversation() ([]item, error) {
	s := r.View.Session
	texts, err := s.AllTexts()
	if err != nil {
		return nil, err
	}
	patches, err := r.View.Patches(r.Changes)
	if err != nil {
		return nil, err
	}
	live := s.Items()
	items := make([]item, len(live))
	for i := range live {
		items[i] = newItem(&live[i], i, texts[i], s.Source.Folder)
		if live[i].Kind != transcript.Result {
			continue
		}
		if made := s.CallOf(i); made >= 0 {
			items[i].Subject, items[i].Arguments = items[made].Subject, texts[made]
			items[made] = item{}
		}
	}
	for _, index := range r.View.DroppedThinking() {
		items[index].Note = "left out, since what preceded it changed"
	}
	for i := range r.Changes {
		change, shown := &r.Changes[i], &items[r.Changes[i].Index]
		shown.Class, shown.Change, shown.Runs, shown.Scores = "shortened", change, patches[i], r.Scores[i]
		shown.Restore = "jevctx restore " + change.ID.Short()
		if s.Name != "" {
			shown.Restore += " --branch " + display.ShellWord(s.Name)
		}
	}
	return slices.DeleteFunc(items, func(shown item) bool { return shown.Anchor == "" }), nil
}

func newItem(live *branch.Item, index int, text, folder string) item {
	shown := item{index: index, Anchor: fmt.Sprint("m", index), Author: render.Author(live), Tool: live.Tool, Text: text, Tokens: live.Tokens, Folded: true}
	switch {
	case live.Kind == transcript.Image:
		shown.Author, shown.Text = "image", ""
	case live.Kind == transcript.Result && live.Failed:
		shown.Note = "failed"
	case live.Kind == transcript.Text && live.Role != transcript.System && !live.Injected:
		shown.Class, shown.Folded = shown.Author, false
	case live.Kind != transcript.Result:
		shown.Subject = call.Display(live.Tool, text, folder)
	}
	return shown
}
