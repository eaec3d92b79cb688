package transcript

// fingerprintLength is how many characters at each end of a signature identify it.
// Both ends count, since either may be the same in all of a provider's signatures.
const fingerprintLength = 32

// thinkingBlock outlines reasoning of any API. Its signature, if it has one, is in whole.
func thinkingBlock(whole, text value) Block {
	block := Block{Kind: Thinking, Role: Assistant, Whole: whole.span()}
	if text.isString() || text.isArray() {
		block.Value = text.span()
	}
	signature, _ := anthropicSignature(whole)
	switch {
	case signature.startsWith("{", "["):
		// Pi keeps other APIs' reasoning, as JSON, in the field for Anthropic's signature.
		t := scan([]byte(signature.str()), 3)
		defer t.release()
		block.signOrIdentify(t.only())
	case signature.isOneOf("reasoning", "reasoning_content", "reasoning_text"):
		// For plain reasoning, Pi keeps there the name of the field that it came in.
	case signature.hasText():
		block.sign(signature)
		block.Anthropic = true
	default:
		block.signOrIdentify(whole)
	}
	return block
}

// anthropicSignature returns the signature of a thinking part, or the data of a redacted one.
func anthropicSignature(part value) (signature value, redacted bool) {
	if part.get("type").is("redacted_thinking") {
		return part.get("data"), true
	}
	// Pi has it in the part, OpenCode V2 under "native", and V1 among the provider's metadata.
	for _, owner := range [...]value{part, part.get("native"), part.get("metadata").either("anthropic", "bedrock")} {
		if data := owner.get("redactedData"); data.exists() {
			return data, true
		}
		signature = owner.either("signature", "thinkingSignature")
		if signature.exists() {
			break
		}
	}
	return signature, part.get("redacted").isTrue()
}

// signOrIdentify gives a block the signatures in its reasoning or, if there is none, the id under which it is stored.
func (b *Block) signOrIdentify(reasoning value) {
	b.signWithin(reasoning)
	if b.Signature == "" {
		b.Signature = storedReasoningID(reasoning)
	}
}

// signWithin signs a block with every signature at or below a value.
func (b *Block) signWithin(v value) {
	if v.hasText() && isSignatureKey(v.key()) {
		b.sign(v)
	}
	for child := range v.children {
		b.signWithin(child)
	}
}

func isSignatureKey(key []byte) bool {
	switch string(key) {
	case "signature", "data", "redactedContent", "encrypted_content", "reasoningEncryptedContent",
		"reasoning_opaque", "reasoningOpaque", "thoughtSignature", "thought_signature":
		return true
	}
	return false
}

// sign adds a signature to a block. The first one identifies it.
func (b *Block) sign(signature value) {
	b.SignatureSize += len(signature.inner())
	if b.Signature == "" {
		b.Signature = fingerprint(signature.str())
	}
}

func fingerprint(signature string) string {
	if len(signature) <= 2*fingerprintLength {
		return signature
	}
	return signature[:fingerprintLength] + signature[len(signature)-fingerprintLength:]
}

// thoughtSignatureSize returns the size of the signature that Gemini puts on a part, wherever a client keeps it.
func thoughtSignatureSize(part value) int {
	owners := [...]value{
		part,
		part.get("extra_content").get("google"),
		part.get("provider_specific_fields"),
		part.get("metadata").get("google"),
	}
	for _, owner := range owners {
		if signature := owner.either("thought_signature", "thoughtSignature"); signature.hasText() {
			return len(signature.inner())
		}
	}
	return 0
}
