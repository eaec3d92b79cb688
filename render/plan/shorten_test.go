package plan

import (
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/local"
)

func TestMarkersShowEveryGap(t *testing.T) {
	const letters = "a\nb\nc\nd\ne\nf\ng\nh\ni\n"
	for _, c := range []struct {
		tool, arguments, text string
		kept                  []string
		want                  string
	}{
		{"bash", `{"command":"make"}`, letters, nil, "9 lines: ID]"},
		{"bash", `{"command":"make"}`, letters, []string{"b\n", "h\n"}, "7 lines: ID]\nb\n[jevctx 3-7]\nh\n[jevctx…]"},
		{"bash", `{"command":"cat a.txt"}`, letters, []string{"a\n"}, "8 lines: ID]\na\n[jevctx 2-9]"},
		{"bash", `{"command":"sed -n 21,29p a.txt"}`, letters, []string{"a\n"}, "8 lines: ID]\na\n[jevctx…]"},
		{"read", `{"path":"a","offset":21}`, letters + "\n[5 more lines in file. Use offset=30 to continue.]", []string{"a\n", "h\n"}, "9 lines: ID]\na\n[jevctx 22-27]\nh\n[jevctx…]"},
		{"read", `{"path":"a"}`, "1\ta\n2\tb\n3\tc\n4\td\n5\te\n6\tf\n7\tg\n", []string{"1\ta\n", "7\tg\n"}, "5 lines: ID]\n1\ta\n[jevctx…]\n7\tg"},
		{"bash", `{"command":"make"}`, "abcdef\n", []string{"cd"}, "parts: ID]\n[jevctx…]\ncd\n[jevctx…]"},
	} {
		var kept []local.Span
		for _, part := range c.kept {
			kept = append(kept, local.Span{Start: strings.Index(c.text, part), End: strings.Index(c.text, part) + len(part)})
		}
		item, cutter, made := &branch.Item{Measure: branch.Measure{Lines: branch.CountLines(c.text)}}, newCutter(c.text), call.Parse(c.tool, c.arguments)
		cutter.number(&made)
		if got := cutter.shorten(item, kept, "ID").Shown; got != "[jevctx hid "+c.want {
			t.Errorf("%s, %q: got %q", c.arguments, c.text, got)
		}
	}
}
