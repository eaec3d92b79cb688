package transcript

import "strings"

const (
	anthropicText        = `{"type":"text","text":"%"}`
	anthropicInterrupted = `{"type":"tool_result","tool_use_id":%,"is_error":true,"content":"` + interruptedNote + `"}`
)

// anthropic writes a Messages request body, one message a line.
// The model comes last, so that a change of model leaves the bytes before it alone.
func (w *writer) anthropic() {
	ids := w.callIDs(anthropicID)
	rest := w.messages
	w.put("{")
	system := list{w: w, opening: func() { w.put(`"system":[`) }, separator: ","}
	for ; len(rest) > 0 && rest[0].role == System; rest = rest[1:] {
		if text := w.joinedText(rest[0]); text != nil {
			system.add(anthropicText, text)
		}
	}
	system.end("],\n")
	w.put(`"messages":[`)
	messages := list{w: w, opening: func() { w.put("\n") }, separator: ",\n"}
	for _, m := range rest {
		parts := w.anthropicMessage(&messages, m.role)
		for _, i := range m.items {
			w.anthropicPart(parts, i, ids[i])
		}
		parts.end("]}")
		results := w.anthropicMessage(&messages, Tool)
		for _, i := range m.results {
			w.anthropicResult(results, i, ids[i])
		}
		for _, i := range m.interrupted {
			results.add(anthropicInterrupted, quote(ids[i]))
		}
		results.end("]}")
	}
	w.put("\n]")
	if w.Context.Model != "" {
		w.put(`,"model":%`, quote(w.Context.Model))
	}
	w.put(`,"max_tokens":8192}` + "\n")
}

// anthropicMessage returns the content of a new message. Only replies have a role other than the user's.
func (w *writer) anthropicMessage(messages *list, role Role) *list {
	return &list{w: w, separator: ",", opening: func() {
		if role != Assistant {
			messages.add(`{"role":"user","content":[`)
			return
		}
		if !messages.open {
			messages.add(`{"role":"user","content":[`+anthropicText+`]}`, []byte(openingNote))
		}
		messages.add(`{"role":"assistant","content":[`)
	}}
}

// anthropicID replaces the characters that Anthropic refuses in a call id.
func anthropicID(id string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, id)
}

func (w *writer) anthropicPart(parts *list, i int, id string) {
	item := &w.Context.Items[i]
	switch item.Kind {
	case Text, Summary:
		if text := w.escaped(i); !isBlank(text) {
			parts.add(anthropicText, text)
		}
		return
	case Call:
		parts.add(`{"type":"tool_use","id":%,"name":%,"input":%}`, quote(id), quote(w.toolName(i)), w.arguments(i))
		return
	}
	t := scan(w.bytesOf(i, item.Whole), 3)
	defer t.release()
	switch {
	case item.Anthropic:
		anthropicThinking(parts, t.root())
	case item.Kind != Thinking && !w.anthropicMedia(parts, t.root()) && item.Role == User:
		parts.add(anthropicText, []byte(foreignNote))
	}
}

func anthropicThinking(parts *list, part value) {
	signature, redacted := anthropicSignature(part)
	switch {
	case part.get("thinking").isString() && part.get("signature").exists(), part.get("type").is("redacted_thinking"):
		parts.add("%", compact(part.raw()))
	case redacted:
		parts.add(`{"type":"redacted_thinking","data":%}`, compact(signature.raw()))
	default:
		parts.add(`{"type":"thinking","thinking":"%","signature":%}`, wellFormed(part.either("thinking", "text").inner()), compact(signature.raw()))
	}
}

// anthropicMedia writes an image, or a part that is already Anthropic's own, and reports whether it could.
func (w *writer) anthropicMedia(parts *list, part value) bool {
	kind := part.get("type")
	img, ok := imageOf(part)
	switch {
	case kind.is("document"), kind.is("search_result"), kind.endsWith("_tool_use"), kind.endsWith("_tool_result"),
		w.Format == Claude && kind.hasText() && !kind.is("text") && !kind.is("image"):
		parts.add("%", compact(part.raw()))
	case ok && img.data != nil:
		parts.add(`{"type":"image","source":{"type":"base64","media_type":"%","data":"%"}}`, img.mediaType, img.data)
	case ok:
		parts.add(`{"type":"image","source":{"type":"url","url":"%"}}`, img.url)
	default:
		return false
	}
	return true
}

func (w *writer) anthropicResult(results *list, i int, id string) {
	item := &w.Context.Items[i]
	results.add(`{"type":"tool_result","tool_use_id":%`, quote(id))
	if item.Failed {
		w.put(`,"is_error":true`)
	}
	text := w.escaped(i)
	if !item.Media {
		w.put(`,"content":"%"}`, text)
		return
	}
	parts := &list{w: w, opening: func() { w.put(`,"content":[`) }, separator: ","}
	if !isBlank(text) {
		parts.add(anthropicText, text)
	}
	content, whole := scan(w.bytesOf(i, item.Value), 3), scan(w.bytesOf(i, item.Whole), 5)
	defer content.release()
	defer whole.release()
	for _, media := range []value{content.root(), whole.root().get("state").get("attachments")} {
		for part := range media.elements {
			if !part.get("text").isString() && !w.anthropicMedia(parts, part) {
				parts.add(anthropicText, []byte(foreignNote))
			}
		}
	}
	parts.end("]")
	w.put("}")
}
