package main

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/transcript/sample"
)

// An api is a format of request. In its templates, $NAME stands for a value in JSON.
type api struct {
	name, path string
	// request holds $MESSAGES, and usage $TOKENS.
	request, usage string
	// prompt holds $TEXT, call $ID, $TOOL and $INPUT or $QUOTED_INPUT, and result $ID, $TOOL and $TEXT.
	prompt, call, result string
}

var apis = []api{
	{
		name: "Messages", path: "/v1/messages",
		request: `{"model":"claude-opus-5-6","max_tokens":4096,"messages":[$MESSAGES],"tools":[{"name":"bash"},{"name":"read"}]}`,
		usage:   `{"stop_reason":"tool_use","usage":{"input_tokens":0,"cache_read_input_tokens":$TOKENS,"output_tokens":20}}`,
		prompt:  `{"role":"user","content":[{"type":"text","text":$TEXT}]}`,
		call:    `{"role":"assistant","content":[{"type":"tool_use","id":$ID,"name":$TOOL,"input":$INPUT}]}`,
		result:  `{"role":"user","content":[{"type":"tool_result","tool_use_id":$ID,"content":$TEXT}]}`,
	},
	{
		name: "Responses", path: "/v1/responses",
		request: `{"model":"gpt-6.2-sol","input":[$MESSAGES],"tools":[{"type":"function","name":"bash"},{"type":"function","name":"read"}]}`,
		usage:   `{"output":[{"type":"function_call"}],"usage":{"input_tokens":$TOKENS,"input_tokens_details":{"cached_tokens":$TOKENS}}}`,
		prompt:  `{"type":"message","role":"user","content":[{"type":"input_text","text":$TEXT}]}`,
		call:    `{"type":"function_call","call_id":$ID,"name":$TOOL,"arguments":$QUOTED_INPUT}`,
		result:  `{"type":"function_call_output","call_id":$ID,"output":$TEXT}`,
	},
	{
		name: "Chat Completions", path: "/v1/chat/completions",
		request: `{"model":"gpt-6.2-sol","messages":[$MESSAGES],"tools":[{"function":{"name":"bash"}},{"function":{"name":"read"}}]}`,
		usage:   `{"choices":[{"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":$TOKENS,"prompt_tokens_details":{"cached_tokens":$TOKENS}}}`,
		prompt:  `{"role":"user","content":$TEXT}`,
		call:    `{"role":"assistant","tool_calls":[{"id":$ID,"type":"function","function":{"name":$TOOL,"arguments":$QUOTED_INPUT}}]}`,
		result:  `{"role":"tool","tool_call_id":$ID,"content":$TEXT}`,
	},
	{
		name: "Gemini", path: "/v1beta/models/gemini-4-argon:generateContent",
		request: `{"contents":[$MESSAGES],"tools":[{"functionDeclarations":[{"name":"bash"},{"name":"read"}]}]}`,
		usage:   `{"candidates":[{"content":{"parts":[{"functionCall":{}}]}}],"usageMetadata":{"promptTokenCount":$TOKENS,"cachedContentTokenCount":$TOKENS}}`,
		prompt:  `{"role":"user","parts":[{"text":$TEXT}]}`,
		call:    `{"role":"model","parts":[{"functionCall":{"id":$ID,"name":$TOOL,"args":$INPUT}}]}`,
		result:  `{"role":"user","parts":[{"functionResponse":{"id":$ID,"name":$TOOL,"response":{"output":$TEXT}}}]}`,
	},
	{
		name: "Converse", path: "/model/us.anthropic.claude-opus-5-6-v1:0/converse",
		request: `{"messages":[$MESSAGES],"toolConfig":{"tools":[{"toolSpec":{"name":"bash"}},{"toolSpec":{"name":"read"}}]}}`,
		usage:   `{"stopReason":"tool_use","usage":{"inputTokens":0,"cacheReadInputTokens":$TOKENS,"outputTokens":20}}`,
		prompt:  `{"role":"user","content":[{"text":$TEXT}]}`,
		call:    `{"role":"assistant","content":[{"toolUse":{"toolUseId":$ID,"name":$TOOL,"input":$INPUT}}]}`,
		result:  `{"role":"user","content":[{"toolResult":{"toolUseId":$ID,"content":[{"text":$TEXT}]}}]}`,
	},
}

// A conversation grows by a call and its short result with each request.
type conversation struct {
	api
	// seed sets its calls apart from those of other conversations.
	seed     uint64
	messages [][]byte
	// tool is that of the last call.
	tool string
}

func newConversation(format api, seed uint64, size int) *conversation {
	c := &conversation{api: format, seed: seed}
	for _, message := range sample.Messages(seed, size) {
		c.add(gjson.GetBytes(message, "content.0"))
	}
	return c
}

// add translates a block of Anthropic's.
func (c *conversation) add(block gjson.Result) {
	var message string
	switch block.Get("type").Str {
	case "tool_use":
		c.tool = block.Get("name").Raw
		input := block.Get("input").Raw
		quoted := string(gjson.AppendJSONString(nil, input))
		message = fill(c.call, "$ID", block.Get("id").Raw, "$TOOL", c.tool, "$INPUT", input, "$QUOTED_INPUT", quoted)
	case "tool_result":
		message = fill(c.result, "$ID", block.Get("tool_use_id").Raw, "$TOOL", c.tool, "$TEXT", block.Get("content").Raw)
	default:
		message = fill(c.prompt, "$TEXT", block.Get("text").Raw)
	}
	c.messages = append(c.messages, []byte(message))
}

func fill(template string, namesAndValues ...string) string {
	return strings.NewReplacer(namesAndValues...).Replace(template)
}

func (c *conversation) addPrompt(text string) {
	c.messages = append(c.messages, []byte(fill(c.prompt, "$TEXT", strconv.Quote(text))))
}

// next adds a step, and returns the request that follows it.
func (c *conversation) next() []byte {
	id := fmt.Sprint("next_", c.seed, "_", len(c.messages))
	c.add(gjson.Parse(`{"type":"tool_use","id":"` + id + `","name":"bash","input":{"command":"true"}}`))
	c.add(gjson.Parse(`{"type":"tool_result","tool_use_id":"` + id + `","content":"ok"}`))
	return c.body()
}

func (c *conversation) body() []byte {
	return bytes.Replace([]byte(c.request), []byte("$MESSAGES"), bytes.Join(c.messages, []byte(",")), 1)
}
