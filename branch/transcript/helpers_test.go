package transcript_test

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

func split[T string | []byte](t testing.TB, data T) transcript.Document {
	t.Helper()
	doc, err := transcript.Split([]byte(data))
	if err != nil {
		t.Fatalf("%v in:\n%.2000s", err, data)
	}
	return doc
}

func read[T string | []byte](t testing.TB, data T) transcript.View {
	t.Helper()
	doc := split(t, data)
	entries := make([]transcript.Entry, len(doc.Pieces))
	for i, piece := range doc.Pieces {
		entries[i] = transcript.Parse(doc.Format, piece.Record)
	}
	context := transcript.Resolve(doc.Format, entries)
	context.Model = cmp.Or(doc.Meta.Model, context.Model)
	return transcript.View{
		Format: doc.Format, Lines: doc.Lines, Entries: entries, Pieces: doc.Pieces, Tail: doc.Tail,
		Context: context, Edits: map[int]transcript.Edit{},
	}
}

func joined(pieces []transcript.Piece, tail []byte) []byte {
	var all []byte
	for _, piece := range pieces {
		all = append(append(all, piece.Gap...), piece.Record...)
	}
	return append(all, tail...)
}

// render returns a view's output, having checked that it is valid.
func render(t testing.TB, output transcript.Output, view transcript.View) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := transcript.Write(&out, output, view); err != nil {
		t.Fatal(err)
	}
	if err := transcripttest.Validate(output, out.Bytes()); err != nil {
		t.Fatalf("%s render: %v\n%.3000s", output, err, out.Bytes())
	}
	return out.Bytes()
}

func textOf(view transcript.View, item transcript.Item) string {
	return item.Text(view.Pieces[item.Record].Record)
}

// describe lists a context's items as "label:text", with "!" after the label of a failed result.
func describe(view transcript.View) []string {
	var lines []string
	for _, item := range view.Context.Items {
		label := [...]string{"opaque", "", "summary", "thinking", "call", "result", "image"}[item.Kind]
		switch {
		case item.Kind == transcript.Text && item.Injected:
			label = "host"
		case item.Kind == transcript.Text:
			label = [...]string{"system", "user", "assistant"}[item.Role]
		case item.Failed:
			label += "!"
		}
		if item.Kind == transcript.Call {
			lines = append(lines, fmt.Sprintf("%s:%s", label, item.CallID))
		} else {
			lines = append(lines, label+":"+textOf(view, item))
		}
	}
	return lines
}

func wantLines(t testing.TB, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		at := 0
		for at < min(len(got), len(want)) && got[at] == want[at] {
			at++
		}
		t.Fatalf("from item %d, got:\n%.1500s\nwant:\n%.1500s", at, strings.Join(got[at:], " | "), strings.Join(want[at:], " | "))
	}
}

// checkView checks that every output is valid, and that the native one reads back as the edited context.
func checkView(t testing.TB, view transcript.View) {
	t.Helper()
	for _, output := range transcripttest.Outputs[1:] {
		render(t, output, view)
	}
	again := read(t, render(t, transcript.AsNative, view))
	if again.Format != view.Format {
		t.Fatalf("the native render of a %s transcript is read as %s", view.Format, again.Format)
	}
	wantLines(t, substance(again), substance(view))
}

// substance lists what a view says after its edits, but for what a writer may add or remove to keep a request valid.
func substance(view transcript.View) []string {
	var lines []string
	dropped := map[string][]bool{}
	for i, item := range view.Context.Items {
		edit := view.Edits[i]
		edit.Drop = edit.Drop && !item.Required
		switch id := item.CallID; item.Kind {
		case transcript.Call:
			if i > 0 && view.Context.Items[i-1].Role != transcript.Assistant {
				clear(dropped)
			}
			dropped[id] = append(dropped[id], edit.Drop)
		case transcript.Result:
			edit.Drop, dropped[id] = dropped[id][0], dropped[id][1:]
		case transcript.Text, transcript.Thinking:
			if i > 0 && view.Context.Items[i-1].Role == transcript.Tool {
				clear(dropped)
			}
		}
		text := cmp.Or(edit.Text, textOf(view, item))
		if !edit.Drop && !strings.HasPrefix(text, "[jevctx: ") && (item.Kind != transcript.Thinking || item.Anthropic) {
			lines = append(lines, fmt.Sprint(item.Kind, item.Role, item.Media, item.CallID, item.Tool, item.Signature, text))
		}
	}
	return lines
}
