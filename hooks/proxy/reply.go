package proxy

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"sync"

	"github.com/tidwall/gjson"
)

// A reply is what the proxy learns from a response.
type reply struct {
	// status is zero if no response came.
	status int
	// usage is the provider's usage object, or nil if the response gave none.
	usage     []byte
	callsTool bool
}

// A responseCopy keeps the bytes of a response as they pass, to be read once the client has had them all.
type responseCopy struct {
	io.ReadCloser
	status   int
	encoding string
	data     []byte
}

func (c *responseCopy) watch(response *http.Response) {
	// After a change of protocol, the body is a connection.
	if response.StatusCode != http.StatusSwitchingProtocols {
		c.ReadCloser, c.status, c.encoding, response.Body = response.Body, response.StatusCode, encodingOf(response.Header), c
	}
}

func (c *responseCopy) Read(data []byte) (int, error) {
	n, err := c.ReadCloser.Read(data)
	c.data = append(c.data, data[:min(n, largestBody-len(c.data))]...)
	return n, err
}

// toolCall matches the type of a call, or the reason for stopping at one, in any of the APIs.
var toolCall = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`": ?"(tool_use|tool_calls|\w+_call)"`) })

func (c *responseCopy) read() reply {
	// A client may hang up at the last event, which cuts a compressed stream short.
	text, _ := decode(c.encoding, c.data)
	return reply{c.status, usageIn(text), toolCall().Match(text)}
}

// usageIn returns the usage of a JSON response or a stream of events.
// Anthropic gives it at a stream's start and amends it at the end, so later counts replace earlier ones.
func usageIn(response []byte) []byte {
	counts := map[string]json.RawMessage{}
	add := func(event []byte) {
		for _, usage := range gjson.GetManyBytes(event, "usage", "message.usage", "response.usage") {
			for name, count := range usage.Map() {
				if count.Type != gjson.Null {
					counts[name] = json.RawMessage(count.Raw)
				}
			}
		}
	}
	if bytes.HasPrefix(bytes.TrimSpace(response), []byte("{")) {
		add(response)
	} else {
		for line := range bytes.Lines(response) {
			if event, isData := bytes.CutPrefix(line, []byte("data:")); isData && bytes.Contains(event, []byte(`"usage"`)) {
				add(event)
			}
		}
	}
	usage, err := json.Marshal(counts)
	if err != nil || len(counts) == 0 {
		return nil
	}
	return usage
}
