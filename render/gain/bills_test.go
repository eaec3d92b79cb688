package gain

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// claudeRows returns a session of one reply, which is written in two rows as Claude Code does.
func claudeRows(model, usage string) string {
	rows := `{"type":"user","uuid":"0","sessionId":"s","message":{"role":"user","content":"go"}}` + "\n"
	for _, id := range []string{"1", "2"} {
		rows += fmt.Sprintf(`{"type":"assistant","uuid":%q,"sessionId":"s","message":`+
			`{"id":"m","model":%q,"content":[{"type":"text","text":"a"}],"usage":{%s}}}`+"\n", id, model, usage)
	}
	return rows
}

// codexRows returns a session with a line for each step. A reply or a compaction bills a million input tokens.
func codexRows(model string, steps ...string) string {
	rows := []string{
		`{"type":"session_meta","payload":{"id":"s"}}`,
		`{"type":"turn_context","payload":{"model":"` + model + `"}}`,
	}
	for n, step := range steps {
		usage := fmt.Sprintf(`{"input_tokens":%d,"total_tokens":%[1]d}`, 1_000_000+n)
		record := `{"type":"token_usage_record","payload":{"usage":` + usage + `}}`
		const compacted = `{"type":"compacted","payload":{"replacement_history":[{"role":"user","content":"go"}]}}`
		switch step {
		case "reply":
			rows = append(rows, `{"type":"response_item","payload":{"role":"user","content":"go"}}`,
				`{"type":"response_item","payload":{"role":"assistant","content":"a"}}`, record,
				`{"type":"event_msg","payload":{"type":"token_count","info":`+
					`{"last_token_usage":`+usage+`,"total_token_usage":`+usage+`}}}`)
		case "remote compaction":
			rows = append(rows, record, compacted)
		case "compaction by the last reply":
			rows = append(rows, compacted)
		default:
			rows = append(rows, `{"type":"event_msg","payload":{"type":"thread_settings_applied",`+
				`"thread_settings":{"service_tier":`+step+`}}}`)
		}
	}
	return strings.Join(rows, "\n") + "\n"
}

func TestWhatWasSpentIsWhatProvidersCharge(t *testing.T) {
	const (
		output  = `"cache_read_input_tokens":1,"output_tokens":1000000`
		advisor = `,"iterations":[{"type":"advisor_message","model":"claude-opus-4-8","input_tokens":1000000}]`
		chat    = `{"role":"user","content":"go"}` + "\n" + `{"role":"assistant","content":"a","model":%q,` +
			`"service_tier":%q,"usage":{"prompt_tokens":1000000}}` + "\n"
	)
	for name, test := range map[string]struct {
		transcript string
		dollars    float64
	}{
		"Claude":             {claudeRows("claude-opus-4-8", output), 25},
		"fast mode":          {claudeRows("claude-opus-4-8", output+`,"speed":"fast"`), 50},
		"unlisted fast mode": {claudeRows("claude-opus-4-6", output+`,"speed":"fast"`), 150},
		"an advisor":         {claudeRows("claude-sonnet-4-6", output+advisor), 15 + 5},
		"each kind of input": {claudeRows("claude-opus-4-8", `"input_tokens":1000000,"cache_creation_input_tokens":3000000,`+
			`"cache_creation":{"ephemeral_1h_input_tokens":1000000}`), 5 + 2*6.25 + 10},
		"priority":            {fmt.Sprintf(chat, "gpt-5.5-2026-04-23", "priority"), 12.5},
		"flex":                {fmt.Sprintf(chat, "gpt-5.5", "flex"), 2.5},
		"a dated name":        {fmt.Sprintf(chat, "gpt-4.1-2025-04-14", "default"), 2},
		"a date's own price":  {fmt.Sprintf(chat, "gpt-4o-2024-05-13", "default"), 5},
		"a change of tier":    {codexRows("gpt-5.5", "reply", `"priority"`, "reply", "reply", "null", "reply"), 5 + 25 + 5},
		"a remote compaction": {codexRows("gpt-5.5", "reply", "remote compaction", "reply"), 15},
		"a local compaction":  {codexRows("gpt-5.5", "reply", "compaction by the last reply", "reply"), 10},
	} {
		repo := &branch.Repo{Store: objects.Memory()}
		s, _, err := repo.Import(t.Context(), "s", branch.Input{Data: []byte(test.transcript)}, branch.Setup{})
		if err != nil {
			t.Fatal(err)
		}
		// A copy of the session adds nothing.
		var sum Sum
		for range 2 {
			if err := sum.Add(s, settings.Settings{}); err != nil {
				t.Fatal(err)
			}
		}
		if got := sum.Report(nil).Total; math.Abs(got.SpentDollars-test.dollars) > 0.001 || got.Net != 0 {
			t.Errorf("%s: spent $%v and saved $%v, want $%v and nothing", name, got.SpentDollars, got.NetDollars, test.dollars)
		}
	}
}
