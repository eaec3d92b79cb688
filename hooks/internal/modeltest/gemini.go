package modeltest

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
)

// contents checks a Gemini request as it reads it.
type contents struct {
	*input
	// unsigned says that a reply of the running turn has lost the signature of its first call.
	unsigned bool
}

func readGemini(body gjson.Result) (exchange, error) {
	model := body.Get("model").Str
	c := contents{input: emptyInput(model)}
	for _, tool := range body.Get("tools.#.functionDeclarations|@flatten").Array() {
		c.Tools = append(c.Tools, tool.Get("name").Str)
		c.add("tool", encode(tool.Value()))
	}
	c.add("system", textOf(body.Get("systemInstruction.parts")))
	err := c.read(body.Get("contents").Array())
	c.Aside = len(c.Tools) == 0
	return exchange{
		Request: c.Request,
		prompt:  c.prompt,
		thinking: func(step Step, serial int) string {
			return signature{prefix: "any", serial: serial}.encode(step.Thought)
		},
		write: func(r reply) (object, []object) { return writeCandidate(model, r) },
	}, err
}

func (c *contents) read(list []gjson.Result) error {
	for i, content := range list {
		if err := c.readContent(content.Get("role").Str, content.Get("parts").Array()); err != nil {
			return fmt.Errorf("contents[%d]: %w", i, err)
		}
	}
	if c.unsigned {
		return errors.New("a function call is missing a thought_signature")
	}
	return c.allAnswered()
}

func (c *contents) readContent(role string, parts []gjson.Result) error {
	if len(parts) == 0 {
		return errors.New("parts must not be empty")
	}
	isPrompt := role == "user" && len(c.pending) == 0
	if isPrompt {
		c.unsigned = false
	}
	for _, part := range parts {
		signed := decodeSignature(part.Get("thoughtSignature").Str).serial != 0
		if signed {
			c.Thinking++
		}
		text := part.Get("text").Str
		if call := part.Get("functionCall"); call.Exists() {
			c.unsigned = c.unsigned || len(c.pending) == 0 && !signed
			c.pending = append(c.pending, geminiCallID(call))
			text = encode(call.Value())
		}
		if result := part.Get("functionResponse"); result.Exists() {
			text = cmp.Or(result.Get("response.output").Str, result.Get("response").Raw)
			if err := c.answer(geminiCallID(result), text); err != nil {
				return err
			}
		}
		c.Messages = append(c.Messages, role+" "+text)
		c.add(role, text)
	}
	if role == "user" {
		return c.allAnswered()
	}
	return nil
}

// geminiCallID falls back on the tool's name, since ids are optional.
func geminiCallID(call gjson.Result) string { return cmp.Or(call.Get("id").Str, call.Get("name").Str) }

func writeCandidate(model string, r reply) (whole object, events []object) {
	var parts []object
	if r.Text != "" {
		parts = append(parts, object{"text": r.Text})
	}
	for i, call := range r.calls() {
		part := object{"functionCall": object{"id": call.CallID, "name": call.Tool, "args": call.Input}}
		if i == 0 {
			part["thoughtSignature"] = r.signature
		}
		parts = append(parts, part)
	}
	response := func(parts []object, usage object) (response, candidate object) {
		candidate = object{"index": 0, "content": object{"role": "model", "parts": parts}}
		return object{"candidates": []object{candidate}, "usageMetadata": usage, "modelVersion": model}, candidate
	}
	thoughts := thinkingTokens(r.signature)
	usage := object{
		"promptTokenCount":        r.usage.Input(),
		"cachedContentTokenCount": r.usage.CacheRead,
		"candidatesTokenCount":    r.usage.Output - thoughts,
		"thoughtsTokenCount":      thoughts,
		"totalTokenCount":         r.usage.Input() + r.usage.Output,
	}
	whole, candidate := response(parts, usage)
	candidate["finishReason"] = "STOP"
	// A stream gives all the counts only at its end.
	first, _ := response(parts, object{"promptTokenCount": r.usage.Input()})
	last, candidate := response([]object{{"text": ""}}, usage)
	candidate["finishReason"] = "STOP"
	return whole, []object{first, last}
}
