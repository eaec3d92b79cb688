package transcript

// appendContent outlines a message's content, a string or a list of parts.
// The formats name their parts differently but never in conflict, so one reader serves them all.
func appendContent(blocks []Block, role Role, content value) []Block {
	blocks = appendText(blocks, role, content)
	for part := range content.elements {
		blocks = appendPart(blocks, role, part)
	}
	return blocks
}

// appendText outlines a string that is not empty.
func appendText(blocks []Block, role Role, text value) []Block {
	if !text.hasText() {
		return blocks
	}
	return append(blocks, textBlock(role, text, text))
}

func appendPart(blocks []Block, role Role, part value) []Block {
	if !part.isObject() {
		return appendText(blocks, role, part)
	}
	switch string(part.get("type").inner()) {
	case "text", "input_text", "output_text", "refusal", "":
		return appendTextPart(blocks, role, part)
	case "thinking", "redacted_thinking", "reasoning":
		return append(blocks, thinkingBlock(part, part.either("thinking", "text")))
	case "tool_use", "toolCall":
		return append(blocks, callBlock(part, part.get("id"), part.get("name").str(), part.either("input", "arguments")))
	case "tool_result":
		result := resultBlock(part, part.get("tool_use_id"), part.get("content"))
		result.Failed = part.get("is_error").isTrue() || part.get("status").is("failed")
		result.Running = part.get("status").is("running")
		return append(blocks, result)
	}
	return append(blocks, mediaBlock(role, part))
}

// appendTextPart outlines a part that has the type of a text, or has no type.
func appendTextPart(blocks []Block, role Role, part value) []Block {
	text := part.either("text", "refusal")
	switch {
	case text.hasText():
		return append(blocks, textBlock(role, part, text))
	case text.isString():
		return blocks
	case isConversePart(part):
		return appendConversePart(blocks, role, part)
	}
	return append(blocks, Block{Kind: Opaque, Role: role, Whole: part.span()})
}

func textBlock(role Role, whole, text value) Block {
	return Block{
		Kind:     Text,
		Role:     role,
		Injected: role == User && isHostText(text),
		Whole:    whole.span(),
		Value:    text.span(),
	}
}

// mediaBlock outlines an image, or else a part of unknown type.
func mediaBlock(role Role, part value) Block {
	if isImage(part) {
		return Block{Kind: Image, Role: role, Images: 1, Whole: part.span()}
	}
	encrypted := part.get("encrypted_content").inner()
	return Block{Kind: Opaque, Role: role, SignatureSize: len(encrypted), Whole: part.span()}
}

func callBlock(whole, id value, tool string, arguments value) Block {
	return Block{
		Kind:          Call,
		Role:          Assistant,
		CallID:        id.str(),
		Tool:          tool,
		SignatureSize: thoughtSignatureSize(whole),
		Whole:         whole.span(),
		Value:         arguments.span(),
	}
}

func resultBlock(whole, id, content value) Block {
	block := Block{Kind: Result, Role: Tool, CallID: id.str(), Whole: whole.span()}
	if content.isObject() {
		content = content.either("text", "output", "content")
	}
	if content.isString() || content.isArray() {
		block.Value = content.span()
	}
	block.addMedia(content)
	return block
}

// addMedia notes the parts of a result that are not text.
func (b *Block) addMedia(parts value) {
	for part := range parts.elements {
		if !isTextPart(part) {
			b.Media = true
		}
		if isImage(part) {
			b.Images++
		}
	}
}

// markInjected marks all user blocks as added by the host.
func markInjected(blocks []Block) []Block {
	for i := range blocks {
		blocks[i].Injected = blocks[i].Role == User
	}
	return blocks
}

// markSummary turns text blocks into a summary, which every host sends as the user's.
func markSummary(blocks []Block) []Block {
	for i := range blocks {
		if block := &blocks[i]; block.Kind == Text {
			block.Kind = Summary
			block.Role = User
			block.Injected = false
		}
	}
	return blocks
}

// summaryBlocks outlines a summary that is one string.
func summaryBlocks(text value) []Block { return markSummary(appendText(nil, User, text)) }

// shellBlocks outlines a command that the user ran within the host, and its output.
func shellBlocks(command, output value) []Block {
	blocks := appendText(nil, User, command)
	return markInjected(appendText(blocks, User, output))
}
