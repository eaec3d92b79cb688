package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/hooks/status"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/display"
)

// A message is one article of the page. A call is shown with its result.
type message struct {
	Author, Tool, Subject, Arguments, Text, Size string
	// Prose says that the user or the model wrote it for the other to read.
	Prose, Failed bool
	// Gone says why the agent no longer sends it, or is empty.
	Gone string

	// State is "shortened", "restored", "dropped" for thinking that is left out, or empty.
	State string
	// Changed says that it differs from the earlier revision.
	Changed                 bool
	Reason, Scores, Restore string
	Runs                    []render.Run

	position position
	content  content
	// record decides the message's request. For a result it is that of the call.
	record  int
	inReply bool
	// restorable is the id of the hidden text.
	restorable objects.ID
}

// messagesOf returns a view's context, given what it hides and how it differs from an earlier view.
func messagesOf(view *render.View, hidden, changed []render.Change) ([]*message, error) {
	s := view.Session
	texts, err := s.AllTexts()
	if err != nil {
		return nil, err
	}
	messages := pairCalls(s, s.Items(), texts, s.CallOf)
	for i, m := range messages {
		item := &s.Items()[i]
		if output, replaced := s.Replaced(item); replaced && view.Decision(item).Action == branch.Expand {
			if m.Text, err = s.Repo().ReadText(output.ID); err != nil {
				return nil, err
			}
			m.Size = display.SizeChange(output.Tokens, output.Tokens)
		}
	}
	changes := slices.Concat(hidden, changed)
	patches, err := view.Patches(changes)
	if err != nil {
		return nil, err
	}
	for i, change := range changes {
		m := messages[change.Index]
		switch m.Changed = i >= len(hidden); {
		case m.Changed && m.State == "":
			m.State = "restored"
		case m.Changed:
		case change.Thinking:
			m.State = "dropped"
		default:
			m.State, m.restorable = "shortened", change.ID
		}
		m.Size, m.Reason = display.SizeChange(change.TokensBefore, change.TokensAfter), status.Reason(change)
		if !change.Thinking {
			m.Runs = patches[i]
		}
		if m.Scores, err = view.DescribeVerdict(change.Verdict); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(messages, func(m *message) bool { return m == nil }), nil
}

// pairCalls returns a message for each item, but nil for a call that is shown with its result.
// It asks callOf about each item in order, for the index of its call or -1.
func pairCalls(s *branch.Session, items []branch.Item, texts []string, callOf func(int) int) []*message {
	messages := make([]*message, len(items))
	for i := range items {
		item := &items[i]
		m := &message{
			Author: render.Author(item), Tool: item.Tool, Text: texts[i], Size: display.SizeChange(item.Tokens, item.Tokens), Failed: item.Failed,
			position: positionOf(item), record: item.Record, inReply: item.Role == transcript.Assistant || item.Role == transcript.Tool,
		}
		m.content, messages[i] = content{m.Author, item.CallID, m.Text}, m
		switch made := callOf(i); {
		case made >= 0 && item.Kind == transcript.Result:
			m.Subject, m.Arguments = call.Display(items[made].Tool, texts[made], s.Source.Folder), readable(texts[made])
			m.record, messages[made] = items[made].Record, nil
		case item.Kind == transcript.Image:
			m.Author, m.Text = "image", ""
		case item.Kind == transcript.Text && item.Role != transcript.System && !item.Injected:
			m.Prose = true
		case item.Kind == transcript.Call:
			m.Subject, m.Text = call.Display(item.Tool, m.Text, s.Source.Folder), readable(m.Text)
		default:
			m.Subject = call.Display("", m.Text, "")
		}
	}
	return messages
}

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
