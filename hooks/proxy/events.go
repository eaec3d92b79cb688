package proxy

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"

	"github.com/tidwall/gjson"
)

// eventsIn returns the JSON objects of a response, whether or not it is a stream. The response may be cut short.
func eventsIn(response []byte) [][]byte {
	switch text := bytes.TrimSpace(response); {
	case bytes.HasPrefix(response, []byte{0}):
		// A frame starts with its length, and none reaches 16 MiB.
		return bedrockEvents(response)
	case bytes.HasPrefix(text, []byte("{")):
		return [][]byte{text}
	case bytes.HasPrefix(text, []byte("[")):
		return listedEvents(text)
	default:
		return serverSentEvents(text)
	}
}

func serverSentEvents(stream []byte) [][]byte {
	var events [][]byte
	for line := range bytes.Lines(stream) {
		if event, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			events = append(events, event)
		}
	}
	return events
}

// listedEvents reads the list that Gemini streams unless it is asked for server-sent events.
func listedEvents(list []byte) [][]byte {
	var events [][]byte
	for _, event := range gjson.ParseBytes(list).Array() {
		events = append(events, []byte(event.Raw))
	}
	return events
}

// bedrockEvents reads AWS's binary event stream. A frame has its own length, that of its headers and a checksum,
// in four bytes each. Then come the headers, the payload and another checksum.
func bedrockEvents(stream []byte) [][]byte {
	const preludeSize, checksumSize = 12, 4
	var events [][]byte
	for len(stream) >= preludeSize {
		size := int64(binary.BigEndian.Uint32(stream))
		payloadStart := preludeSize + int64(binary.BigEndian.Uint32(stream[4:]))
		payloadEnd := size - checksumSize
		if size > int64(len(stream)) || payloadStart > payloadEnd {
			break
		}
		event := stream[payloadStart:payloadEnd]
		// Converse has events of its own. InvokeModel wraps the model's.
		if wrapped := gjson.GetBytes(event, "bytes"); wrapped.Exists() {
			event, _ = base64.StdEncoding.DecodeString(wrapped.Str)
		}
		events = append(events, event)
		stream = stream[size:]
	}
	return events
}
