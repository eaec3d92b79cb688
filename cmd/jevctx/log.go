package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
)

type logCmd struct {
	revisionArg
	Limit int  `short:"n" placeholder:"N" help:"Show no more than N commits."`
	Full  bool `help:"Show every import and every decision."`
	JSON  bool `name:"json" help:"Print JSON."`
}

func (*logCmd) Help() string {
	return `Sizes are estimated tokens of the context, before and after each commit's decisions. The largest decisions are listed below their commit, and imports that decided nothing share a row.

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
	Decisions    []logDecision     `json:"decisions,omitempty"`
}

type logDecision struct {
	ID     objects.ID    `json:"id"`
	Action branch.Action `json:"action"`
	Reason string        `json:"reason,omitempty"`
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
	entries := make([]logEntry, len(log))
	for i, commit := range log {
		judged, err := describeVerdicts(e, commit.Verdicts)
		if err != nil {
			return err
		}
		entries[i] = logEntry{
			ID: commit.ID, Parents: orEmpty(commit.Parents), Op: commit.Op, Time: commit.Time.Format("2006-01-02T15:04:05.000Z"),
			Added: messagesIn(commit.Commit), Changes: len(commit.Changes), Verdicts: commit.Verdicts, Judged: judged, Settings: commit.Settings,
			TokensRaw: commit.Tokens.Raw, TokensBefore: commit.Tokens.Before, TokensAfter: commit.Tokens.After, Reason: commit.Reason,
		}
		for _, change := range commit.Changes {
			entries[i].Decisions = append(entries[i].Decisions, logDecision{change.ID, change.Action, change.Reason})
		}
	}
	if c.JSON {
		return e.printJSON(entries)
	}
	rows, err := c.rows(e, log, entries)
	if err != nil {
		return err
	}
	return e.page(func(w io.Writer) error {
		printTable(w, []column{{paint: e.out.yellow}, {paint: e.out.faint}, {paint: e.out.cyan}, {right: true}, {wraps: true}}, rows)
		return nil
	})
}

// rows gives a row to each commit or run of plain imports, and below it one to each of its largest decisions.
func (c *logCmd) rows(e *env, log []branch.Logged, entries []logEntry) (rows [][]string, err error) {
	isPlain := func(i int) bool {
		return !c.Full && i < len(log) && (log[i].Op == branch.OpImport || log[i].Op == branch.OpRequest) && entries[i].Judged == "" && len(log[i].Changes)+len(log[i].Settings) == 0 && log[i].Suspended == nil
	}
	var results *render.Results
	for i := 0; i < len(log); i++ {
		commit, first, added := log[i], i, entries[i].Added
		for ; isPlain(i) && isPlain(i+1); i++ {
			added += entries[i+1].Added
		}
		size, summary := display.Compact(commit.Tokens.After), summarize(commit.Commit, entries[first].Judged)
		if commit.Tokens.Before != commit.Tokens.After {
			size = display.Compact(commit.Tokens.Before) + " → " + size
		}
		if i > first {
			imports := len(slices.DeleteFunc(slices.Clone(log[first:i+1]), func(c branch.Logged) bool { return c.Op == branch.OpRequest }))
			summary = strings.TrimSuffix(fmt.Sprintf("+%s in %s; %s", display.Counted(added, "message"), display.Counted(imports, "import"), commit.Reason), "; ")
		}
		rows = append(rows, []string{commit.ID.Short(), commit.Time.Local().Format("Jan _2 15:04"), string(commit.Op), size, summary})
		if len(commit.Changes) > 0 && results == nil {
			session, err := e.repo.Resolve(c.Rev, e.folder)
			if err != nil {
				return nil, err
			}
			results = render.ResultsOf(session)
		}
		decisions, err := c.decisionRows(results, commit.Changes)
		if err != nil {
			return nil, err
		}
		rows = append(rows, decisions...)
	}
	return rows, nil
}

func (c *logCmd) decisionRows(results *render.Results, changes []branch.Decision) (rows [][]string, err error) {
	const most = 3
	shown := slices.Clone(changes)
	slices.SortStableFunc(shown, func(a, b branch.Decision) int { return results.Tokens(b.Key) - results.Tokens(a.Key) })
	if !c.Full && len(shown) > most+1 {
		shown = shown[:most]
	}
	for _, change := range shown {
		subject, err := results.Subject(change.Key)
		if err != nil {
			return nil, err
		}
		size := display.Compact(results.Tokens(change.Key))
		if change.Alters() {
			size += " → " + display.Compact(change.Tokens)
		}
		reason, _, _ := strings.Cut(change.Reason, "; ")
		text := strings.TrimSuffix(change.ID.Short()+" "+display.Clip(subject, 40, false)+": "+reason, ": ")
		rows = append(rows, []string{"", "", " " + string(change.Action), size, text})
	}
	if more := len(changes) - len(shown); more > 0 {
		rows = append(rows, []string{"", "", "", "", fmt.Sprintf("and %d more", more)})
	}
	return rows, nil
}

func messagesIn(commit *branch.Commit) int {
	if commit.Op == branch.OpRequest {
		return 0
	}
	return len(commit.Appended())
}

// summarize says in one line what a commit holds, and why.
func summarize(commit *branch.Commit, judged string) string {
	var parts []string
	add := func(count int, text string) {
		if count > 0 {
			parts = append(parts, text)
		}
	}
	add(messagesIn(commit), "+"+display.Counted(messagesIn(commit), "message"))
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
