package transcript_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

func TestStoredReasoningIsKnownByItsID(t *testing.T) {
	const prompt = `{"role":"user","content":"go"}` + "\n"
	for input, want := range map[string]string{
		prompt + `{"type":"reasoning","id":"rs_1","summary":[]}`:                          "rs_1",
		prompt + `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":null}`: "rs_1",
		prompt + `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"e"}`:  "e",
		prompt + `{"type":"item_reference","id":"rs_1"}`:                                  "rs_1",
		prompt + `{"id":"rs_1"}`: "rs_1",
		prompt + `{"type":"reasoning","id":"rs_1","summary":[],"content":[{"text":"plain"}]}`: "",
		`{"type":"message","message":{"role":"assistant","content":[{"type":"thinking","thinking":"",` +
			`"thinkingSignature":"{\"type\":\"reasoning\",\"id\":\"rs_1\",\"summary\":[]}"}]}}`: "rs_1",
		`[{"info":{"role":"assistant"},"parts":[{"type":"reasoning","id":"prt_1","text":"",` +
			`"metadata":{"openai":{"itemId":"rs_1"}}}]}]`: "rs_1",
		`[{"info":{"role":"assistant"},"parts":[{"type":"reasoning","id":"prt_1","text":"plain"}]}]`: "",
	} {
		items := read(t, input).Context.Items
		last := items[len(items)-1]
		if last.Kind != transcript.Thinking || last.Signature != want || last.Anthropic {
			t.Errorf("%s: got %+v", input, last)
		}
	}
}

func TestNoItemKeepsItsIDWithoutItsReasoning(t *testing.T) {
	needID := []string{"image_generation_call", "code_interpreter_call", "mcp_call", "item_reference", "future_call"}
	types := append([]string{"reasoning", "reasoning", "reasoning", "web_search_call", "tool_search_call"}, needID...)
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		items := []string{`{"role":"user","content":"go"}`}
		reasoningOf := map[string]string{}
		reasoning := ""
		for n := range 8 {
			kind, id := types[random.IntN(len(types))], fmt.Sprint("id", n)
			items = append(items, fmt.Sprintf(`{"type":%q,"id":%q,"summary":[]}`, kind, id))
			if kind == "reasoning" {
				reasoning = id
			} else {
				reasoningOf[id] = reasoning
			}
		}
		view := read(t, "["+strings.Join(items, ",")+"]")
		wantItems := len(items)
		for i, item := range view.Context.Items {
			if item.Kind == transcript.Thinking {
				view.Edits[i] = transcript.Edit{Drop: true}
			}
			if item.Kind == transcript.Thinking && !item.Required {
				wantItems--
			}
		}
		var sent []struct{ Type, ID string }
		if err := json.Unmarshal([]byte(spliced(t, view)), &sent); err != nil || len(sent) != wantItems {
			t.Fatalf("got %d items, want %d: %v", len(sent), wantItems, err)
		}
		present := map[string]bool{"": true}
		for _, item := range sent {
			present[item.ID] = true
			lacksID := item.ID == "" && slices.Contains(needID, item.Type)
			if lacksID || !present[reasoningOf[item.ID]] {
				t.Fatalf("OpenAI would refuse %+v in %+v", item, sent)
			}
		}
	}
}

func TestLongCallIDsOfEveryHostAreCutForOpenAI(t *testing.T) {
	for _, dialect := range []transcripttest.Dialect{transcripttest.Pi, transcripttest.Claude, transcripttest.Codex, transcripttest.OpenCodeV1} {
		session := strings.ReplaceAll(string(shortSession(dialect)), "toolu_", "call_"+strings.Repeat("x", 40)+"|fc_")
		var messages []struct {
			ID string `json:"tool_call_id"`
		}
		if err := json.Unmarshal(render(t, transcript.AsOpenAI, read(t, session)), &messages); err != nil {
			t.Fatal(err)
		}
		for _, message := range messages {
			if len(message.ID) > 40 {
				t.Errorf("%s: the id %s is too long", dialect, message.ID)
			}
		}
	}
}
