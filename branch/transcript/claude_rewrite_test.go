package transcript_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
)

func TestClaudeRewritesKeepTheOriginals(t *testing.T) {
	row := func(id, parent string, second int, fields string) string {
		link := "null"
		if parent != "" {
			link = fmt.Sprintf("%q", parent)
		}
		return fmt.Sprintf(`{"uuid":%q,"parentUuid":%s,"sessionId":"s","timestamp":"2026-01-01T00:00:%02dZ",%s}`+"\n", id, link, second, fields)
	}
	user := func(text string) string { return fmt.Sprintf(`"type":"user","message":{"content":%q}`, text) }
	reply := func(id, block string) string {
		return fmt.Sprintf(`"type":"assistant","message":{"id":%q,"content":[%s]}`, id, block)
	}
	result := func(text string) string {
		return fmt.Sprintf(`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":%q}]}`, text)
	}
	const boundary, summary = `"type":"system","subtype":"compact_boundary"`, `"isCompactSummary":true,`
	call, done := reply("m1", `{"type":"tool_use","id":"a","name":"Read","input":{}}`), reply("m2", `{"type":"text","text":"done"}`)
	original := row("p", "", 1, user("go")) + row("t", "p", 2, reply("m1", `{"type":"thinking","thinking":"hm","signature":"x"}`)) +
		row("c", "t", 3, call) + row("r", "c", 4, result("whole")) + row("d", "r", 5, done)
	// The copy of a result still hangs from the first call.
	rewrite := func(n string, second int) []string {
		return []string{
			row("b"+n, "", second, boundary), row("p"+n, "b"+n, 1, user("go")), row("c"+n, "p"+n, 3, call),
			row("r"+n, "c", 4, result("short")), row("d"+n, "r"+n, 5, done),
		}
	}
	first, second := rewrite("1", 10), rewrite("2", 20)
	once := original + strings.Join(first, "")
	all := []string{"go", "hm", "{}", "whole", "done"}

	for name, test := range map[string]struct {
		file string
		want []string
		// held is the result as the host has it after the last rewrite, if it has written that.
		rewrites int
		held     string
	}{
		"once":                {once + row("n", "d1", 11, user("next")), append(all[:5:5], "next"), 1, "short"},
		"twice":               {once + strings.Join(second, "") + row("n", "d2", 21, user("next")), append(all[:5:5], "next"), 2, "short"},
		"half written":        {original + strings.Join(first[:3], ""), all, 1, ""},
		"rewound to a copy":   {once + row("n", "d1", 11, user("next")) + row("o", "d1", 12, user("other")), append(all[:5:5], "other"), 1, "short"},
		"rewound to before":   {once + row("o", "d", 12, user("other")), append(all[:5:5], "other"), 0, ""},
		"rewound to the top":  {once + row("o", "b1", 12, user("other")), []string{"other"}, 1, "short"},
		"summarized":          {original + first[0] + row("s", "b1", 10, summary+user("gist")), []string{"gist"}, 0, ""},
		"exchange dropped":    {original + first[0] + first[1] + row("d1", "p1", 5, done), []string{"go", "done"}, 0, ""},
		"result built afresh": {original + strings.Join(first[:3], "") + row("r1", "c1", 10, result("short")), []string{"go", "{}", "short"}, 0, ""},
		"copies preserved by a summary": {
			once + row("b", "", 30, boundary+`,"compactMetadata":{"preservedMessages":{"anchorUuid":"s","uuids":["c1","r1"]}}`) + row("s", "b", 30, summary+user("gist")),
			[]string{"gist", "{}", "short"},
			0, "",
		},
	} {
		view := read(t, test.file)
		var texts []string
		for _, item := range view.Context.Items {
			texts = append(texts, textOf(view, item))
		}
		rewrites := view.Context.Rewrites
		if !slices.Equal(texts, test.want) || len(rewrites) != test.rewrites {
			t.Errorf("%s: the context is %q after %d rewrites, want %q after %d", name, texts, len(rewrites), test.want, test.rewrites)
		} else if test.held != "" {
			copied := rewrites[len(rewrites)-1].Copies[3]
			if held := view.Entries[copied].Blocks[0].Text(view.Pieces[copied].Record); held != test.held {
				t.Errorf("%s: the host holds %q, want %q", name, held, test.held)
			}
		}
		if again := read(t, render(t, transcript.AsNative, view)); !slices.Equal(describe(again), describe(view)) {
			t.Errorf("%s: written out and read again, the context is %q", name, describe(again))
		}
	}
}
