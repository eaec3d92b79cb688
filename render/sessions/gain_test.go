package sessions

import (
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

// startUnmetered starts a turn in a format that records no usage, which could not follow what is sent.
func startUnmetered(t *testing.T, flags map[string]string) *planned {
	p := newPlanned(t, transcripttest.Options{Dialect: transcripttest.OpenAI}, flags)
	p.say("Look into it.")
	return p
}

func TestStoredMarkersOutliveTheirWording(t *testing.T) {
	p := startUnmetered(t, nil)
	p.readNew(7, 500)
	const older = "[jevctx: in the words of an older build]"
	if _, _, err := p.manager.Choose(t.Context(), "s", branch.OpSweep, func(*branch.Session) ([]branch.Decision, string, error) {
		return []branch.Decision{{Key: p.result(0).Key(), Action: branch.Shorten, Cause: branch.Sweep, Shown: older, Tokens: 10}}, "", nil
	}); err != nil {
		t.Fatal(err)
	}
	if p.readNew(3, 500); !strings.Contains(string(p.sent), older) {
		t.Error("the marker was worded afresh")
	}
}
