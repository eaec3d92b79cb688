package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/task"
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
	return `A commit's sizes are the tokens of the whole request, before and after its decisions. The largest decisions are listed below it, and imports that decided nothing share a row.

Examples:

  jevctx log
  jevctx log fix-parser -n 5 --json`
}

type logEntry struct {
	ID            objects.ID        `json:"id"`
	Parents       []objects.ID      `json:"parents"`
	Op            branch.Op         `json:"op"`
	Time          string            `json:"time"`
	Added         int               `json:"messages_added"`
	Changes       int               `json:"decisions_changed"`
	Verdicts      []objects.ID      `json:"verdicts,omitempty"`
	Judged        string            `json:"judged,omitempty"`
	Settings      map[string]string `json:"settings,omitempty"`
	TokensRaw     int               `json:"tokens_raw"`
	TokensBefore  int               `json:"tokens_before"`
	TokensAfter   int               `json:"tokens_after"`
	RequestBefore int               `json:"request_tokens_before,omitempty"`
	RequestAfter  int               `json:"request_tokens_after,omitempty"`
	Reason        string            `json:"reason"`
	Decisions     []logDecision     `json:"decisions,omitempty"`
}

type logDecision struct {
	ID     objects.ID    `json:"id"`
	Action branch.Action `json:"action"`
	Reason string        `json:"reason,omitempty"`
}

// A loggedCommit is a commit, and what its verdicts say about the judge's work.
type loggedCommit struct {
	branch.Logged
	judged string
}

func (c *logCmd) Run(e *env) error {
	head, _, err := e.repo.Locate(c.Rev, e.folder)
	if err != nil {
		return err
	}
	if c.JSON {
		return c.printJSON(e, head)
	}
	// Loading the session takes as long as reading the commits, so the two overlap.
	var results *render.Results
	var loadErr error
	var background task.Group
	background.Go(func() { results, loadErr = c.loadResults(e) })
	commits, err := c.read(e, head)
	background.Wait()
	if err != nil {
		return err
	}
	// Only decisions need the session, so the log of one that does not load may still be shown.
	decides := func(commit loggedCommit) bool { return len(commit.Changes) > 0 }
	if loadErr != nil && slices.ContainsFunc(commits, decides) {
		return loadErr
	}
	rows, err := c.rows(commits, results)
	if err != nil {
		return err
	}
	columns := []column{{paint: e.out.yellow}, {paint: e.out.faint}, {paint: e.out.cyan}, {right: true}, {wraps: true}}
	return e.page(func(w io.Writer) error {
		printTable(w, columns, rows)
		return nil
	})
}

func (c *logCmd) loadResults(e *env) (*render.Results, error) {
	session, err := e.repo.Resolve(c.Rev, e.folder)
	if err != nil {
		return nil, err
	}
	return render.ResultsOf(session), nil
}

func (c *logCmd) printJSON(e *env, head objects.ID) error {
	commits, err := c.read(e, head)
	if err != nil {
		return err
	}
	entries := make([]logEntry, len(commits))
	for i, commit := range commits {
		entries[i] = commit.entry()
	}
	return e.printJSON(entries)
}

func (c *logCmd) read(e *env, head objects.ID) ([]loggedCommit, error) {
	log, err := e.repo.Log(head, objects.ID{}, c.Limit)
	if err != nil {
		return nil, err
	}
	commits := make([]loggedCommit, len(log))
	for i, commit := range log {
		judged, err := describeVerdicts(e, commit.Commit)
		if err != nil {
			return nil, err
		}
		commits[i] = loggedCommit{commit, judged}
	}
	return commits, nil
}

func (c loggedCommit) entry() logEntry {
	entry := logEntry{
		ID:            c.ID,
		Parents:       orEmpty(c.Parents),
		Op:            c.Op,
		Time:          c.Time.Format("2006-01-02T15:04:05.000Z"),
		Added:         c.messagesAdded(),
		Changes:       len(c.Changes),
		Verdicts:      c.Verdicts,
		Judged:        c.judged,
		Settings:      c.Settings,
		TokensRaw:     c.Tokens.Raw,
		TokensBefore:  c.Tokens.Before,
		TokensAfter:   c.Tokens.After,
		RequestBefore: c.Tokens.RequestBefore,
		RequestAfter:  c.Tokens.RequestAfter,
		Reason:        c.Reason,
	}
	for _, change := range c.Changes {
		entry.Decisions = append(entry.Decisions, logDecision{change.ID, change.Action, change.Reason})
	}
	return entry
}

func (c loggedCommit) messagesAdded() int {
	if c.Op == branch.OpRequest {
		return 0
	}
	return len(c.Appended())
}

// onlyImports reports whether the commit took in messages, or noted a request, and did nothing else.
func (c loggedCommit) onlyImports() bool {
	decides := len(c.Changes) > 0 || c.judged != ""
	configures := len(c.Settings) > 0 || c.Suspended != nil
	imports := c.Op == branch.OpImport || c.Op == branch.OpRequest
	return imports && !decides && !configures
}

// rows gives a row to each commit or run of imports, and below it one to each of its largest decisions.
func (c *logCmd) rows(commits []loggedCommit, results *render.Results) ([][]string, error) {
	var rows [][]string
	for len(commits) > 0 {
		commit := commits[0]
		commits = commits[1:]
		for !c.Full && commit.onlyImports() && startsWithImport(commits) {
			// The row is that of the newest import, whose reason says why the planner is waiting.
			if commit.Op == branch.OpRequest {
				commit.Op = commits[0].Op
				commit.Reason = commits[0].Reason
			}
			commits = commits[1:]
		}
		when := commit.Time.Local().Format("Jan _2 15:04")
		rows = append(rows, []string{commit.ID.Short(), when, string(commit.Op), commit.size(), commit.summary(c.Full)})
		decisions, err := c.decisionRows(results, commit.Changes)
		if err != nil {
			return nil, err
		}
		rows = append(rows, decisions...)
	}
	return rows, nil
}

func startsWithImport(commits []loggedCommit) bool {
	return len(commits) > 0 && commits[0].onlyImports()
}

// size says how the commit changed the size of the request, if it did.
func (c loggedCommit) size() string {
	// Older releases recorded only an estimate for the history.
	before := cmp.Or(c.Tokens.RequestBefore, c.Tokens.Before)
	after := cmp.Or(c.Tokens.RequestAfter, c.Tokens.After)
	if before == after {
		return ""
	}
	return display.Compact(before) + " → " + display.Compact(after)
}

// summary says in one line what a commit holds, and why. What it imported is told only in full.
func (c loggedCommit) summary(full bool) string {
	var parts []string
	if added := c.messagesAdded(); full && added > 0 {
		parts = append(parts, "+"+display.Counted(added, "message"))
	}
	if full && len(c.Outputs) > 0 {
		parts = append(parts, display.Counted(len(c.Outputs), "output")+" linked")
	}
	parts = append(parts, c.describeDecisions()...)
	parts = append(parts, c.describeSettings()...)
	clauses := []string{strings.Join(parts, ", "), c.Reason, c.judged}
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), "; ")
}

func (c loggedCommit) describeDecisions() (parts []string) {
	hidden := 0
	for _, change := range c.Changes {
		if change.Hides() {
			hidden++
		}
	}
	if hidden > 0 {
		parts = append(parts, fmt.Sprint(hidden, " shortened"))
	}
	if kept := len(c.Changes) - hidden; kept > 0 {
		parts = append(parts, fmt.Sprint(kept, " kept whole"))
	}
	return parts
}

func (c loggedCommit) describeSettings() (parts []string) {
	for _, name := range slices.Sorted(maps.Keys(c.Settings)) {
		if value := c.Settings[name]; value == "" {
			parts = append(parts, name+" unset")
		} else {
			parts = append(parts, name+"="+value)
		}
	}
	switch {
	case c.Suspended == nil:
	case *c.Suspended:
		parts = append(parts, "decisions suspended")
	default:
		parts = append(parts, "decisions applied again")
	}
	return parts
}

// A sizedDecision is a decision with the size of the text that it is about.
type sizedDecision struct {
	*branch.Decision
	wholeTokens int
}

func (c *logCmd) decisionRows(results *render.Results, changes []branch.Decision) (rows [][]string, err error) {
	const most = 3
	shown := make([]sizedDecision, len(changes))
	for i := range changes {
		shown[i] = sizedDecision{&changes[i], results.Tokens(changes[i].Key)}
	}
	slices.SortStableFunc(shown, func(a, b sizedDecision) int { return b.wholeTokens - a.wholeTokens })
	if !c.Full && len(shown) > most+1 {
		shown = shown[:most]
	}
	for _, change := range shown {
		subject, err := results.Subject(change.Key)
		if err != nil {
			return nil, err
		}
		size := display.Compact(change.wholeTokens)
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
