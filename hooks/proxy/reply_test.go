package proxy

import "testing"

func TestOnlyACallThatTheClientMustAnswerKeepsATurnOpen(t *testing.T) {
	for reply, endsTurn := range map[string]bool{
		`{"output":[{"type":"function_call"}]}`:                             false,
		`{"output":[{"type":"custom_tool_call"}]}`:                          false,
		`{"output":[{"type":"web_search_call"},{"type":"shell_call"}]}`:     false,
		`{"choices":[{"finish_reason":"tool_calls"}]}`:                      false,
		`{"stop_reason":"tool_use"}`:                                        false,
		`{"candidates":[{"content":{"parts":[{"functionCall":{}}]}}]}`:      false,
		`{"output":[{"type":"web_search_call"},{"type":"message"}]}`:        true,
		`{"output":[{"type":"mcp_call"},{"type":"message"}]}`:               true,
		`{"content":[{"type":"server_tool_use"}],"stop_reason":"end_turn"}`: true,
	} {
		response := responseCopy{status: 200, data: []byte(reply)}
		if got := response.reply().EndsTurn; got != endsTurn {
			t.Errorf("EndsTurn is %v for %s", got, reply)
		}
	}
}
