package proxy

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/render/sessions"
)

// A responseCopy keeps the bytes of a response as they pass, to be read once the client has had them all.
type responseCopy struct {
	io.ReadCloser
	// status is zero if no response came.
	status   int
	encoding string
	data     []byte
}

// watch puts the copy between a response and its reader.
func (c *responseCopy) watch(response *http.Response) {
	// After a change of protocol, the body is a connection.
	if response.StatusCode == http.StatusSwitchingProtocols {
		return
	}
	c.status = response.StatusCode
	c.encoding = encodingOf(response.Header)
	c.ReadCloser = response.Body
	response.Body = c
}

func (c *responseCopy) Read(data []byte) (int, error) {
	n, err := c.ReadCloser.Read(data)
	room := largestBody - len(c.data)
	c.data = append(c.data, data[:min(n, room)]...)
	return n, err
}

// toolCallTypes are the types of a call, and the reasons for stopping at one, in any of the APIs.
// The calls that OpenAI runs itself, such as web_search_call, leave the client nothing to answer.
var toolCallTypes = []string{
	"tool_use", "tool_calls", "function_call", "custom_tool_call", "shell_call", "local_shell_call",
	"apply_patch_call", "computer_call", "tool_search_call",
}

// hasToolCall reports whether a member of an event has such a value, or is Gemini's call.
func hasToolCall(event []byte) bool {
	for {
		upToKey, rest, found := bytes.Cut(event, []byte(`":`))
		if !found {
			return false
		}
		event = bytes.TrimPrefix(rest, []byte(" "))
		if bytes.HasSuffix(upToKey, []byte(`"functionCall`)) && bytes.HasPrefix(event, []byte("{")) {
			return true
		}
		text, isString := bytes.CutPrefix(event, []byte(`"`))
		text, _, _ = bytes.Cut(text, []byte(`"`))
		if isString && slices.Contains(toolCallTypes, string(text)) {
			return true
		}
	}
}

// reply says what came of the request.
func (c *responseCopy) reply() sessions.Reply {
	// A client may hang up at the last event, which cuts a compressed stream short.
	text, _ := decode(c.encoding, c.data)
	events := eventsIn(text)
	answered := c.status/100 == 2
	callsTool := slices.ContainsFunc(events, hasToolCall)
	return sessions.Reply{Answered: answered, Usage: usageIn(events), EndsTurn: answered && !callsTool}
}

// usageIn returns the provider's usage object, or nil if the response has none.
// Anthropic gives it at a stream's start and amends it at the end, so later counts replace earlier ones.
func usageIn(events [][]byte) []byte {
	counts := map[string]json.RawMessage{}
	for _, event := range events {
		if !bytes.Contains(event, []byte(`"usage`)) {
			continue
		}
		for _, usage := range gjson.GetManyBytes(event, "usage", "message.usage", "response.usage", "usageMetadata") {
			for name, count := range usage.Map() {
				if count.Type != gjson.Null {
					counts[name] = json.RawMessage(count.Raw)
				}
			}
		}
	}
	if tier := serviceTierIn(events); tier != "" && len(counts) > 0 {
		counts["service_tier"] = json.RawMessage(tier)
	}
	usage, err := json.Marshal(counts)
	if err != nil || len(counts) == 0 {
		return nil
	}
	return usage
}

// serviceTierIn returns, as JSON, the tier at which OpenAI served a request. It stands beside the last usage.
func serviceTierIn(events [][]byte) string {
	for _, event := range slices.Backward(events) {
		if !bytes.Contains(event, []byte(`"usage`)) {
			continue
		}
		for _, tier := range gjson.GetManyBytes(event, "service_tier", "response.service_tier") {
			if tier.Type == gjson.String {
				return tier.Raw
			}
		}
		break
	}
	return ""
}
