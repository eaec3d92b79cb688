package transcript

import (
	"bytes"
	"strings"
	"unicode"
)

// anthropicIDLength is the longest call id that Messages takes.
const anthropicIDLength = 64

// anthropic writes a Messages request body, one message a line.
// The model comes last, so that a change of model leaves the bytes before it alone.
func (w *writer) anthropic() {
	w.isSameAPI = w.itemsMadeFor(apiAnthropic)
	w.ids = w.callIDs(func(_ int, id string) string { return anthropicID(id) })
	w.put("{")

	rest := w.messages
	system := w.listAfter(`"system":[`, ",")
	for len(rest) > 0 && rest[0].role == System {
		w.anthropicSystem(system, rest[0])
		rest = rest[1:]
	}
	system.end("],\n")

	w.put(`"messages":[`)
	messages := w.listAfter("\n", ",\n")
	for _, m := range rest {
		w.anthropicExchange(messages, m)
	}
	w.put("\n]")

	settings := w.anthropicSettings()
	// Vertex AI and Bedrock want a version in the body, and refuse a model there.
	hasModel := w.Context.Model != "" && !IsOnlyFamily(w.Context.Model)
	if hasModel && !settings.written["anthropic_version"] {
		w.put(`,"model":%`, quote(w.Context.Model))
	}
	w.put("%}\n", settings.json)
}

// anthropicID shortens a call id, and replaces the characters that Anthropic refuses in one.
func anthropicID(id string) string {
	id = strings.Map(func(r rune) rune {
		isAllowed := r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r)
		if r > unicode.MaxASCII || !isAllowed {
			return '_'
		}
		return r
	}, id)
	return shortenID(id, anthropicIDLength)
}

// anthropicSystem adds a message to the system prompt.
// A request's own parts stay apart, since each may end what is cached. Other texts are joined.
func (w *writer) anthropicSystem(system *lazyList, m message) {
	var texts [][]byte
	for _, i := range m.items {
		switch text := w.escaped(i); {
		case isBlank(text):
		case w.Format == Chat && w.isSameAPI[i]:
			system.add(textPart, text, w.partFields(i, anthropicPartFields))
		default:
			texts = append(texts, text)
		}
	}
	if texts != nil {
		system.add(textPart, bytes.Join(texts, []byte(`\n`)), nil)
	}
}

// anthropicExchange writes a message, and then one with the results of its calls.
func (w *writer) anthropicExchange(messages *lazyList, m message) {
	parts := w.anthropicMessage(messages, m.role, m.items)
	for _, i := range m.items {
		w.anthropicPart(parts, i)
	}
	parts.end("]}")

	results := w.anthropicMessage(messages, Tool, m.results)
	for _, i := range m.results {
		w.anthropicResult(results, i)
	}
	for _, i := range m.interrupted {
		results.add("%", interruptedAnthropicCall(value{}, w.ids[i]))
	}
	results.end("]}")
}

// anthropicMessage returns the list for the parts of a new message.
func (w *writer) anthropicMessage(messages *lazyList, role Role, items []int) *lazyList {
	open := func() {
		fields := w.messageFields(items, anthropicMessageFields, nil)
		// Not every model takes a system message, so it is sent as the user's unless it has fields of its own.
		if role == Tool || role == System && fields == nil {
			role = User
		}
		if role == Assistant && !messages.isOpen {
			messages.add(userMessageOfParts, fill(textPart, []byte(openingNote), nil))
		}
		messages.add(`{"role":"%"%,"content":[`, []byte(roleNames[role]), fields)
	}
	return &lazyList{w: w, open: open, separator: ","}
}

func (w *writer) anthropicPart(parts *lazyList, i int) {
	item := &w.Context.Items[i]
	switch {
	case item.isLaterResult():
		w.anthropicResult(parts, i)
	case item.Kind == Text, item.Kind == Summary:
		if text := w.escaped(i); !isBlank(text) {
			parts.add(textPart, text, w.partFields(i, anthropicPartFields))
		}
	case item.Kind == Call:
		parts.add(`{"type":"tool_use","id":%,"name":%,"input":%%}`,
			quote(w.ids[i]), quote(w.toolName(i)), w.arguments(i), w.partFields(i, anthropicPartFields))
	case item.Kind == Thinking:
		if item.Anthropic {
			parts.add("%", anthropicThinking(w.bytesOf(i, item.Whole)))
		}
	default:
		t := scan(w.bytesOf(i, item.Whole), 3)
		defer t.release()
		if media := anthropicMedia(t.root(), w.isSameAPI[i]); media != nil && !item.isWholeRecord() {
			parts.add("%", media)
		} else if item.Role == User {
			parts.add(textPart, []byte(leftOutNote), nil)
		}
	}
}

// anthropicThinking returns a part with Anthropic's signature, however a host has kept it.
func anthropicThinking(raw []byte) []byte {
	t := scan(raw, 3)
	defer t.release()
	part := t.root()
	isAnthropics := part.get("thinking").isString() && part.get("signature").exists()
	if isAnthropics || part.get("type").is("redacted_thinking") {
		return compact(raw)
	}
	signature, isRedacted := anthropicSignature(part)
	if isRedacted {
		return fill(`{"type":"redacted_thinking","data":%}`, compact(signature.raw()))
	}
	text := wellFormed(part.either("thinking", "text").inner())
	return fill(`{"type":"thinking","thinking":"%","signature":%}`, text, compact(signature.raw()))
}

// anthropicMedia returns an image, or a part that may be Anthropic's own, or else nil.
func anthropicMedia(part value, isSameAPI bool) []byte {
	img, isPortable := imageOf(part)
	hasOwnSource := isSameAPI && !isPortable && part.get("source").get("type").exists()
	if hasOwnSource || mayBeAnthropicPart(part, isSameAPI) {
		return compact(part.raw())
	}
	if !isPortable {
		return nil
	}
	var fields extraFields
	if isSameAPI {
		fields.add(part, allBut(imageFields))
	}
	if img.data == nil {
		return fill(`{"type":"image","source":{"type":"url","url":"%"}%}`, img.url, fields.json)
	}
	const inline = `{"type":"image","source":{"type":"base64","media_type":"%","data":"%"}%}`
	return fill(inline, img.mediaType, img.data, fields.json)
}

// mayBeAnthropicPart reports whether a part that is no image can pass through as it is.
func mayBeAnthropicPart(part value, isSameAPI bool) bool {
	kind := part.get("type")
	switch {
	case isImage(part), !kind.hasText():
		return false
	case isAnthropicMedia(kind) && !part.get("encrypted_content").exists():
		return true
	}
	return isSameAPI && !kind.is("text") && !kind.isOneOf(openAIPartTypes...)
}

func (w *writer) anthropicResult(results *lazyList, i int) {
	item := &w.Context.Items[i]
	fields := w.partFields(i, anthropicPartFields)
	results.add(`{"type":"tool_result","tool_use_id":%%`, quote(w.ids[i]), fields)
	// A request may say that a call failed in one way only.
	if item.Failed && !bytes.Contains(fields, []byte(`,"status":"`)) {
		w.put(`,"is_error":true`)
	}
	text := w.escaped(i)
	textFields := w.resultTextFields(i, anthropicPartFields)
	if !item.Media && textFields == nil {
		w.put(`,"content":"%"}`, text)
		return
	}
	parts := w.listAfter(`,"content":[`, ",")
	if !isBlank(text) {
		parts.add(textPart, text, textFields)
	}
	w.anthropicResultMedia(parts, i)
	parts.end("]")
	w.put("}")
}

// anthropicResultMedia adds the parts of a result that are not text.
func (w *writer) anthropicResultMedia(parts *lazyList, i int) {
	item := &w.Context.Items[i]
	content := scan(w.bytesOf(i, item.Value), 3)
	defer content.release()
	whole := scan(w.bytesOf(i, item.Whole), 5)
	defer whole.release()
	openCodeAttachments := whole.root().get("state").get("attachments")
	geminiParts := whole.root().either(geminiResultKeys...).get("parts")
	for _, list := range []value{content.root(), openCodeAttachments, geminiParts} {
		for part := range list.elements {
			if isTextPart(part) {
				continue
			}
			if media := anthropicMedia(part, w.isSameAPI[i]); media != nil {
				parts.add("%", media)
			} else {
				parts.add(textPart, []byte(leftOutNote), nil)
			}
		}
	}
}
