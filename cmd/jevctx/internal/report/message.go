package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/hooks/status"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
)

// The states of a message. They are class names on the page.
const (
	shortened = "shortened"
	restored  = "restored"
	dropped   = "dropped" // thinking that is left out
)

// A message is one article of the page. A call is shown with its result.
type message struct {
	Author, Tool, Subject, Arguments, Text, Size string
	// ID is that of a result's text, as markers and commands spell it.
	ID string
	// Prose says that the user or the model wrote it for the other to read.
	Prose, Failed bool
	// Gone says why the agent no longer sends it, or is empty.
	Gone string

	// State is empty for a message that no decision concerns.
	State string
	// Changed says that it differs from the earlier revision.
	Changed        bool
	Reason, Scores string
	// Command brings back what is hidden.
	Command string
	Runs    []render.Run

	position position
	content  content
	// record decides the message's request. For a result it is that of the call.
	record  int
	inReply bool
	// encrypted marks thinking that has no text to show.
	encrypted bool
}

// messagesOf returns a view's context, given what it hides and how it differs from an earlier view.
func messagesOf(view *render.View, hidden, changed []render.Change) ([]*message, error) {
	s := view.Session
	texts, err := s.AllTexts()
	if err != nil {
		return nil, fmt.Errorf("read the messages: %w", err)
	}
	messages := pairCalls(s, s.Items(), texts, s.CallOf)
	for i, m := range messages {
		if m == nil {
			continue
		}
		if err := m.markIfRestored(view, &s.Items()[i]); err != nil {
			return nil, err
		}
	}
	changes := slices.Concat(hidden, changed)
	patches, err := view.Patches(changes)
	if err != nil {
		return nil, fmt.Errorf("find the hidden lines: %w", err)
	}
	for i, change := range changes {
		m := messages[change.Index]
		m.Changed = i >= len(hidden)
		m.apply(change, patches[i])
		if m.Scores, err = view.DescribeVerdict(change.Verdict); err != nil {
			return nil, fmt.Errorf("read the verdict on %s: %w", change.ID.Short(), err)
		}
	}
	return slices.DeleteFunc(messages, func(m *message) bool { return m == nil }), nil
}

// markIfRestored marks a text that the user has brought back. That may be a stored output, which the transcript lacks.
func (m *message) markIfRestored(view *render.View, item *branch.Item) error {
	decision := view.Decision(item)
	if decision.Cause != branch.ByUser || decision.Action != branch.Pin && decision.Action != branch.Expand {
		return nil
	}
	m.State = restored
	m.Reason = "restored by you, so no sweep hides it again"
	output, replaced := view.Session.Replaced(item)
	if !replaced || decision.Action != branch.Expand {
		return nil
	}
	text, err := view.Session.Repo().ReadText(output.ID)
	if err != nil {
		return fmt.Errorf("read the output %s: %w", output.ID.Short(), err)
	}
	m.Text = text
	m.ID = output.ID.Short()
	m.Size = tokens(output.Tokens)
	return nil
}

// apply notes a change from the raw text or, if the message is marked as changed, from the earlier revision.
func (m *message) apply(change render.Change, runs []render.Run) {
	switch {
	case m.Changed:
		m.State = cmp.Or(m.State, restored)
	case change.Thinking:
		m.State = dropped
	default:
		m.State = shortened
	}
	m.Reason = status.Reason(change)
	if !change.Thinking {
		m.ID = change.ID.Short()
		m.Size = display.SizeChange(change.TokensBefore, change.TokensAfter)
		m.Runs = runs
	}
}

func tokens(count int) string { return display.Compact(count) + " tokens" }

// pairCalls returns a message for each item, but nil for a call that is shown with its result.
// It asks callOf about each item in order, for the index of its call or -1.
func pairCalls(s *branch.Session, items []branch.Item, texts []string, callOf func(int) int) []*message {
	messages := make([]*message, len(items))
	for i := range items {
		item := &items[i]
		m := newMessage(item, texts[i])
		messages[i] = m
		switch made := callOf(i); {
		case made >= 0 && item.Kind == transcript.Result:
			m.Subject = call.Display(items[made].Tool, texts[made], s.Source.Folder)
			m.Arguments = readable(texts[made])
			m.record = items[made].Record
			messages[made] = nil
		case item.Kind == transcript.Image:
			m.Author = "image"
			m.Text = ""
		case item.Kind == transcript.Text && item.Role != transcript.System && !item.Injected:
			m.Prose = true
		case item.Kind == transcript.Call:
			m.Subject = call.Display(item.Tool, m.Text, s.Source.Folder)
			m.Text = readable(m.Text)
		default:
			m.Subject = call.Display("", m.Text, "")
		}
	}
	return messages
}

func newMessage(item *branch.Item, text string) *message {
	author := render.Author(item)
	m := &message{
		Author:    author,
		Tool:      item.Tool,
		Text:      text,
		Size:      tokens(item.Tokens),
		Failed:    item.Failed,
		position:  positionOf(item),
		content:   content{author, item.CallID, text},
		record:    item.Record,
		inReply:   item.Role == transcript.Assistant || item.Role == transcript.Tool,
		encrypted: item.Kind == transcript.Thinking && isWordless(text),
	}
	if item.Kind == transcript.Result && !item.ID.IsZero() {
		m.ID = item.ID.Short()
	}
	return m
}

// isWordless is true of an empty text, and of an empty list of summaries.
func isWordless(text string) bool { return !strings.ContainsFunc(text, unicode.IsLetter) }

// readable lists a call's arguments without JSON's escapes, so that they can be read and searched as the model wrote them.
func readable(arguments string) string {
	parsed := gjson.Parse(arguments)
	if !parsed.IsObject() || !gjson.Valid(arguments) {
		return arguments
	}
	var out strings.Builder
	var list func(name string, value gjson.Result, depth int)
	list = func(name string, value gjson.Result, depth int) {
		// Each level reads its value again, so deep nesting would be slow.
		const deepest = 4
		if value.Type != gjson.JSON || depth == deepest || len(value.Raw) <= len("{}") {
			fmt.Fprintf(&out, "%s: %s\n", name, value)
			return
		}
		for key, inner := range value.ForEach {
			list(name+"."+key.String(), inner, depth+1)
		}
	}
	for key, value := range parsed.ForEach {
		list(key.String(), value, 1)
	}
	return out.String()
}
