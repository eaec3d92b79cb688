package render_test

import (
	"fmt"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
)

func TestAResultIsNamedAfterItsOwnCallWhereIDsRepeat(t *testing.T) {
	const exchange = `{"role":"model","parts":[{"functionCall":{"name":"read","args":{"path":"f%d"}}}]}
{"role":"user","parts":[{"functionResponse":{"name":"read","response":{"output":"text %[1]d"}}}]}
`
	var data []byte
	for n := range 4 {
		if n == 2 {
			data = append(data, `{"jevctx":"compaction"}`+"\n"...)
		}
		data = fmt.Appendf(data, exchange, n)
	}
	repo := &branch.Repo{Store: objects.Memory()}
	s, _, err := repo.Import(t.Context(), "s", branch.Input{Data: data}, branch.Setup{})
	if err != nil {
		t.Fatal(err)
	}
	var subjects []string
	for _, item := range append(s.Departed(), s.Items()...) {
		if item.Kind != transcript.Result {
			continue
		}
		subject, err := render.ResultsOf(s).Subject(item.Key())
		if err != nil {
			t.Fatal(err)
		}
		subjects = append(subjects, subject)
	}
	if got := fmt.Sprint(subjects); got != "[read f0 read f1 read f2 read f3]" {
		t.Errorf("got %s", got)
	}
}
