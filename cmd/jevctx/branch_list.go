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
	for i, b := range listed {
		mark, agent := "  ", cmp.Or(b.Source.Host, string(b.Source.Format))
		if b.Name == current.Name {
			mark = "* "
		}
		if b.Source.Agent != "" {
			agent += " subagent"
		}
		project := b.Source.Folder[strings.LastIndexAny(b.Source.Folder, `/\`)+1:]
		rows[i] = []string{mark + names[i], agent, display.Ago(b.Updated), b.Saving(), project, b.Title}
	}
	return e.page(func(w io.Writer) error {
		printTable(w, []column{{paint: e.out.green}, {}, {}, {paint: e.out.yellow}, {cuts: true, widest: 14, paint: e.out.faint}, {cuts: true}}, rows)
		return nil
	})
}

// shortNames gives for each name that ends in a long id as much of that id as tells it from all others.
func shortNames(names []string) []string {
	const shortest, long = 8, 16
	ids := make([]string, len(names))
	for i, name := range names {
		ids[i] = path.Base(name)
	}
	sorted, short := slices.Sorted(slices.Values(ids)), slices.Clone(names)
	for i, id := range ids {
		at, _ := slices.BinarySearch(sorted, id)
		for length := shortest; id != names[i] && len(id) >= long && length <= len(id); length++ {
			start := strings.ToValidUTF8(id[:length], "")
			if (at == 0 || !strings.HasPrefix(sorted[at-1], start)) && (at+1 == len(sorted) || !strings.HasPrefix(sorted[at+1], start)) {
				short[i] = start
				break
			}
		}
	}
	return short
}
