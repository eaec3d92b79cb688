package transcript

import (
	"bytes"
	"slices"
	"strings"
)

const (
	anthropicInterrupted = `{"type":"tool_result","tool_use_id":%,"is_error":true,"content":"` + interruptedNote + `"}`
	// anthropicIDLength is the longest call id that Messages takes.
	anthropicIDLength = 64
)

// anthropic writes a Messages request body, one message a line.
// The model comes last, so that a change of model leaves the bytes before it alone.
func (w *writer) anthropic() {
	w.own, w.ids = w.ownItems(chatAnthropic), w.callIDs(func(_ int, id string) string { return fitID(anthropicID(id), anthropicIDLength) })
	rest := w.messages
	w.put("{")
	system := list{w: w, opening: func() { w.put(`"system":[`) }, separator: ","}
	for ; len(rest) > 0 && rest[0].role == System; rest = rest[1:] {
		w.anthropicSystem(&system, rest[0])
	}
	system.end("],\n")
	w.put(`"messages":[`)
	messages := list{w: w, opening: func() { w.put("\n") }, separator: ",\n"}
	for _, m := range rest {
		parts := w.anthropicMessage(&messages, m.role, m.items)
		for _, i := range m.items {
			w.anthropicPart(parts, i)
		}
		parts.end("]}")
		results := w.anthropicMessage(&messages, Tool, m.results)
		for _, i := range m.results {
			w.anthropicResult(results, i)
		}
		for _, i := range m.interrupted {
			results.add(anthropicInterrupted, quote(w.ids[i]))
		}
		results.end("]}")
	}
	w.put("\n]")
	if w.Context.Model != "" {
		w.put(`,"model":%`, quote(w.Context.Model))
	}
	w.put("%}\n", w.anthropicSettings())
}

// anthropicSystem adds a message to the system prompt. A request's own parts stay apart, since each may end what is cached.
func (w *writer) anthropicSystem(system *list, m message) {
	var texts [][]byte
	for _, i := range m.items {
		if text := w.escaped(i); w.Format == Chat && w.own[i] && !isBlank(text) {
			system.add(textPart, text, w.partFields(i, anthropicPartFields))
		} else if !isBlank(text) {
			texts = append(texts, text)
		}
	}
	if texts != nil {
		system.add(textPart, bytes.Join(texts, []byte(`\n`)), nil)
	}
}

// anthropicMessage returns the content of a new message. A system message is sent as the user's, which every model takes,
// unless it has fields of its own.
func (w *writer) anthropicMessage(messages *list, role Role, items []int) *list {
	return &list{w: w, separator: ",", opening: func() {
		fields := w.messageFields(items, anthropicMessageFields, nil)
		if role == Tool || role == System && fields == nil {
			role = User
		}
		if role == Assistant && !messages.open {
			messages.add(`{"role":"user","content":[`+textPart+`]}`, []byte(openingNote), nil)
		}
		messages.add(`{"role":"%"%,"content":[`, []byte(roleNames[role]), fields)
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

func (w *writer) anthropicPart(parts *list, i int) {
	item := &w.Context.Items[i]
	switch {
	case item.isLaterResult():
		w.anthropicResult(parts, i)
	case item.Kind == Text, item.Kind == Summary:
		if text := w.escaped(i); !isBlank(text) {
			parts.add(textPart, text, w.partFields(i, anthropicPartFields))
		}
	case item.Kind == Call:
		parts.add(`{"type":"tool_use","id":%,"name":%,"input":%%}`, quote(w.ids[i]), quote(w.toolName(i)), w.arguments(i), w.partFields(i, anthropicPartFields))
	case item.Kind != Thinking || item.Anthropic:
		t := scan(w.bytesOf(i, item.Whole), 3)
		defer t.release()
		if item.Anthropic {
			anthropicThinking(parts, t.root())
		} else if (item.Whole.Start == 0 || !anthropicMedia(parts, t.root(), w.own[i])) && item.Role == User {
			parts.add(textPart, []byte(foreignNote), nil)
		}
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

// anthropicMedia writes an image, or a part that may be Anthropic's own, and reports whether it could.
func anthropicMedia(parts *list, part value, own bool) bool {
	kind := part.get("type")
	img, ok := imageOf(part)
	var f fields
	if own {
		f.add(part, allBut(imageFields))
	}
	switch {
	case own && !ok && part.get("source").get("type").exists(),
		!isImage(part) && (isAnthropicPart(kind) && !part.get("encrypted_content").exists() ||
			own && kind.hasText() && !kind.is("text") && !slices.ContainsFunc(openAIPartTypes, kind.is)):
		parts.add("%", compact(part.raw()))
	case ok && img.data != nil:
		parts.add(`{"type":"image","source":{"type":"base64","media_type":"%","data":"%"}%}`, img.mediaType, img.data, f.json)
	case ok:
		parts.add(`{"type":"image","source":{"type":"url","url":"%"}%}`, img.url, f.json)
	default:
		return false
	}
	return true
}

func (w *writer) anthropicResult(results *list, i int) {
	item := &w.Context.Items[i]
	fields := w.partFields(i, anthropicPartFields)
	results.add(`{"type":"tool_result","tool_use_id":%%`, quote(w.ids[i]), fields)
	// A request may say that a call failed in one way only.
	if item.Failed && !bytes.Contains(fields, []byte(`,"status":"`)) {
		w.put(`,"is_error":true`)
	}
	text, textFields := w.escaped(i), w.resultTextFields(i, anthropicPartFields)
	if !item.Media && textFields == nil {
		w.put(`,"content":"%"}`, text)
		return
	}
	parts := &list{w: w, opening: func() { w.put(`,"content":[`) }, separator: ","}
	if !isBlank(text) {
		parts.add(textPart, text, textFields)
	}
	content, whole := scan(w.bytesOf(i, item.Value), 3), scan(w.bytesOf(i, item.Whole), 5)
	defer content.release()
	defer whole.release()
	for _, media := range []value{content.root(), whole.root().get("state").get("attachments")} {
		for part := range media.elements {
			if !isTextPart(part) && !anthropicMedia(parts, part, w.own[i]) {
				parts.add(textPart, []byte(foreignNote), nil)
			}
		}
	}
	parts.end("]")
	w.put("}")
}
