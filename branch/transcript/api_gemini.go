package transcript

import "cmp"

// This file reads the bodies of Gemini's generateContent and streamGenerateContent, which Vertex AI shares.
// A message has "parts" where other APIs have "content", and a part's key says what it is.
// The API takes each key in camelCase or in snake_case.
//
// Any part of a reply may carry a thought signature, and Gemini refuses a tool loop that has lost one. It also refuses
// a call that follows neither a prompt nor a result. So thoughts, calls and results are all required.

var (
	geminiSystemKeys = []string{"systemInstruction", "system_instruction"}
	geminiCallKeys   = []string{"functionCall", "function_call"}
	geminiResultKeys = []string{"functionResponse", "function_response"}
	geminiMediaKeys  = []string{"inlineData", "inline_data", "fileData", "file_data"}
	geminiOtherKeys  = []string{
		"text", "thoughtSignature", "thought_signature",
		"executableCode", "executable_code", "codeExecutionResult", "code_execution_result",
	}
)

// hasGeminiParts reports whether a message keeps what it says where Gemini does.
func hasGeminiParts(message value) bool {
	parts := message.get("parts")
	return (parts.isArray() || parts.isObject()) && !message.either("content", "type").exists()
}

// isGeminiMessage is stricter than [hasGeminiParts], since other libraries have "parts" too.
func isGeminiMessage(message value) bool {
	role := message.get("role")
	if !hasGeminiParts(message) || role.exists() && !role.isOneOf("user", "model", "function", "tool", "system", "") {
		return false
	}
	// The parts lie deeper than a document is scanned.
	t := scan(message.get("parts").raw(), 2)
	defer t.release()
	isKnown := false
	for part := range t.root().oneOrMany {
		if part.get("type").exists() {
			return false
		}
		for _, keys := range [][]string{geminiOtherKeys, geminiCallKeys, geminiResultKeys, geminiMediaKeys} {
			isKnown = isKnown || part.either(keys...).exists()
		}
	}
	return isKnown
}

func appendGeminiMessage(blocks []Block, message value) []Block {
	role := User
	switch author := message.get("role"); {
	case author.isOneOf("model", "assistant"):
		role = Assistant
	case author.is("system"):
		role = System
	}
	return appendGeminiParts(blocks, role, message.get("parts"))
}

func appendGeminiParts(blocks []Block, role Role, parts value) []Block {
	for part := range parts.oneOrMany {
		// A stream often ends in an empty text, which only carries a signature.
		if text := part.get("text"); text.isString() && !text.hasText() || !part.isObject() {
			continue
		}
		block := geminiBlock(role, part)
		block.SignatureSize = thoughtSignatureSize(part)
		blocks = append(blocks, block)
	}
	return blocks
}

func geminiBlock(role Role, part value) Block {
	if call := part.either(geminiCallKeys...); call.isObject() {
		block := callBlock(part, call.get("id"), call.get("name").str(), call.get("args"))
		block.CallID = geminiCallID(call)
		block.Required = true
		return block
	}
	if result := part.either(geminiResultKeys...); result.isObject() {
		return geminiResultBlock(part, result)
	}
	text := part.get("text")
	switch {
	case !text.isString():
		return mediaBlock(role, part)
	case role == Assistant && part.get("thought").isTrue():
		return Block{Kind: Thinking, Role: Assistant, Required: true, Whole: part.span(), Value: text.span()}
	}
	return textBlock(role, part, text)
}

// geminiCallID returns the id of a call or a result. Ids are optional. Without one, the tool's name stands in,
// so that the results of each tool answer its calls in order.
func geminiCallID(v value) string { return cmp.Or(v.get("id").str(), v.get("name").str()) }

func geminiResultBlock(part, result value) Block {
	response := result.get("response")
	failure := response.get("error")
	block := Block{
		Kind:     Result,
		Role:     Tool,
		CallID:   geminiCallID(result),
		Tool:     result.get("name").str(),
		Failed:   failure.hasText() || failure.hasMembers(),
		Required: true,
		Whole:    part.span(),
	}
	// A response is any object. Most hold just one string, which is then the text. Otherwise the text is the JSON.
	if only := response.onlyMember(); only.isString() {
		block.Value = only.span()
	} else if response.isObject() {
		block.Value = response.span()
	}
	block.addMedia(result.get("parts"))
	return block
}

// geminiResponse returns the object that takes the place of a response whose text was its JSON.
func geminiResponse(old value, quoted []byte) []byte {
	if failure := old.get("error"); failure.hasText() || failure.hasMembers() {
		return fill(`{"error":%}`, quoted)
	}
	return fill(`{"output":%}`, quoted)
}

// geminiImage reads a part with inline data or a file. A file has no data, and only Google can fetch it.
func geminiImage(part value) image {
	media := part.either(geminiMediaKeys...)
	return image{mediaType: media.either("mimeType", "mime_type").inner(), data: media.get("data").inner()}
}

func isGeminiImage(part value) bool {
	return part.either(geminiMediaKeys...).either("mimeType", "mime_type").startsWith("image/")
}

func interruptedGeminiCall(part value, _ string) []byte {
	call := part.either(geminiCallKeys...)
	var id []byte
	if call.get("id").hasText() {
		id = fill(`"id":%,`, call.get("id").raw())
	}
	const template = `{"functionResponse":{%"name":%,"response":{"error":"` + interruptedNote + `"}}}`
	return fill(template, id, quote(call.get("name").str()))
}

func geminiToolNames(tool value) []string {
	// The names lie deeper than a request is scanned.
	declarations := scan(tool.either("functionDeclarations", "function_declarations").raw(), 2)
	defer declarations.release()
	var names []string
	for declaration := range declarations.root().oneOrMany {
		names = append(names, declaration.get("name").str())
	}
	return names
}

func isGeminiUsage(usage value) bool {
	return usage.either("promptTokenCount", "prompt_token_count").exists()
}

// geminiUsage reads a reply's usageMetadata. Its prompt includes the cached tokens, and its candidates leave out the
// thoughts. What Google's own tools fetched is counted apart, and is billed as input.
func geminiUsage(usage value) Usage {
	prompt := usage.either("promptTokenCount", "prompt_token_count").count()
	cached := usage.either("cachedContentTokenCount", "cached_content_token_count").count()
	fetched := usage.either("toolUsePromptTokenCount", "tool_use_prompt_token_count").count()
	thoughts := usage.either("thoughtsTokenCount", "thoughts_token_count").count()
	u := Usage{
		Uncached:  max(0, prompt-cached) + fetched,
		CacheRead: cached,
		Output:    usage.either("candidatesTokenCount", "candidates_token_count").count() + thoughts,
		Reasoning: thoughts,
	}
	if fetched > 0 {
		u.Summed = true
		u.FirstPass = prompt
	}
	return u
}
