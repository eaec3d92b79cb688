package proxy

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"net/http"
	"regexp"
	"sync"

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

// toolCall matches the type of a call, or the reason for stopping at one, in any of the APIs.
var toolCall = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`": ?"(tool_use|tool_calls|\w+_call)"`)
})

// reply says what came of the request.
func (c *responseCopy) reply() sessions.Reply {
	// A client may hang up at the last event, which cuts a compressed stream short.
	text, _ := decode(c.encoding, c.data)
	answered := c.status/100 == 2
	return sessions.Reply{Answered: answered, Usage: usageIn(text), EndsTurn: answered && !toolCall().Match(text)}
}

// events yields the JSON objects of a response, whether or not it is a stream.
func events(response []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if bytes.HasPrefix(bytes.TrimSpace(response), []byte("{")) {
			yield(response)
			return
		}
		for line := range bytes.Lines(response) {
			event, isData := bytes.CutPrefix(line, []byte("data:"))
			if isData && !yield(event) {
				return
			}
		}
	}
}

// usageIn returns the provider's usage object, or nil if the response has none.
// Anthropic gives it at a stream's start and amends it at the end, so later counts replace earlier ones.
func usageIn(response []byte) []byte {
	counts := map[string]json.RawMessage{}
	for event := range events(response) {
		if !bytes.Contains(event, []byte(`"usage`)) {
			continue
		}
		for _, usage := range gjson.GetManyBytes(event, "usage", "message.usage", "response.usage") {
			for name, count := range usage.Map() {
				if count.Type != gjson.Null {
					counts[name] = json.RawMessage(count.Raw)
				}
			}
		}
	}
	usage, err := json.Marshal(counts)
	if err != nil || len(counts) == 0 {
		return nil
	}
	return usage
}
