package transcript

// isLookalike reports whether a document only resembles its format: other agents use the same outer fields,
// but keep what was said elsewhere. Importing such a file would leave most of its messages out.
// A few odd records among sound ones are not enough, since hosts write those too.
func isLookalike(doc Document) bool {
	const examined = 50
	messages, unreadable := 0, 0
	for _, piece := range doc.Pieces[:min(len(doc.Pieces), examined)] {
		t := scan(piece.Record, probeDepth)
		message := t.only()
		if doc.Format != Chat {
			message = message.get("message")
		}
		if message.get("role").isString() {
			if messages++; isUnreadable(message) {
				unreadable++
			}
		} else if doc.Format == Chat && message.isObject() {
			messages++
			if !isChatMessage(message) && message.either("message", "content", "parts", "text").exists() && !message.get("type").is("agent_message") {
				unreadable++
			}
		}
		t.release()
	}
	return unreadable > 0 && unreadable == messages || unreadable > 1 && unreadable > messages/5
}

// isUnreadable reports whether a record with a role holds its message in a way that no reader here knows.
func isUnreadable(message value) bool {
	role, content := message.get("role"), message.get("content")
	switch {
	case !role.hasText(), content.isObject() && !role.is("tool"), hasUnknownUntypedPart(content) && !role.is("tool"):
		return true
	case role.is("tool") && !message.either("tool_call_id", "toolCallId", "tool_call_ids").exists():
		// The ids may be in parts of a type that we do not know.
		return content.first().isObject() && !content.first().get("text").exists()
	}
	return !message.either("content", "tool_calls", "function_call").exists() && message.either("parts", "message", "text", "blocks").exists()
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
