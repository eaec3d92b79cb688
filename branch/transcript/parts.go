package transcript

import "bytes"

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

func textBlock(role Role, whole, text value) Block {
	return Block{Kind: Text, Role: role, Injected: role == User && isInjected(text), Whole: whole.span(), Value: text.span()}
}

func appendPart(blocks []Block, role Role, part value) []Block {
	if !part.isObject() {
		return appendText(blocks, role, part)
	}
	block := Block{Kind: Opaque, Role: role, Whole: part.span()}
	switch string(part.get("type").inner()) {
	case "text", "input_text", "output_text", "refusal", "":
		if text := part.either("text", "refusal"); text.hasText() {
			block = textBlock(role, part, text)
		} else if text.isString() {
			return blocks
		} else if isConversePart(part) {
			return appendConversePart(blocks, role, part)
		}
	case "thinking", "redacted_thinking", "reasoning":
		block = thinkingBlock(part, part.either("thinking", "text"))
	case "tool_use", "toolCall":
		block = callBlock(part, part.get("id"), part.get("name").str(), part.either("input", "arguments"))
	case "tool_result":
		block = resultBlock(part, part.get("tool_use_id"), part.get("content"))
		block.Failed, block.Running = part.get("is_error").isTrue() || part.get("status").is("failed"), part.get("status").is("running")
	default:
		block = mediaBlock(role, part)
	}
	return append(blocks, block)
}

// mediaBlock outlines an image, or else a part of unknown type.
func mediaBlock(role Role, part value) Block {
	if isImage(part) {
		return Block{Kind: Image, Role: role, Images: 1, Whole: part.span()}
	}
	return Block{Kind: Opaque, Role: role, SignatureSize: len(part.get("encrypted_content").inner()), Whole: part.span()}
}

func isImage(part value) bool {
	kind := part.get("type")
	return kind.is("image") || kind.is("image_url") || kind.is("input_image") || part.get("mime").startsWith("image/") ||
		!kind.exists() && part.get("image").isObject()
}

func callBlock(whole, id value, tool string, arguments value) Block {
	return Block{Kind: Call, Role: Assistant, CallID: id.str(), Tool: tool, SignatureSize: attachedSignature(whole), Whole: whole.span(), Value: arguments.span()}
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
		b.Media = b.Media || !isTextPart(part)
		if isImage(part) {
			b.Images++
		}
	}
}

// reportsFailure reads the exit status that some harnesses put at the head of a result instead of in a flag.
func reportsFailure(content value) bool {
	if content.isArray() {
		content = content.first().get("text")
	}
	head := content.inner()
	head, _, _ = bytes.Cut(head[:min(len(head), 256)], []byte(`Output:`))
	for _, label := range [...]string{`Exit code: `, `Process exited with code `, `<returncode>`} {
		before, status, found := bytes.Cut(head, []byte(label))
		if found && len(status) > 0 && (len(before) == 0 || bytes.HasSuffix(before, []byte(`\n`))) {
			return status[0] != '0'
		}
	}
	if content.startsWith(`{\"output\":`) {
		const label = `\"exit_code\":`
		if i := bytes.LastIndex(content.inner(), []byte(label)); i >= 0 {
			status := bytes.TrimLeft(content.inner()[i+len(label):], " ")
			return len(status) > 0 && (status[0] == '-' || status[0]-'1' < 9)
		}
	}
	return content.startsWith("Script failed")
}

// isInjected recognizes the wrappers that hosts put around text of their own in a user message.
func isInjected(text value) bool {
	return text.startsWith("<", "# ", "[") && text.startsWith(
		"<system-reminder>", "<command-name>", "<local-command-", "<bash-stdout>", "<bash-stderr>", "<task-notification>", "<ide_", "[Request interrupted by user",
		"<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>", "<user_shell_command>", "<skill>", "<subagent_notification>",
		"<recommended_plugins>",
		"<returncode>",
	)
}

// injected marks all user blocks as added by the host.
func injected(blocks []Block) []Block {
	for i := range blocks {
		blocks[i].Injected = blocks[i].Role == User
	}
	return blocks
}

// summarized turns text blocks into a summary, which every host sends as the user's.
func summarized(blocks []Block) []Block {
	for i := range blocks {
		if blocks[i].Kind == Text {
			blocks[i].Kind, blocks[i].Role, blocks[i].Injected = Summary, User, false
		}
	}
	return blocks
}
