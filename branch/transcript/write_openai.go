package transcript

import (
	"bytes"
	"slices"
)

// openAI writes an array of chat messages, one a line. The format has no place for thinking.
func (w *writer) openAI() {
	ids := w.callIDs(func(id string) string { return id })
	w.put("[")
	messages := list{w: w, opening: func() { w.put("\n") }, separator: ",\n"}
	for _, m := range w.messages {
		switch {
		case m.role == Assistant:
			w.openAIReply(&messages, m, ids)
		case m.role == User && slices.ContainsFunc(m.items, func(i int) bool { return w.Context.Items[i].Kind == Image }):
			w.openAIParts(&messages, m)
		default:
			if text := w.joinedText(m); text != nil {
				messages.add(`{"role":"%","content":"%"}`, []byte(roleNames[m.role]), text)
			}
		}
	}
	w.put("\n]\n")
}

var roleNames = [...]string{System: "system", User: "user", Assistant: "assistant", Tool: "tool"}

// joinedText returns a message's text, escaped, or nil if it has none.
func (w *writer) joinedText(m message) []byte {
	var texts [][]byte
	for _, i := range m.items {
		switch kind := w.Context.Items[i].Kind; {
		case kind == Text, kind == Summary:
			if text := w.escaped(i); !isBlank(text) {
				texts = append(texts, text)
			}
		case kind == Opaque && m.role == User:
			texts = append(texts, []byte(foreignNote))
		}
	}
	switch len(texts) {
	case 0:
		return nil
	case 1:
		return texts[0]
	}
	return bytes.Join(texts, []byte(`\n`))
}

func (w *writer) openAIParts(messages *list, m message) {
	parts := list{w: w, opening: func() { messages.add(`{"role":"user","content":[`) }, separator: ","}
	for _, i := range m.items {
		item := &w.Context.Items[i]
		if item.Kind == Text || item.Kind == Summary {
			if text := w.escaped(i); !isBlank(text) {
				parts.add(`{"type":"text","text":"%"}`, text)
			}
			continue
		}
		t := scan(w.bytesOf(i, item.Whole), 2)
		if img, ok := imageOf(t.root()); ok && item.Kind == Image {
			parts.add(`{"type":"image_url","image_url":{"url":"%"}}`, img.address())
		} else {
			parts.add(`{"type":"text","text":"` + foreignNote + `"}`)
		}
		t.release()
	}
	parts.end("]}")
}

func (w *writer) openAIReply(messages *list, m message, ids []string) {
	text := w.joinedText(m)
	calls := list{w: w, separator: ",", opening: func() {
		if text == nil {
			messages.add(`{"role":"assistant","content":null,"tool_calls":[`)
		} else {
			messages.add(`{"role":"assistant","content":"%","tool_calls":[`, text)
		}
	}}
	for _, i := range m.items {
		if w.Context.Items[i].Kind == Call {
			calls.add(`{"id":%,"type":"function","function":{"name":%,"arguments":%}}`, quote(ids[i]), quote(w.toolName(i)), quote(string(w.arguments(i))))
		}
	}
	calls.end("]}")
	if !calls.open && text != nil {
		messages.add(`{"role":"assistant","content":"%"}`, text)
	}
	for _, i := range m.results {
		messages.add(openAIResult, quote(ids[i]), w.escaped(i))
	}
	for _, i := range m.interrupted {
		messages.add(openAIResult, quote(ids[i]), []byte(interruptedNote))
	}
}

const openAIResult = `{"role":"tool","tool_call_id":%,"content":"%"}`
