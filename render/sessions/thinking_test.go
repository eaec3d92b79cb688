package sessions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/settings"
)

// startThinking starts a turn in which the model signs its thinking, under some settings.
func startThinking(t *testing.T, dialect transcripttest.Dialect, model string, layers settings.Layers) *planned {
	p := newPlanned(t, transcripttest.Options{Dialect: dialect, Model: model, Thinking: true}, nil)
	p.manager = New(objects.Memory(), Options{Layers: layers})
	p.say("Look into it.")
	return p
}

func TestOnlyAModelKnownToAllowItLosesThinking(t *testing.T) {
	dialects := []transcripttest.Dialect{transcripttest.Anthropic, transcripttest.Claude, transcripttest.Pi}
	for _, c := range []struct {
		model, setting string
		drops, sweeps  bool
	}{
		{model: "claude-opus-5-6", drops: true, sweeps: true},
		{model: "deepseek-v4-pro", sweeps: true},
		{model: "deepseek-v99", sweeps: true},
		{model: "moonshotai/Kimi-K3", sweeps: true},
		{model: "MiniMax-M2.7", sweeps: true},
		{model: "gpt-oss-120b", sweeps: true},
		// DeepSeek's endpoint also answers to Claude's names.
		{model: "claude-opus-4-7", setting: "deepseek-v4-pro", sweeps: true},
		{model: "deepseek-v4-pro", setting: "claude-opus-4-7", sweeps: true},
		{model: "house-model"},
		{model: "house-model", setting: "claude-opus-5-6", drops: true, sweeps: true},
		{model: "house-model", setting: "glm-5.4", sweeps: true},
	} {
		for _, dialect := range dialects {
			p := startThinking(t, dialect, c.model, settings.Layers{User: map[string]string{"model": c.setting}})
			p.readNew(10, 300)
			p.Reply("Done.")
			p.Prompt("Next.")
			p.advance(p.manager.SweepNow)
			drops := len(p.View().DroppedThinking()) > 0
			if drops != c.drops || p.hidden(0) != c.sweeps {
				t.Errorf("%v, %+v: drops is %v and sweeps is %v", dialect, c, drops, p.hidden(0))
			}
		}
	}
}

func TestAnUnknownModelSaysWhyItIsNotSwept(t *testing.T) {
	p := startThinking(t, transcripttest.Pi, "house-model", settings.Layers{})
	p.readNew(10, 300)
	p.Reply("Done.")
	p.Pause(48 * time.Hour)
	p.say("Next.")
	if len(p.breaks) > 0 || !strings.Contains(p.Plan.Reason, "config model") {
		t.Errorf("breaks %q, reason %q", p.breaks, p.Plan.Reason)
	}
}

func TestAModelSetAtAnyLevelProtectsBoundThinking(t *testing.T) {
	named := map[string]string{"model": "claude-opus-5-6", "cache-ttl": "1ms"}
	for level, layers := range map[string]settings.Layers{"user": {User: named}, "environment": {Env: named}, "flag": {Flags: named}} {
		p := startThinking(t, transcripttest.Pi, "claude-sonnet-4-5", layers)
		p.readNew(9, 500)
		if len(p.breaks) > 0 {
			t.Errorf("%s: swept within a turn: %q", level, p.breaks)
		}
		p.turn("Next.")
		// The earlier thinking is void after the sweep, and a render must know that from the branch alone.
		sent := written(t, p.View(), transcript.AsAnthropic)
		if !p.hidden(0) || strings.Contains(sent, `"signature"`) {
			t.Errorf("%s: hidden is %v, and void thinking may be sent: %s", level, p.hidden(0), p.Plan.Reason)
		}
	}
}

func TestTheBillAndThePlannerGoByOneModel(t *testing.T) {
	for _, dialect := range transcripttest.Dialects {
		p := newPlanned(t, transcripttest.Options{Dialect: dialect, Model: "gpt-5.5"}, nil)
		p.Prompt("Go on.")
		// A meter reads only the latest records, and some formats name the model only in the first.
		for step := range 350 {
			p.Reply("", transcripttest.Call{Tool: "bash", Arguments: map[string]any{"command": fmt.Sprint("step ", step)}, Result: "ok"})
		}
		p.advance(p.manager.Record)
		meter := cost.NewMeter(p.Outcome.Session, p.Settings)
		for _, request := range meter.Requests() {
			if request.Model.Name != meter.Name {
				t.Fatalf("%v: a request is billed as %q, and planned as %q", dialect, request.Model.Name, meter.Name)
			}
		}
	}
}
