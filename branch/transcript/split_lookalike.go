package transcript

// isLookalike reports whether a document only resembles its format: other agents use the same outer fields,
// but keep what was said elsewhere. Importing such a file would leave most of its messages out.
// A few odd records among sound ones are not enough, since hosts write those too.
func isLookalike(doc Document) bool {
	const examined = 50
	var messages, unreadable int
	for _, piece := range doc.Pieces[:min(len(doc.Pieces), examined)] {
		isMessage, isReadable := examine(doc.Format, piece.Record)
		if isMessage {
			messages++
		}
		if isMessage && !isReadable {
			unreadable++
		}
	}
	if unreadable == 1 {
		return messages == 1
	}
	return unreadable > messages/5
}

// examine reports whether a record looks like a message, and whether its text is where the format has it.
func examine(format Format, record []byte) (isMessage, isReadable bool) {
	t := scan(record, probeDepth)
	defer t.release()
	message := t.only()
	if format != Chat {
		message = message.get("message")
	}
	switch {
	case format == Chat && hasGeminiParts(message):
		isEmpty := message.get("parts").isArray() && message.get("parts").length() == 0
		return true, isEmpty || isGeminiMessage(message)
	case message.get("role").isString():
		return true, isReadableMessage(message)
	case format != Chat || !message.isObject():
		return false, false
	case isChatMessage(message), message.get("type").is("agent_message"):
		return true, true
	}
	return true, !message.either("message", "content", "parts", "text").exists()
}

// isReadableMessage reports whether a record with a role holds its message in a way that a reader here knows.
func isReadableMessage(message value) bool {
	role := message.get("role")
	content := message.get("content")
	isResult := role.is("tool")
	switch {
	case !role.hasText():
		return false
	case !isResult && (content.isObject() || hasUnknownUntypedPart(content)):
		return false
	case isResult && !message.either("tool_call_id", "toolCallId", "tool_call_ids").exists():
		// The ids may be in parts of a type that we do not know.
		return !content.first().isObject() || content.first().get("text").exists()
	case message.either("content", "tool_calls", "function_call").exists():
		return true
	}
	return !message.either("parts", "message", "text", "blocks").exists()
}

// hasUnknownUntypedPart reports whether a message has a part that neither gives its type nor has a key that we know.
func hasUnknownUntypedPart(content value) bool {
	for part := range content.elements {
		isKnown := part.either("type", "text", "refusal").exists() || isConversePart(part)
		if part.hasMembers() && !isKnown {
			return true
		}
	}
	return false
}
