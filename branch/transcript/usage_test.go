package transcript_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
)

func claudeReply(content, usage string) string {
	return `{"type":"assistant","uuid":"a","sessionId":"s","message":{"id":"m","content":[` + content + `],"usage":` + usage + `}}`
}

func TestUsageIsReadAsBilled(t *testing.T) {
	type usage = transcript.Usage
	for _, test := range []struct {
		record string
		want   usage
		input  int
	}{
		{
			claudeReply("", `{"input_tokens":3,"cache_read_input_tokens":210,"cache_creation_input_tokens":30,"cache_creation":{"ephemeral_1h_input_tokens":10},"iterations":[`+
				`{"type":"message","input_tokens":1,"cache_read_input_tokens":100,"cache_creation_input_tokens":10,"cache_creation":{"ephemeral_1h_input_tokens":10}},`+
				`{"type":"advisor_message","input_tokens":999},`+
				`{"type":"message","input_tokens":2,"cache_read_input_tokens":110,"cache_creation_input_tokens":20,"cache_creation":{"ephemeral_1h_input_tokens":20}}]}`),
			usage{Uncached: 3, CacheRead: 210, CacheWriteHour: 30, Summed: true, FirstPass: 111},
			111,
		},
		{claudeReply("", `{"input_tokens":9,"server_tool_use":{"web_fetch_requests":2}}`), usage{Uncached: 9, Summed: true}, 0},
		{claudeReply(`{"type":"mcp_tool_use"}`, `{"input_tokens":9}`), usage{Uncached: 9, Summed: true}, 0},
		{claudeReply("", `{"input_tokens":9,"server_tool_use":{"web_search_requests":0},"iterations":[{"type":"message","input_tokens":9}]}`), usage{Uncached: 9}, 9},
		{
			`{"role":"assistant","content":"a","usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":60,"cache_write_tokens":30},"output_tokens":9,"output_tokens_details":{"reasoning_tokens":4}}}`,
			usage{Uncached: 10, CacheRead: 60, CacheWrite: 30, Output: 9, Reasoning: 4},
			100,
		},
		{
			`{"type":"message","message":{"role":"assistant","usage":{"input":1,"output":5,"reasoning":2,"cost":{"input":1e-5,"output":0.5,"cacheRead":-1,"total":0.75}}}}`,
			usage{Uncached: 1, Output: 5, Reasoning: 2, Cost: transcript.Cost{Input: 1e-5, Output: 0.5, Total: 0.75}},
			1,
		},
		{`[{"info":{"role":"assistant","cost":0.25,"tokens":{"input":1,"output":5,"reasoning":2}},"parts":[]}]`, usage{Uncached: 1, Output: 7, Reasoning: 2, Cost: transcript.Cost{Total: 0.25}}, 1},
	} {
		if got := read(t, test.record).Entries[0].Usage; got != test.want || got.Input() != test.input {
			t.Errorf("got %+v, a request of %d, from %s", got, got.Input(), test.record)
		}
	}
}

func TestACopyIsTheSameRequest(t *testing.T) {
	const openCode = `[{"info":{"id":"msg_%s","role":"assistant","time":{"created":%d}},"parts":[]}]`
	const pi = `{"type":"message","parentId":"%s","id":"%d","message":{"role":"assistant","usage":{"input":1}}}`
	const claude = `{"type":"assistant","sessionId":"s","uuid":"%s","message":{"id":"m%d"}}`
	const codex = `{"timestamp":"%s","type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"total_tokens":%d}}}}`
	for _, record := range []string{openCode, pi, claude, codex} {
		request := func(copyID string, n int) uint64 { return read(t, fmt.Sprintf(record, copyID, n)).Entries[0].Request }
		if first := request("a", 1); first == 0 || first != request("b", 1) || first == request("a", 2) {
			t.Errorf("requests are not told apart in %s", record)
		}
	}
}

func TestPiRecordsItsRouteAndRenewals(t *testing.T) {
	view := read(t, lines(
		`{"type":"message","id":"1","message":{"role":"assistant","provider":"radius","model":"m","content":"a"}}`,
		`{"type":"usage","id":"2","kind":"cache_warm","usage":{"cacheRead":70}}`,
	))
	if warm := view.Entries[1]; view.Context.Provider != "radius" || !warm.CacheWarm || warm.Usage.CacheRead != 70 {
		t.Errorf("got %+v and %+v", view.Context, warm)
	}
}

func TestSignedReasoningIsKnownOnEveryRoute(t *testing.T) {
	secret := strings.Repeat("x", 60) + "0123456789abcdefghijklmnopqrstuv"
	pi := func(api, model, signature string) string {
		return fmt.Sprintf(`{"type":"message","message":{"role":"assistant","api":%q,"model":%q,"content":[{"type":"thinking","thinking":"hm","thinkingSignature":%q}]}}`, api, model, signature)
	}
	openCode := func(metadata string) string {
		return `[{"info":{"role":"assistant"},"parts":[{"type":"reasoning","text":"hm","metadata":` + metadata + `}]}]`
	}
	const details = `[{"type":"reasoning.text","text":"hm","signature":"SECRET","index":0}]`
	for record, anthropic := range map[string]bool{
		pi("bedrock-converse-stream", "us.anthropic.claude-opus-5-6", "SECRET"):                   true,
		pi("pi-messages", "claude-opus-5-6", "SECRET"):                                            true,
		pi("google-generative-ai", "gemini", "SECRET"):                                            false,
		pi("openai-completions", "anthropic/claude-opus-5.6", details):                            false,
		pi("openai-completions", "claude", `{"reasoning_opaque":"SECRET"}`):                       false,
		pi("openai-responses", "gpt", `{"id":"rs","encrypted_content":"SECRET","summary":[]}`):    false,
		openCode(`{"bedrock":{"signature":"SECRET"}}`):                                            true,
		openCode(`{"openai":{"itemId":"rs","reasoningEncryptedContent":"SECRET"}}`):               false,
		openCode(`{"openrouter":{"reasoning_details":` + details + `}}`):                          false,
		`{"type":"reasoning","summary":[],"encrypted_content":"SECRET"}`:                          false,
		`{"role":"assistant","content":"a","reasoning":"hm","reasoning_details":` + details + `}`: false,
		`{"role":"assistant","content":"a","reasoning_opaque":"SECRET"}`:                          false,
	} {
		got := read(t, strings.ReplaceAll(record, "SECRET", secret)).Context.Items[0]
		if got.Kind != transcript.Thinking || got.Signature != secret[:32]+secret[60:] || got.SignatureSize != len(secret) || got.Anthropic != anthropic {
			t.Errorf("got %+v from %s", got, record)
		}
	}
	if got := read(t, pi("openai-completions", "deepseek", "reasoning_content")).Context.Items[0]; got.Signature != "" {
		t.Errorf("plain reasoning is signed: %+v", got)
	}
	call := read(t, `{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"f"},"extra_content":{"google":{"thought_signature":"four"}}}]}`).Context.Items[0]
	if call.Signature != "" || call.SignatureSize != 4 {
		t.Errorf("got %+v", call)
	}
}
