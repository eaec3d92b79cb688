package transcripttest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

var anthropicID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

func validateAnthropic(rendered []byte) error {
	var request object
	if err := decode(rendered, &request); err != nil {
		return err
	}
	if slices.ContainsFunc(elements(request["system"]), func(part any) bool { return blank(field(part, "text")) }) {
		return errors.New("empty system text")
	}
	messages, isList := request["messages"].([]any)
	if !isList {
		return errors.New("no list of messages")
	}
	if len(messages) > 0 && field(messages[0], "role") != "user" {
		return errors.New("the first message is not the user's")
	}
	p := pairing{longestID: 64}
	for i, message := range messages {
		if err := validateAnthropicMessage(&p, message, i == len(messages)-1); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
	}
	return nil
}

func validateAnthropicMessage(p *pairing, message any, isLast bool) error {
	role := text(field(message, "role"))
	parts := elements(field(message, "content"))
	if len(parts) == 0 || !slices.Contains([]string{"user", "assistant", "system"}, role) {
		return fmt.Errorf("it is empty, or cannot have the role %q", role)
	}
	var errs []error
	for role == "user" && len(parts) > 0 && field(parts[0], "type") == "tool_result" {
		errs = append(errs, validateAnthropicResult(p, parts[0]))
		parts = parts[1:]
	}
	if len(parts) > 0 || !isLast {
		errs = append(errs, p.answered())
	}
	for _, part := range parts {
		errs = append(errs, validateAnthropicPart(p, role, part))
	}
	return errors.Join(errs...)
}

func validateAnthropicResult(p *pairing, result any) error {
	id := text(field(result, "tool_use_id"))
	errs := []error{p.result(id)}
	if status := field(result, "status"); status == "running" {
		p.running = append(p.running, id)
	} else if status != nil && field(result, "is_error") != nil {
		errs = append(errs, errors.New("a result has both status and is_error"))
	}
	for _, part := range elements(field(result, "content")) {
		errs = append(errs, validateAnthropicPart(p, "user", part))
	}
	return errors.Join(errs...)
}

func validateAnthropicPart(p *pairing, role string, part any) error {
	isReply := role == "assistant"
	valid := true
	switch field(part, "type") {
	case "text":
		valid = !blank(field(part, "text"))
	case "thinking":
		valid = isReply && isString(field(part, "thinking")) && text(field(part, "signature")) != ""
	case "redacted_thinking":
		valid = isReply && text(field(part, "data")) != ""
	case "image":
		valid = field(part, "source", "type") != nil
	case "tool_use":
		id := text(field(part, "id"))
		if isReply && isObject(field(part, "input")) && anthropicID.MatchString(id) {
			return p.call(id, text(field(part, "name")))
		}
		valid = false
	case "tool_result", "", nil:
		valid = false
	}
	if !valid {
		return fmt.Errorf("a part of type %q is empty, malformed or misplaced", field(part, "type"))
	}
	return nil
}
