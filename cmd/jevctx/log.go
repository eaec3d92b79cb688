package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/display"
)

type logCmd struct {
	Rev   string `arg:"" optional:"" help:"Revision to start from."`
	Limit int    `short:"n" placeholder:"N" help:"Show no more than N commits."`
	JSON  bool   `name:"json" help:"Print JSON."`
}

func (*logCmd) Help() string {
	return `Sizes are estimated tokens of the context, before and after each commit's decisions.

Examples:

  jevctx log
  jevctx log fix-parser -n 5 --json`
}

type logEntry struct {
	ID           objects.ID        `json:"id"`
	Parents      []objects.ID      `json:"parents"`
	Op           branch.Op         `json:"op"`
	Time         string            `json:"time"`
	Added        int               `json:"messages_added"`
	Changes      int               `json:"decisions_changed"`
	Verdicts     []objects.ID      `json:"verdicts,omitempty"`
	Judged       string            `json:"judged,omitempty"`
	Settings     map[string]string `json:"settings,omitempty"`
	TokensRaw    int               `json:"tokens_raw"`
	TokensBefore int               `json:"tokens_before"`
	TokensAfter  int               `json:"tokens_after"`
	Reason       string            `json:"reason"`
}

func (c *logCmd) Run(e *env) error {
	head, _, err := e.repo.Locate(c.Rev, e.folder)
	if err != nil {
		return err
	}
	log, err := e.repo.Log(head, objects.ID{}, c.Limit)
	if err != nil {
		return err
	}
	entries, rows := make([]logEntry, len(log)), make([][]string, len(log))
	for i, commit := range log {
		judged, err := describeVerdicts(e, commit.Verdicts)
		if err != nil {
			return err
		}
		entries[i] = logEntry{
			ID: commit.ID, Parents: orEmpty(commit.Parents), Op: commit.Op, Time: commit.Time.Format("2006-01-02T15:04:05.000Z"),
			Added: len(commit.Appended()), Changes: len(commit.Changes), Verdicts: commit.Verdicts, Judged: judged, Settings: commit.Settings,
			TokensRaw: commit.Tokens.Raw, TokensBefore: commit.Tokens.Before, TokensAfter: commit.Tokens.After, Reason: commit.Reason,
		}
		size := display.Compact(commit.Tokens.After)
		if commit.Tokens.Before != commit.Tokens.After {
			size = display.Compact(commit.Tokens.Before) + " → " + size
		}
		rows[i] = []string{commit.ID.Short(), commit.Time.Local().Format("Jan _2 15:04"), string(commit.Op), size, summarize(commit.Commit, judged)}
	}
	if c.JSON {
		return e.printJSON(entries)
	}
	return e.page(func(w io.Writer) error {
		printTable(w, []column{{paint: e.out.yellow}, {paint: e.out.faint}, {paint: e.out.cyan}, {right: true}, {wraps: true}}, rows)
		return nil
	})
}

// summarize says in one line what a commit holds, and why.
func summarize(commit *branch.Commit, judged string) string {
	var parts []string
	add := func(count int, text string) {
		if count > 0 {
			parts = append(parts, text)
		}
	}
	add(len(commit.Appended()), "+"+display.Counted(len(commit.Appended()), "message"))
	add(len(commit.Outputs), display.Counted(len(commit.Outputs), "output")+" linked")
	hidden := 0
	for _, change := range commit.Changes {
		if change.Hides() {
			hidden++
		}
	}
	add(hidden, fmt.Sprint(hidden, " shortened"))
	add(len(commit.Changes)-hidden, fmt.Sprint(len(commit.Changes)-hidden, " kept whole"))
	for _, name := range slices.Sorted(maps.Keys(commit.Settings)) {
		if value := commit.Settings[name]; value == "" {
			add(1, name+" unset")
		} else {
			add(1, name+"="+value)
		}
	}
	if commit.Suspended != nil {
		add(1, map[bool]string{true: "decisions suspended", false: "decisions applied again"}[*commit.Suspended])
	}
	clauses := []string{strings.Join(parts, ", "), commit.Reason, judged}
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), "; ")
}
