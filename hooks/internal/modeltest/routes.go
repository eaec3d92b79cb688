package modeltest

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/tidwall/sjson"
)

// A route is what a URL says of a request.
type route struct {
	api
	// model is set where the path names it.
	model string
	// stream is set where the path asks for a stream. Elsewhere the body may.
	stream func(http.ResponseWriter, []object)
}

func routeOf(u *url.URL) (_ route, found bool) {
	folder, last := path.Split(u.Path)
	model, method, _ := strings.Cut(last, ":")
	switch {
	case last == "messages":
		return route{api: messagesAPI}, true
	case last == "responses":
		return route{api: responsesAPI}, true
	case strings.HasSuffix(u.Path, "/chat/completions"):
		return route{api: chatAPI}, true
	case last == "invoke":
		return route{messagesAPI, path.Base(folder), nil}, true
	case last == "invoke-with-response-stream":
		return route{messagesAPI, path.Base(folder), streamFrames}, true
	case strings.HasSuffix(method, "awPredict") && model != "count-tokens":
		return route{messagesAPI, model, nil}, true
	case method == "generateContent":
		return route{geminiAPI, model, nil}, true
	case method == "streamGenerateContent" && u.Query().Get("alt") == "sse":
		return route{geminiAPI, model, streamEvents}, true
	case method == "streamGenerateContent":
		return route{geminiAPI, model, streamList}, true
	}
	return route{}, false
}

// withModel puts the path's model into a body, where the APIs' readers look for it.
func (r route) withModel(body []byte) []byte {
	if r.model == "" {
		return body
	}
	body, _ = sjson.SetBytes(body, "model", r.model)
	return body
}

func streamEvents(w http.ResponseWriter, events []object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if kind, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func streamList(w http.ResponseWriter, events []object) { fmt.Fprint(w, encode(events)) }

// streamFrames writes AWS's binary event stream.
func streamFrames(w http.ResponseWriter, events []object) {
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	const stringType, overhead = 7, 16
	var headers []byte
	for name, value := range map[string]string{":event-type": "chunk", ":message-type": "event"} {
		headers = append(append(headers, byte(len(name))), name...)
		headers = append(append(headers, stringType, 0, byte(len(value))), value...)
	}
	for _, event := range events {
		payload := encode(object{"bytes": []byte(encode(event))})
		frame := binary.BigEndian.AppendUint32(nil, uint32(overhead+len(headers)+len(payload)))
		frame = binary.BigEndian.AppendUint32(frame, uint32(len(headers)))
		frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
		frame = append(append(frame, headers...), payload...)
		frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
		_, _ = w.Write(frame)
	}
}
