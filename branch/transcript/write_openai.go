package transcript

import (
	"bytes"
	"slices"
)

// openAIIDLength is the longest call id that Chat Completions takes.
const openAIIDLength = 40

// openAI writes an array of chat messages, one a line. The format has no place for another API's thinking.
func (w *writer) openAI() {
	w.isSameAPI = w.itemsMadeFor(apiOpenAI)
	w.ids = w.callIDs(func(i int, id string) string {
		// Many providers speak this format, and only OpenAI limits ids. Another's may carry its state, so it stays whole.
		if w.isSameAPI[i] {
			return id
		}
		return shortenID(id, openAIIDLength)
	})
	w.put("[")
	messages := w.listAfter("\n", ",\n")
	for _, m := range w.messages {
		if m.role == Assistant {
			w.openAIReply(messages, m)
			w.openAIResults(messages, m)
		} else if content := w.openAIContent(m); content != nil {
			fields := w.messageFields(m.items, openAIMessageFields, nil)
			messages.add(`{"role":"%","content":%%}`, []byte(roleNames[m.role]), content, fields)
		}
	}
	w.put("\n]\n")
}

// openAIContent returns a message's content, or nil if it has none. It is one string unless a part is more than text.
func (w *writer) openAIContent(m message) []byte {
	var texts, parts [][]byte
	isPlain := true
	for _, i := range m.items {
		if media := w.openAIMedia(i); media != nil {
			parts = append(parts, media)
			isPlain = false
			continue
		}
		text, fields := w.openAIText(i)
		if isBlank(text) {
			continue
		}
		texts = append(texts, text)
		parts = append(parts, fill(textPart, text, fields))
		isPlain = isPlain && fields == nil
	}
	switch {
	case parts == nil:
		return nil
	case isPlain:
		return fill(`"%"`, bytes.Join(texts, []byte(`\n`)))
	}
	return fill(`[%]`, bytes.Join(parts, []byte(",")))
}

// openAIText returns the escaped text that stands for an item, if any, and the fields of its part that pass through.
func (w *writer) openAIText(i int) (text, fields []byte) {
	switch item := &w.Context.Items[i]; {
	case item.isLaterResult():
		return fill(laterResultNote, escape(w.ids[i]), w.escaped(i)), nil
	case item.Kind == Text, item.Kind == Summary:
		return w.escaped(i), w.partFields(i, openAIPartFields)
	case item.isMedia() && item.Role == User:
		return []byte(leftOutNote), nil
	}
	return nil, nil
}

func (b *Block) isMedia() bool { return b.Kind == Image || b.Kind == Opaque }

// openAIMedia returns a user's image, or a part that may be OpenAI's own, or else nil.
func (w *writer) openAIMedia(i int) []byte {
	item := &w.Context.Items[i]
	if !item.isMedia() {
		return nil
	}
	t := scan(w.bytesOf(i, item.Whole), 3)
	defer t.release()
	part := t.root()
	if w.isSameAPI[i] && mayBeOpenAIPart(item, part) {
		return compact(part.raw())
	}
	if img, isPortable := imageOf(part); isPortable && item.Kind == Image && item.Role == User {
		return fill(`{"type":"image_url","image_url":{"url":"%"}}`, img.address())
	}
	return nil
}

func mayBeOpenAIPart(item *Item, part value) bool {
	if part.get("image_url").isObject() {
		return true
	}
	kind := part.get("type")
	isUnknownPart := item.Kind == Opaque && !item.isWholeRecord() && kind.hasText()
	return isUnknownPart && !isAnthropicMedia(kind)
}

func (w *writer) openAIReply(messages *lazyList, m message) {
	content := w.openAIContent(m)
	fields := w.openAIReplyFields(m)
	var calls [][]byte
	for _, i := range m.items {
		if w.Context.Items[i].Kind == Call {
			calls = append(calls, w.openAICall(i))
		}
	}
	if calls == nil {
		if content != nil {
			messages.add(`{"role":"assistant","content":%%}`, content, fields)
		}
		return
	}
	if content == nil {
		content = []byte("null")
	}
	messages.add(`{"role":"assistant","content":%%,"tool_calls":[%]}`, content, fields, bytes.Join(calls, []byte(",")))
}

// openAIReplyFields returns the fields of a reply that pass through. Its reasoning is among them, unless it is dropped.
func (w *writer) openAIReplyFields(m message) []byte {
	if m.lostThinking {
		return w.messageFields(m.items, slices.Concat(openAIMessageFields, openAIReasoningFields), nil)
	}
	return w.messageFields(m.items, openAIMessageFields, openAIReasoningFields)
}

func (w *writer) openAICall(i int) []byte {
	var fields []byte
	// A call in the old "function_call" field has no id, and no other field.
	if item := &w.Context.Items[i]; item.CallID != "" || item.SignatureSize > 0 {
		fields = w.partFields(i, openAIPartFields)
	}
	return fill(`{"id":%,"type":"function","function":{"name":%,"arguments":%}%}`,
		quote(w.ids[i]), quote(w.toolName(i)), quote(string(w.arguments(i))), fields)
}

func (w *writer) openAIResults(messages *lazyList, m message) {
	for _, i := range m.results {
		id := quote(w.ids[i])
		fields := w.messageFields([]int{i}, openAIMessageFields, nil)
		if textFields := w.resultTextFields(i, openAIPartFields); textFields != nil {
			const withParts = `{"role":"tool","tool_call_id":%,"content":[` + textPart + `]%}`
			messages.add(withParts, id, w.escaped(i), textFields, fields)
		} else {
			messages.add(`{"role":"tool","tool_call_id":%,"content":"%"%}`, id, w.escaped(i), fields)
		}
	}
	for _, i := range m.interrupted {
		messages.add("%", interruptedOpenAICall(value{}, w.ids[i]))
	}
}
