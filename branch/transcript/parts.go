package transcript

import (
	"bytes"
	"strings"
)

// fingerprintLength is how many of a signature's last characters identify it.
const fingerprintLength = 32

// Fingerprint returns the [Block.Signature] of thinking that carries this signature or redacted data:
// its last 32 characters, which a host's plugin can match without hashing.
func Fingerprint(signature string) string {
	return signature[max(0, len(signature)-fingerprintLength):]
}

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
		}
	case "thinking", "redacted_thinking", "reasoning":
		block = thinkingBlock(part, part.either("thinking", "text"))
	case "tool_use", "toolCall":
		block = callBlock(part, part.get("id"), part.get("name").str(), part.either("input", "arguments"))
	case "tool_result":
		block = resultBlock(part, part.get("tool_use_id"), part.get("content"))
		block.Failed = part.get("is_error").isTrue()
	case "image", "image_url", "input_image":
		block.Kind = Image
	case "file":
		if part.get("mime").startsWith("image/") {
			block.Kind = Image
		}
	}
	return append(blocks, block)
}

func thinkingBlock(whole, text value) Block {
	block := Block{Kind: Thinking, Role: Assistant, Whole: whole.span()}
	if text.isString() || text.isArray() {
		block.Value = text.span()
	}
	if signature, _ := signatureOf(whole); signature.hasText() {
		// The clone keeps an outline from holding on to the whole signature.
		block.Signature = strings.Clone(Fingerprint(signature.str()))
	}
	return block
}

// signatureOf returns the Anthropic signature of a thinking part, or the data of a redacted one.
func signatureOf(part value) (signature value, redacted bool) {
	if part.get("type").is("redacted_thinking") {
		return part.get("data"), true
	}
	for _, holder := range [...]value{part, part.get("native"), part.get("metadata").get("anthropic")} {
		if data := holder.get("redactedData"); data.exists() {
			return data, true
		}
		if signature = holder.either("signature", "thinkingSignature"); signature.exists() {
			break
		}
	}
	return signature, part.get("redacted").isTrue()
}

func callBlock(whole, id value, tool string, arguments value) Block {
	return Block{Kind: Call, Role: Assistant, CallID: id.str(), Tool: tool, Whole: whole.span(), Value: arguments.span()}
}

func resultBlock(whole, id, content value) Block {
	block := Block{Kind: Result, Role: Tool, CallID: id.str(), Whole: whole.span()}
	if content.isObject() {
		content = content.either("text", "output", "content")
	}
	if content.isString() || content.isArray() {
		block.Value = content.span()
	}
	for part := range content.elements {
		block.Media = block.Media || !part.get("text").isString()
	}
	return block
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

// anthropicUsage reads the usage of a Messages reply.
func anthropicUsage(usage value) Usage {
	hour := usage.get("cache_creation").get("ephemeral_1h_input_tokens").count()
	return Usage{
		Uncached:       usage.get("input_tokens").count(),
		CacheRead:      usage.get("cache_read_input_tokens").count(),
		CacheWrite:     max(0, usage.get("cache_creation_input_tokens").count()-hour),
		CacheWriteHour: hour,
		Output:         usage.get("output_tokens").count(),
	}
}

// openAIUsage reads usage whose input count includes the cached tokens.
func openAIUsage(usage value) Usage {
	read := max(usage.get("cached_input_tokens").count(), usage.either("prompt_tokens_details", "input_tokens_details").get("cached_tokens").count())
	write := usage.get("cache_write_input_tokens").count()
	return Usage{
		Uncached:   max(0, usage.either("prompt_tokens", "input_tokens").count()-read-write),
		CacheRead:  read,
		CacheWrite: write,
		Output:     usage.either("completion_tokens", "output_tokens").count(),
	}
}
