package plan

import (
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/excerpt"
)

func TestTermsThatMatchOnlyInGapsAreNamed(t *testing.T) {
	text := strings.Repeat("a.go:1:the first term\n", 40) + "a.go:2:second()\na.go:3:third\n"
	for _, command := range []string{
		`rg 'first|second|absent|third'`,
		`grep -rn "first\|second(\|absent\|third" .`,
		`grep -rE '\b(first|second|absent|third)\b' .`,
	} {
		made := call.Shell(command)
		c := cutter{Result: made.Classify(text, false)}
		shown := c.shorten(branch.Key{}, excerpt.Least(c.Result).Kept, "").Shown
		if !strings.Contains(shown, "some with second|third") {
			t.Errorf("%s: got %q", command, shown)
		}
	}
}
