package transcript

// fingerprintLength is how many characters at each end of a signature identify it, since either end may be the same in all.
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
	case signature.is("reasoning"), signature.is("reasoning_content"), signature.is("reasoning_text"):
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
	for _, owner := range [...]value{part, part.get("native"), part.get("metadata").either("anthropic", "bedrock")} {
		if data := owner.get("redactedData"); data.exists() {
			return data, true
		}
		if signature = owner.either("signature", "thinkingSignature"); signature.exists() {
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
	if v.hasText() {
		switch string(v.key()) {
		case "signature", "data", "redactedContent", "encrypted_content", "reasoningEncryptedContent", "reasoning_opaque", "reasoningOpaque", "thoughtSignature", "thought_signature":
			b.sign(v)
		}
	}
	for child := range v.children {
		b.signWithin(child)
	}
}

// sign adds a signature to a block. The first one names it.
func (b *Block) sign(signature value) {
	if b.SignatureSize += len(signature.inner()); b.Signature == "" {
		if b.Signature = signature.str(); len(b.Signature) > 2*fingerprintLength {
			b.Signature = b.Signature[:fingerprintLength] + b.Signature[len(b.Signature)-fingerprintLength:]
		}
	}
}

// attachedSignature returns the size of the signature that Gemini puts on a call.
func attachedSignature(call value) int {
	for _, owner := range [...]value{call, call.get("extra_content").get("google"), call.get("provider_specific_fields"), call.get("metadata").get("google")} {
		if signature := owner.either("thought_signature", "thoughtSignature"); signature.hasText() {
			return len(signature.inner())
		}
	}
	return 0
}
