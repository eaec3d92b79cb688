package transcript

import (
	"bytes"
	"slices"
)

const (
	openAIResult = `{"role":"tool","tool_call_id":%,"content":"%"}`
	// openAIIDLength is the longest call id that Chat Completions takes.
	openAIIDLength = 40
)

var roleNames = [...]string{System: "system", User: "user", Assistant: "assistant", Tool: "tool"}

// openAI writes an array of chat messages, one a line. The format has no place for another API's thinking.
func (w *writer) openAI() {
	w.own = w.ownItems(chatOpenAI)
	// Many providers speak this format, and only OpenAI limits ids. An id that came from such a provider may carry its state,
	// so it stays whole.
	w.ids = w.callIDs(func(i int, id string) string {
		if w.own[i] {
			return id
		}
		return fitID(id, openAIIDLength)
	})
	w.put("[")
	messages := list{w: w, opening: func() { w.put("\n") }, separator: ",\n"}
	for _, m := range w.messages {
		if m.role == Assistant {
			w.openAIReply(&messages, m)
		} else if content := w.openAIContent(m); content != nil {
			messages.add(`{"role":"%","content":%%}`, []byte(roleNames[m.role]), content, w.messageFields(m.items, openAIMessageFields, nil))
		}
	}
	w.put("\n]\n")
}

// openAIContent returns a message's content, or nil if it has none. It is one string unless a part is more than text.
func (w *writer) openAIContent(m message) []byte {
	var texts, parts [][]byte
	plain := true
	for _, i := range m.items {
		var text, part, fields []byte
		switch item := &w.Context.Items[i]; {
		case item.isLaterResult():
			text = slices.Concat([]byte(laterNote), escape(w.ids[i]), []byte(`]\n`), w.escaped(i))
		case item.Kind == Text, item.Kind == Summary:
			text, fields = w.escaped(i), w.partFields(i, openAIPartFields)
		case item.Kind == Image, item.Kind == Opaque:
			if part = w.openAIMedia(i); part == nil && m.role == User {
				text = []byte(foreignNote)
			}
		}
		switch {
		case part != nil:
			parts, plain = append(parts, part), false
		case !isBlank(text):
			texts, plain = append(texts, text), plain && fields == nil
			parts = append(parts, filled(textPart, text, fields))
		}
	}
	switch {
	case parts == nil:
		return nil
	case plain:
		return filled(`"%"`, bytes.Join(texts, []byte(`\n`)))
	}
	return filled(`[%]`, bytes.Join(parts, []byte(",")))
}

// openAIMedia returns a user's image, or a part that may be OpenAI's own, or else nil.
func (w *writer) openAIMedia(i int) []byte {
	item := &w.Context.Items[i]
	t := scan(w.bytesOf(i, item.Whole), 2)
	defer t.release()
	kind := t.root().get("type")
	img, ok := imageOf(t.root())
	switch {
	case w.own[i] && t.root().get("image_url").isObject(), w.own[i] && item.Kind == Opaque && item.Whole.Start > 0 && kind.hasText() && !isAnthropicPart(kind):
		return compact(t.root().raw())
	case ok && item.Kind == Image && item.Role == User:
		return filled(`{"type":"image_url","image_url":{"url":"%"}}`, img.address())
	}
	return nil
}

func (w *writer) openAIReply(messages *list, m message) {
	content := w.openAIContent(m)
	known, required := openAIMessageFields, openAIReasoningFields
	if m.lostThinking {
		known, required = slices.Concat(known, required), nil
	}
	fields := w.messageFields(m.items, known, required)
	calls := list{w: w, separator: ",", opening: func() {
		if content == nil {
			content = []byte("null")
		}
		messages.add(`{"role":"assistant","content":%%,"tool_calls":[`, content, fields)
	}}
	for _, i := range m.items {
		if item := &w.Context.Items[i]; item.Kind == Call {
			var callFields []byte
			// A call in the old "function_call" field has no id, and no other field.
			if item.CallID != "" || item.SignatureSize > 0 {
				callFields = w.partFields(i, openAIPartFields)
			}
			calls.add(`{"id":%,"type":"function","function":{"name":%,"arguments":%}%}`, quote(w.ids[i]), quote(w.toolName(i)), quote(string(w.arguments(i))), callFields)
		}
	}
	calls.end("]}")
	if !calls.open && content != nil {
		messages.add(`{"role":"assistant","content":%%}`, content, fields)
	}
	for _, i := range m.results {
		syntax, inner := `{"role":"tool","tool_call_id":%,"content":"%%"%}`, w.resultTextFields(i, openAIPartFields)
		if inner != nil {
			syntax = `{"role":"tool","tool_call_id":%,"content":[` + textPart + `]%}`
		}
		messages.add(syntax, quote(w.ids[i]), w.escaped(i), inner, w.messageFields([]int{i}, openAIMessageFields, nil))
	}
	for _, i := range m.interrupted {
		messages.add(openAIResult, quote(w.ids[i]), []byte(interruptedNote))
	}
}
