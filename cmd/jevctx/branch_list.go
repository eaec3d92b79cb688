package main

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/gain"
)

func (c *branchCmd) list(e *env) error {
	layers, err := e.layers(nil)
	if err != nil {
		return err
	}
	listed, err := gain.List(e.repo, layers)
	if err != nil {
		return err
	}
	if c.JSON {
		return e.printJSON(listed)
	}
	if len(listed) == 0 {
		e.say("There is no branch yet. 'jevctx import' makes one.")
	}
	names := make([]string, len(listed))
	for i := range listed {
		names[i] = listed[i].Name
	}
	// Whole ids would leave a terminal no room for the titles.
	if _, terminal := columns(); terminal {
		names = shortNames(names)
	}
	// A folder without a session has no branch to mark.
	current, _ := e.repo.Latest(e.folder)
	rows := make([][]string, len(listed))
	for i := range listed {
		mark := "  "
		if listed[i].Name == current.Name {
			mark = "* "
		}
		rows[i] = branchRow(mark+names[i], &listed[i])
	}
	layout := []column{
		{paint: e.out.green}, {}, {}, {paint: e.out.yellow}, {cuts: true, widest: 14, paint: e.out.faint}, {cuts: true},
	}
	return e.page(func(w io.Writer) error {
		printTable(w, layout, rows)
		return nil
	})
}

func branchRow(name string, b *gain.Listed) []string {
	agent := gain.AgentOf(&b.Source)
	if b.Source.Agent != "" {
		agent += " subagent"
	}
	// The session may have been recorded on another system, so either slash separates.
	project := b.Source.Folder[strings.LastIndexAny(b.Source.Folder, `/\`)+1:]
	return []string{name, agent, display.Ago(b.Updated), b.Saving(), project, b.Title}
}

// shortNames gives for each name that ends in a long id as much of that id as tells it from all others.
func shortNames(names []string) []string {
	const longID = 16
	ids := make([]string, len(names))
	for i, name := range names {
		ids[i] = path.Base(name)
	}
	sorted := slices.Sorted(slices.Values(ids))
	short := slices.Clone(names)
	for i, id := range ids {
		if id != names[i] && len(id) >= longID {
			short[i] = cmp.Or(uniqueStart(id, sorted), names[i])
		}
	}
	return short
}

// uniqueStart returns the shortest start of an id that no other among the sorted ones has, or "" if there is none.
func uniqueStart(id string, sorted []string) string {
	const shortest = 8
	at, _ := slices.BinarySearch(sorted, id)
	for length := shortest; length <= len(id); length++ {
		start := strings.ToValidUTF8(id[:length], "")
		sharedWithPrevious := at > 0 && strings.HasPrefix(sorted[at-1], start)
		sharedWithNext := at+1 < len(sorted) && strings.HasPrefix(sorted[at+1], start)
		if !sharedWithPrevious && !sharedWithNext {
			return start
		}
	}
	return ""
}
