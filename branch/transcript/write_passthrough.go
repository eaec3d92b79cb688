package transcript

import (
	"bytes"
	"slices"
	"strings"
)

// A request that is written for the API that it was made for keeps the fields and parts that we do not know.
// The lists below name those that we do know: the ones that the writers make, and the ones that the API refuses.
var (
	anthropicMessageFields = strings.Fields(`role content name type id model status phase refusal annotations
		stop_reason stop_sequence`)
	anthropicPartFields = strings.Fields(`type text id name input tool_use_id content is_error source image_url
		annotations logprobs`)
	anthropicBodyFields = strings.Fields(`system messages model`)
	imageFields         = strings.Fields(`type source image_url detail url uri data mime mimeType media_type filename`)
	openAIMessageFields = strings.Fields(`role content tool_calls function_call tool_call_id type id model status phase
		refusal annotations is_error`)
	openAIPartFields = strings.Fields(`type text id function custom image_url source citations annotations logprobs`)
	openAIPartTypes  = strings.Fields(`image_url input_audio file input_image input_file`)

	// logFields identify a message that an agent has logged, with notes of its own that no API takes.
	logFields = strings.Fields(`timestamp usage extra agent message_type`)
	// openAIBodyFields identify a request for OpenAI.
	openAIBodyFields = strings.Fields(`input instructions max_completion_tokens stream_options response_format
		reasoning_effort parallel_tool_calls store`)
)

// itemsMadeFor marks the items that may have been made for an API. In a message list, an item goes by the latest
// record that shows its API. Only earlier records count, so that a longer history is written as the shorter one was.
func (w *writer) itemsMadeFor(api string) []bool {
	if w.Format != Chat {
		return slices.Repeat([]bool{w.rules.api == api}, len(w.Context.Items))
	}
	isMadeFor := make([]bool, len(w.Context.Items))
	current := true
	for i := range isMadeFor {
		record := w.Context.Items[i].Record
		switch shown := w.Entries[record].Type; shown {
		case "":
		case chatSystem:
			current = api == apiAnthropic && bytes.HasPrefix(w.Pieces[record].Record, []byte(`"system"`))
		default:
			current = shown == api
		}
		isMadeFor[i] = current
	}
	return isMadeFor
}

// extraFields collects the members that pass through, each after a comma.
type extraFields struct {
	json    []byte
	written map[string]bool
}

// add takes those of an object's members that keep accepts and that are not there yet. Null is the same as absent.
func (f *extraFields) add(object value, keep func(key string) bool) {
	if !object.isObject() {
		return
	}
	for member := range object.children {
		key := string(member.key())
		if !member.exists() || !keep(key) || f.written[key] {
			continue
		}
		if f.written == nil {
			f.written = map[string]bool{}
		}
		f.written[key] = true
		f.json = append(f.json, fill(`,"%":%`, wellFormed(member.key()), compact(member.raw()))...)
	}
}

func allBut(known []string) func(string) bool {
	return func(key string) bool { return !slices.Contains(known, key) }
}

// partFields returns the fields of an item's part or call that pass through.
func (w *writer) partFields(i int, known []string) []byte {
	item := &w.Context.Items[i]
	if !w.isSameAPI[i] || item.isWholeRecord() {
		return nil
	}
	t := scan(w.bytesOf(i, item.Whole), 1)
	defer t.release()
	var fields extraFields
	fields.add(t.root(), allBut(known))
	return fields.json
}

// resultTextFields returns the fields that pass through of a result's text parts, which are written as one.
func (w *writer) resultTextFields(i int, known []string) []byte {
	content := w.bytesOf(i, w.Context.Items[i].Value)
	if !w.isSameAPI[i] || !bytes.HasPrefix(content, []byte("[")) {
		return nil
	}
	t := scan(content, 2)
	defer t.release()
	var fields extraFields
	for part := range t.root().elements {
		if part.get("text").isString() {
			fields.add(part, allBut(known))
		}
	}
	return fields.json
}

// messageFields returns the fields that pass through of the messages that hold the items.
// A logged message gives only the required ones.
func (w *writer) messageFields(items []int, known, required []string) []byte {
	if w.Format != Chat {
		return nil
	}
	var fields extraFields
	previous := -1
	for _, i := range items {
		record := w.Context.Items[i].Record
		if !w.isSameAPI[i] || record == previous {
			continue
		}
		previous = record
		t := scan(w.Pieces[record].Record, 1)
		isLogged := t.root().either(logFields...).exists()
		fields.add(t.root(), func(key string) bool {
			return slices.Contains(required, key) || !isLogged && !slices.Contains(known, key)
		})
		t.release()
	}
	return fields.json
}

// anthropicSettings returns the members that end a Messages request: all the source's own, if it was one.
func (w *writer) anthropicSettings() extraFields {
	var fields extraFields
	if w.Format == Chat && !w.Lines && !slices.Contains(w.isSameAPI, false) {
		envelope := w.envelope()
		t := scan(envelope[skipGap(envelope, 0):], probeDepth)
		defer t.release()
		body := t.root()
		if !body.get("messages").exists() {
			body = wrappedRequest(body)
		}
		if isAnthropicBody(body) {
			fields.add(body, allBut(anthropicBodyFields))
		}
	}
	if !fields.written["max_tokens"] {
		fields.json = append(fields.json, `,"max_tokens":8192`...)
	}
	return fields
}

// envelope returns the source document with a zero in place of each record.
func (w *writer) envelope() []byte {
	var envelope []byte
	for i, piece := range w.Pieces {
		envelope = append(envelope, piece.Gap...)
		if w.Entries[i].Type == chatSystem {
			envelope = append(envelope, `"system":`...)
		}
		envelope = append(envelope, '0')
	}
	return append(envelope, w.Tail...)
}

func isAnthropicBody(body value) bool {
	isForOpenAI := body.either(openAIBodyFields...).exists() || body.get("tools").first().get("function").exists()
	isLogged := body.either(logFields...).exists()
	return body.either("model", "max_tokens", "anthropic_version").exists() && !isForOpenAI && !isLogged
}
