package excerpt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/judge/call"
)

func TestTheEndOfARecordBringsItsStart(t *testing.T) {
	var records []string
	for id := range 4 {
		body := strings.Repeat(`Some words of no interest to anybody.\n\n`, 40)
		records = append(records, fmt.Sprintf(`{"id":%d,"body":"%s","state":"state %d"}`, id, body, id))
	}
	layouts := map[string]string{
		"lines":       strings.Join(records, "\n"),
		"an array":    "[" + strings.Join(records, ",") + "]",
		"a cut array": "[" + strings.TrimSuffix(strings.Join(records, ","), "}"),
	}
	for name, text := range layouts {
		made := call.Shell("gh api reviews")
		kept := textOf(text, Least(made.Classify(text, false)))
		if !strings.Contains(kept, "state 3") || !strings.Contains(kept, `{"id":3`) || len(kept) > len(text)/4 {
			t.Errorf("%s: kept %s", name, kept)
		}
	}
}
