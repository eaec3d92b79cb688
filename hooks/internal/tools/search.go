package tools

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/ask/schema"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/sessions"
)

const searchDescription = "Search the text that jevctx hid in this session. " +
	"Use it when you saw something earlier and cannot find it, and before you say that something never came up."

const searchSchema = `{"type":"object","required":["pattern"],"properties":{
"pattern":{"type":"string","minLength":1,"description":"Text or regex, any case"},
"id":{"type":"string","description":"Search only this text"},
"project":{"type":"boolean","description":"Also this folder's other sessions"}}}`

const (
	maxMatches      = 40
	maxSessions     = 20
	maxPatternBytes = 1000
	excerptBytes    = 240
)

func searchHidden(ctx context.Context, caller Caller, arguments []byte) (string, error) {
	var request struct {
		Pattern, ID string
		Project     bool
	}
	if err := schema.Decode(searchSchema, arguments, &request); err != nil {
		return "", err
	}
	if len(request.Pattern) > maxPatternBytes {
		return "", fmt.Errorf("pattern: longer than the limit of %d bytes", maxPatternBytes)
	}
	f := findings{pattern: compile(request.Pattern), seen: map[place]bool{}}
	if request.ID != "" {
		id, err := caller.findID(request.ID)
		if err == nil {
			err = render.GrepText(caller.Repo, id, f.pattern, f.add)
		}
		return f.report("that text"), err
	}

	own, others, err := caller.sessions()
	if err != nil {
		return "", err
	}
	scope := "this session's hidden text"
	if !request.Project {
		others = nil
	} else {
		scope += fmt.Sprintf(" or %d other sessions", len(others))
	}
	for i, tip := range slices.Concat(own, others) {
		if f.full || ctx.Err() != nil {
			break
		}
		// Only the caller's own branch is in its view at all.
		if err := f.search(caller.manager(), tip, i == 0 && len(own) > 0); err != nil {
			return "", err
		}
	}
	outputs, err := branch.OutputsIn(caller.Repo.Snapshot(), caller.Folder, nil)
	for _, output := range outputs {
		if f.full || err != nil || ctx.Err() != nil {
			break
		}
		// A hook's output belongs to its session. One from prune or run is the caller's if its session is not imported that far.
		isCallers := output.Host == "" || caller.Session == ""
		if len(own) > 0 {
			isCallers = output.Host == "" && output.Time.After(own[0].Active)
		}
		if request.Project || isCallers {
			err = render.GrepText(caller.Repo, output.ID, f.pattern, f.add)
		}
	}
	return f.report(scope), cmp.Or(err, ctx.Err())
}

// compile matches the pattern as it stands too, since a model seldom escapes what it copies from a log.
func compile(pattern string) *regexp.Regexp {
	literal := regexp.QuoteMeta(pattern)
	if _, err := regexp.Compile(pattern); err == nil && literal != pattern {
		if either, err := regexp.Compile("(?i)" + literal + "|" + pattern); err == nil {
			return either
		}
	}
	return regexp.MustCompile("(?i)" + literal)
}

// sessions returns the caller's branch followed by the rest of its family, and the latest other branches of its folder.
// A caller that does not name its session is taken to be the folder's latest.
func (c Caller) sessions() (own, others []branch.Tip, err error) {
	tips, err := c.manager().Branches("")
	if err != nil {
		return nil, nil, err
	}
	inFolder := func(tip branch.Tip) bool {
		return c.Folder != "" && (tip.Source.Folder == c.Folder || tip.Source.ImportedIn == c.Folder)
	}
	name, session := c.branchName(), c.Session
	if i := slices.IndexFunc(tips, func(tip branch.Tip) bool { return inFolder(tip) && tip.Source.Agent == "" }); session == "" && i >= 0 {
		name = tips[i].Name
		session = tips[i].Source.Session
	}
	for _, tip := range tips {
		switch {
		case tip.Name == name && (c.Session != "" || inFolder(tip)):
			own = slices.Insert(own, 0, tip)
		case session != "" && tip.Source.Session == session:
			own = append(own, tip)
		case inFolder(tip) && len(others) < maxSessions:
			others = append(others, tip)
		}
	}
	return own, others, nil
}

type place struct {
	id   objects.ID
	line int
}

// findings are the lines that one search has found.
type findings struct {
	pattern *regexp.Regexp
	lines   []string
	seen    map[place]bool
	inView  int
	full    bool
}

func (f *findings) search(manager *sessions.Manager, tip branch.Tip, hiddenOnly bool) error {
	current, err := manager.Current(tip.Name)
	if err != nil {
		return err
	}
	defer current.Session.Repo().Close()
	return current.View().Grep(f.pattern, func(match render.Match) bool {
		switch {
		case match.Hidden || !hiddenOnly:
			return f.add(match)
		case match.From != "call": // The search would otherwise find itself.
			f.inView++
		}
		return true
	})
}

func (f *findings) add(match render.Match) bool {
	at := place{match.ID, match.Line}
	if f.seen[at] {
		return true
	}
	f.full = len(f.lines) == maxMatches
	if f.full {
		return false
	}
	f.seen[at] = true
	f.lines = append(f.lines, fmt.Sprintf("%s:%d: %s", match.ID.Short(), match.Line, f.excerpt(match.Text)))
	return true
}

func (f *findings) excerpt(line string) string {
	if len(line) <= excerptBytes {
		return line
	}
	start := max(0, f.pattern.FindStringIndex(line)[0]-excerptBytes/3)
	end := min(len(line), start+excerptBytes)
	text := strings.ToValidUTF8(line[start:end], "")
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}

func (f *findings) report(scope string) string {
	note := "each match is id:line; recall gets the lines around it"
	switch {
	case f.full:
		note = fmt.Sprintf("the first %d matches, each as id:line; narrow the pattern for others", maxMatches)
	case len(f.lines) == 0 && f.inView > 0:
		note = fmt.Sprintf("no match in %s; matching lines in view: %d", scope, f.inView)
	case len(f.lines) == 0:
		note = "no match in " + scope
	}
	return strings.Join(append(f.lines, "[jevctx: "+note+"]"), "\n")
}
