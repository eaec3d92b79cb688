package transcript

import (
	"bytes"
	"slices"
	"strings"
)

// A request that is written for the API that it was made for keeps the fields and parts that we do not know.
// The lists below name those that we do know: the ones that the writers make themselves, and the ones that the API refuses.
var (
	anthropicMessageFields = strings.Fields("role content name type id model status phase refusal annotations stop_reason stop_sequence")
	anthropicPartFields    = strings.Fields("type text id name input tool_use_id content is_error source image_url annotations logprobs")
	imageFields            = strings.Fields("type source image_url detail url uri data mime mimeType media_type filename")
	anthropicBodyFields    = strings.Fields("system messages model")
	openAIMessageFields    = strings.Fields("role content tool_calls function_call tool_call_id type id model status phase refusal annotations is_error")
	openAIPartFields       = strings.Fields("type text id function custom image_url source citations annotations logprobs")
	// openAIReasoningFields are what providers require back in a tool loop.
	openAIReasoningFields = strings.Fields("reasoning_content reasoning reasoning_text reasoning_details reasoning_opaque thinking_blocks")

	anthropicPartTypes = strings.Fields("image document search_result tool_reference container_upload compaction")
	openAIPartTypes    = strings.Fields("image_url input_audio file input_image input_file")
	// logFields identify a message that an agent has logged, with notes of its own that no API takes.
	logFields = strings.Fields("timestamp usage extra agent message_type")
	// openAIBodyFields identify a request for OpenAI.
	openAIBodyFields = strings.Fields("input instructions max_completion_tokens stream_options response_format reasoning_effort parallel_tool_calls store")
)

// ownItems marks the items that may have been made for an API: those for which the latest record that shows its API shows that one.
// It looks only backwards, so that a longer history is written as the shorter one was.
func (w *writer) ownItems(api string) []bool {
	own := make([]bool, len(w.Context.Items))
	current := w.Format == Chat || w.Format == Claude && api == chatAnthropic
	for i := range own {
		record := w.Context.Items[i].Record
		switch kind := w.Entries[record].Type; {
		case w.Format != Chat, kind == "":
		case kind == chatSystem:
			current = api == chatAnthropic && bytes.HasPrefix(w.Pieces[record].Record, []byte(`"system"`))
		default:
			current = kind == api
		}
		own[i] = current
	}
	return own
}

// fields are members that pass through, each after a comma.
type fields struct {
	json    []byte
	written map[string]bool
}

// add takes those of an object's members that keep accepts and that are not there yet. Null is the same as absent.
func (f *fields) add(object value, keep func(key string) bool) {
	if !object.isObject() {
		return
	}
	for member := range object.children {
		if key := string(member.key()); member.exists() && keep(key) && !f.written[key] {
			if f.written == nil {
				f.written = map[string]bool{}
			}
			f.json, f.written[key] = append(f.json, filled(`,"%":%`, wellFormed(member.key()), compact(member.raw()))...), true
		}
	}
}

func allBut(known []string) func(string) bool {
	return func(key string) bool { return !slices.Contains(known, key) }
}

// partFields returns the fields of an item's part or call that pass through.
func (w *writer) partFields(i int, known []string) []byte {
	// A block that starts its record is a whole message.
	whole := w.Context.Items[i].Whole
	if !w.own[i] || whole.Start == 0 {
		return nil
	}
	t := scan(w.bytesOf(i, whole), 1)
	defer t.release()
	var f fields
	f.add(t.root(), allBut(known))
	return f.json
}

// resultTextFields returns the fields that pass through of a result's text parts, which are written as one.
func (w *writer) resultTextFields(i int, known []string) []byte {
	content := w.bytesOf(i, w.Context.Items[i].Value)
	if !w.own[i] || !bytes.HasPrefix(content, []byte("[")) {
		return nil
	}
	t := scan(content, 2)
	defer t.release()
	var f fields
	for part := range t.root().elements {
		if part.get("text").isString() {
			f.add(part, allBut(known))
		}
	}
	return f.json
}

// messageFields returns the fields that pass through of the messages that hold the items. A logged message gives only the required ones.
func (w *writer) messageFields(items []int, known, required []string) []byte {
	var f fields
	previous := -1
	for _, i := range items {
		if record := w.Context.Items[i].Record; w.Format == Chat && w.own[i] && record != previous {
			t := scan(w.Pieces[record].Record, 1)
			logged := t.root().either(logFields...).exists()
			f.add(t.root(), func(key string) bool {
				return slices.Contains(required, key) || !logged && !slices.Contains(known, key)
			})
			t.release()
			previous = record
		}
	}
	return f.json
}

// anthropicSettings returns the members that end a Messages request: all the source's own, if it was one.
func (w *writer) anthropicSettings() []byte {
	const defaultLimit = `,"max_tokens":8192`
	if w.Format != Chat || w.Lines || slices.Contains(w.own, false) {
		return []byte(defaultLimit)
	}
	var envelope []byte
	for i, piece := range w.Pieces {
		if envelope = append(envelope, piece.Gap...); w.Entries[i].Type == chatSystem {
			envelope = append(envelope, `"system":`...)
		}
		envelope = append(envelope, '0')
	}
	t := scan(bytes.TrimPrefix(append(envelope, w.Tail...), byteOrderMark), probeDepth)
	defer t.release()
	body := t.root()
	if !body.get("messages").exists() {
		body = wrappedRequest(body)
	}
	if !body.either("model", "max_tokens").exists() || body.either(openAIBodyFields...).exists() || body.either(logFields...).exists() ||
		body.get("tools").first().get("function").exists() {
		return []byte(defaultLimit)
	}
	var f fields
	if f.add(body, allBut(anthropicBodyFields)); !f.written["max_tokens"] {
		return append(f.json, defaultLimit...)
	}
	return f.json
}

func isAnthropicPart(kind value) bool {
	return kind.endsWith("_tool_use") || kind.endsWith("_tool_result") || slices.ContainsFunc(anthropicPartTypes, kind.is)
}
