package transcripttest

import (
	"errors"
	"fmt"
)

func validateOpenAI(rendered []byte) error {
	var messages []object
	if err := decode(rendered, &messages); err != nil {
		return err
	}
	var p pairing
	for i, message := range messages {
		if err := validateOpenAIMessage(&p, message); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
	}
	return nil
}

func validateOpenAIMessage(p *pairing, message object) error {
	role := text(message["role"])
	content := message["content"]
	calls, hasCalls := message["tool_calls"]
	switch {
	case role == "tool" && (isString(content) || elements(content) != nil):
		return p.result(text(message["tool_call_id"]))
	case role != "system" && role != "user" && role != "assistant":
		return fmt.Errorf("role %q is unknown, or its content is no string", role)
	case hasCalls && (role != "assistant" || len(elements(calls)) == 0):
		return errors.New("misplaced or empty tool_calls")
	case !hasCalls && blank(content) && len(elements(content)) == 0:
		return errors.New("empty content")
	}
	errs := []error{p.answered()}
	for _, part := range elements(content) {
		if isEmptyOpenAIPart(part) {
			errs = append(errs, errors.New("empty part"))
		}
	}
	for _, call := range elements(calls) {
		function := field(call, "function")
		errs = append(errs, p.call(text(field(call, "id")), text(field(function, "name"))))
		errs = append(errs, decode([]byte(text(field(function, "arguments"))), new(object)))
	}
	return errors.Join(errs...)
}

func isEmptyOpenAIPart(part any) bool {
	switch field(part, "type") {
	case "text":
		return blank(field(part, "text"))
	case "image_url":
		return blank(field(part, "image_url", "url"))
	}
	return field(part, "type") == nil
}
