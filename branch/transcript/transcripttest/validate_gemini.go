package transcripttest

import (
	"errors"
	"fmt"
	"slices"
)

// ValidateGemini returns the first reason why Gemini would refuse a body that was made from another:
// an empty message, a call without its result, a response that is no object, or a thought signature that is lost.
func ValidateGemini(original, body []byte) error {
	var before, after object
	if err := errors.Join(decode(original, &before), decode(body, &after)); err != nil {
		return err
	}
	if !slices.Equal(thoughtSignatures(before), thoughtSignatures(after)) {
		return errors.New("the thought signatures have changed")
	}
	return validateGeminiContents(elements(after["contents"]))
}

// thoughtSignatures lists each signature together with the name of the call that it is on, if any.
func thoughtSignatures(body object) (signatures []string) {
	for _, message := range elements(body["contents"]) {
		for _, part := range elements(field(message, "parts")) {
			if signature := text(field(part, "thoughtSignature")); signature != "" {
				signatures = append(signatures, signature+text(field(part, "functionCall", "name")))
			}
		}
	}
	return signatures
}

// validateGeminiContents checks that the message after a reply answers each of its calls, and no others.
func validateGeminiContents(contents []any) error {
	var open []any
	for i, message := range contents {
		parts := elements(field(message, "parts"))
		if len(parts) == 0 {
			return fmt.Errorf("message %d has no parts", i)
		}
		var calls []any
		for _, part := range parts {
			if call := either(part, "functionCall", "function_call"); call != nil {
				calls = append(calls, call)
			}
			result := either(part, "functionResponse", "function_response")
			if result == nil {
				continue
			}
			at := slices.IndexFunc(open, func(call any) bool { return answersGeminiCall(result, call) })
			if at < 0 || !isObject(field(result, "response")) {
				return fmt.Errorf("message %d has a response that answers no call, or is no object", i)
			}
			open = slices.Delete(open, at, at+1)
		}
		if len(open) > 0 {
			return fmt.Errorf("message %d does not answer the call of %v", i, field(open[0], "name"))
		}
		open = calls
	}
	return nil
}

func answersGeminiCall(result, call any) bool {
	resultID := text(field(result, "id"))
	callID := text(field(call, "id"))
	idsAgree := resultID == "" || callID == "" || resultID == callID
	return idsAgree && text(field(result, "name")) == text(field(call, "name"))
}

// either returns a field that Gemini takes under two names.
func either(v any, camelCase, snakeCase string) any {
	if found := field(v, camelCase); found != nil {
		return found
	}
	return field(v, snakeCase)
}
