// Package transcripttest checks rendered requests and makes up sessions, for tests.
//
// It shares no code with the readers and writers that it checks.
package transcripttest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jevctx/jevctx/branch/transcript"
)

// Validate returns the first reason why a provider, or for a native render its host, would refuse a render.
// Only the last reply's calls may lack results.
func Validate(output transcript.Output, rendered []byte) error {
	if output != transcript.AsNative && !utf8.Valid(rendered) {
		return errors.New("invalid UTF-8")
	}
	switch output {
	case transcript.AsOpenAI:
		return validateOpenAI(rendered)
	case transcript.AsAnthropic:
		return validateAnthropic(rendered)
	case transcript.AsNative:
		return validateNative(rendered)
	}
	if i := bytes.IndexFunc(rendered, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }); i >= 0 {
		return fmt.Errorf("control character at byte %d", i)
	}
	return nil
}

// Outputs lists every output.
var Outputs = []transcript.Output{transcript.AsNative, transcript.AsOpenAI, transcript.AsAnthropic, transcript.AsText}

// Extends reports whether a render starts with all of an earlier one, but for the brackets that close it.
func Extends(output transcript.Output, earlier, later []byte) bool {
	if output == transcript.AsOpenAI || output == transcript.AsAnthropic {
		earlier = earlier[:max(0, bytes.LastIndex(earlier, []byte("\n]")))]
	}
	return bytes.HasPrefix(later, earlier)
}

// pairing tracks the calls of a request.
type pairing struct {
	longestID int
	used      map[string]bool
	open      []string
	// running holds the calls that may have more results.
	running []string
}

func (p *pairing) call(id, name string) error {
	if id == "" || name == "" || p.used[id] || p.longestID > 0 && len(id) > p.longestID {
		return fmt.Errorf("call %q has no name, or an id that is missing, repeated or too long", id)
	}
	if p.used == nil {
		p.used = map[string]bool{}
	}
	p.used[id], p.open = true, append(p.open, id)
	return nil
}

func (p *pairing) result(id string) error {
	i := slices.Index(p.open, id)
	if i < 0 && slices.Contains(p.running, id) {
		return nil
	} else if i < 0 {
		return fmt.Errorf("result %q answers no call of the reply before it", id)
	}
	p.open = slices.Delete(p.open, i, i+1)
	return nil
}

func (p *pairing) answered() error {
	if len(p.open) > 0 {
		return fmt.Errorf("call %q has no result directly after it", p.open[0])
	}
	return nil
}

type object = map[string]any

func text(v any) string { s, _ := v.(string); return s }
func field(v any, path ...string) any {
	for _, key := range path {
		o, _ := v.(object)
		v = o[key]
	}
	return v
}
func elements(v any) []any { list, _ := v.([]any); return list }
func blank(v any) bool     { return strings.TrimSpace(text(v)) == "" }

func validateOpenAI(rendered []byte) error {
	var messages []object
	if err := json.Unmarshal(rendered, &messages); err != nil {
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
	role, content := text(message["role"]), message["content"]
	calls, hasCalls := message["tool_calls"]
	switch _, isString := content.(string); {
	case role == "tool" && (isString || elements(content) != nil):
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
		if kind := field(part, "type"); kind == nil || kind == "text" && blank(field(part, "text")) || kind == "image_url" && blank(field(part, "image_url", "url")) {
			errs = append(errs, errors.New("empty part"))
		}
	}
	for _, call := range elements(calls) {
		var arguments object
		errs = append(errs, p.call(text(field(call, "id")), text(field(call, "function", "name"))),
			json.Unmarshal([]byte(text(field(call, "function", "arguments"))), &arguments))
	}
	return errors.Join(errs...)
}

type anthropicRequest struct {
	System   []object
	Messages []struct {
		Role    string
		Content []object
	}
}

var anthropicID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

func validateAnthropic(rendered []byte) error {
	var request anthropicRequest
	if err := json.Unmarshal(rendered, &request); err != nil {
		return err
	}
	if slices.ContainsFunc(request.System, func(part object) bool { return blank(part["text"]) }) {
		return errors.New("empty system text")
	}
	p := pairing{longestID: 64}
	for i, message := range request.Messages {
		if len(message.Content) == 0 || message.Role != "user" && (message.Role != "assistant" && message.Role != "system" || i == 0) {
			return fmt.Errorf("message %d is empty, or cannot have the role %q", i, message.Role)
		}
		var errs []error
		parts := message.Content
		for ; message.Role == "user" && len(parts) > 0 && parts[0]["type"] == "tool_result"; parts = parts[1:] {
			errs = append(errs, p.result(text(parts[0]["tool_use_id"])))
			if status := parts[0]["status"]; status == "running" {
				p.running = append(p.running, text(parts[0]["tool_use_id"]))
			} else if status != nil && parts[0]["is_error"] != nil {
				errs = append(errs, errors.New("a result has both status and is_error"))
			}
			for _, part := range elements(parts[0]["content"]) {
				inner, _ := part.(object)
				errs = append(errs, validateAnthropicPart(&p, "user", inner))
			}
		}
		if len(parts) > 0 || i+1 < len(request.Messages) {
			errs = append(errs, p.answered())
		}
		for _, part := range parts {
			errs = append(errs, validateAnthropicPart(&p, message.Role, part))
		}
		if err := errors.Join(errs...); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
	}
	return nil
}

func validateAnthropicPart(p *pairing, role string, part object) error {
	valid := true
	switch part["type"] {
	case "text":
		valid = !blank(part["text"])
	case "thinking":
		_, hasText := part["thinking"].(string)
		valid = role == "assistant" && hasText && text(part["signature"]) != ""
	case "redacted_thinking":
		valid = role == "assistant" && text(part["data"]) != ""
	case "image":
		valid = field(part, "source", "type") != nil
	case "tool_use":
		if _, isObject := part["input"].(object); isObject && role == "assistant" && anthropicID.MatchString(text(part["id"])) {
			return p.call(text(part["id"]), text(part["name"]))
		}
		valid = false
	case "tool_result", "", nil:
		valid = false
	}
	if !valid {
		return fmt.Errorf("a part of type %q is empty, malformed or misplaced", part["type"])
	}
	return nil
}
