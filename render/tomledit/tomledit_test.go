package tomledit

import (
	"strings"
	"testing"
)

func TestSetKeepsTheRest(t *testing.T) {
	for _, c := range []struct{ text, key, want string }{
		{"", "a.b.k", "[a.b]\nk = 'v'\n"},
		{"\uFEFF", "k", "\uFEFFk = 'v'\n"},
		{"k = [\r\n  1,\r\n] # why\r\n", "k", "k = 'v' # why\r\n"},
		{"x = 1\n[t]\nk = 2", "k", "x = 1\nk = 'v'\n[t]\nk = 2"},
		{"[a.b]\nx = 1\n\n[a.b.env]\ny = 2\n", "a.b.k", "[a.b]\nx = 1\nk = 'v'\n\n[a.b.env]\ny = 2\n"},
		{"[a]\nb.x = 1\nc.x = 2", "a.b.k", "[a]\nb.x = 1\nb.k = 'v'\nc.x = 2"},
		{"[a.\"b\"]\n\"k\"=1", "a.b.k", "[a.\"b\"]\n\"k\" = 'v'"},
		{"a = { c = 1 }", "a.b.k", ""},
	} {
		if got, err := Set(c.text, "v", strings.Split(c.key, ".")...); got != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%s in %q: got %q, %v", c.key, c.text, got, err)
		}
	}
}
