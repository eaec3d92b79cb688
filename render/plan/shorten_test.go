package plan

import (
	"testing"

	"github.com/jevctx/jevctx/branch"
)

func TestMarkersShowEveryGap(t *testing.T) {
	for _, c := range []struct {
		text string
		kept []branch.Scored
		want string
	}{
		{"a\nb\nc\n", nil, "3 lines: ID]"},
		{"a\nb\nc\nd\ne\nf", []branch.Scored{{Start: 2, End: 4}, {Start: 8, End: 10}}, "4 lines: ID]\nb\n[jevctx 3-4]\ne\n[jevctx 6]"},
		{"1\ta\n2\tb\n3\tc\n", []branch.Scored{{Start: 0, End: 4}, {Start: 8, End: 12}}, "1 line: ID]\n1\ta\n3\tc"},
		{"1\ta\n2\tb\n", []branch.Scored{{Start: 0, End: 4}}, "1 line: ID]\n1\ta\n[jevctx 2]"},
		{"abcdef\n", []branch.Scored{{Start: 2, End: 4}}, "parts: ID]\n[jevctx ...]\ncd\n[jevctx ...]"},
	} {
		item := &branch.Item{Measure: branch.Measure{Lines: branch.CountLines(c.text)}}
		if got := newCutter(c.text).shorten(item, c.kept, "ID").Shown; got != "[jevctx hid "+c.want {
			t.Errorf("%q: got %q", c.text, got)
		}
	}
}
