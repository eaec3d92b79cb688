package transcripttest

import (
	"maps"
	"slices"
	"strings"
)

func hostOf(dialect Dialect) host {
	switch dialect {
	case Claude:
		return host{prompt: claudePrompt, reply: claudeReply, compact: claudeCompact, rewind: func(*Session) {}, signs: true, unordered: true}
	case Codex:
		return host{start: codexStart, prompt: codexPrompt, reply: codexReply, compact: codexCompact, rewind: codexRewind, model: "gpt-5.5"}
	case OpenCodeV1:
		return host{prompt: v1Prompt, reply: v1Reply, compact: v1Compact, wrap: openCodeWrap, signs: true}
	case OpenCodeV2:
		return host{prompt: v2Prompt, reply: v2Reply, compact: v2Compact, wrap: openCodeWrap, signs: true}
	case OpenAI:
		return host{prompt: chatPrompt, reply: openAIReply}
	case Anthropic:
		return host{prompt: chatPrompt, reply: anthropicReply, wrap: requestWrap("system", "messages"), signs: true}
	case Responses:
		return host{prompt: chatPrompt, reply: responsesReply, wrap: requestWrap("instructions", "input"), model: "gpt-5.5"}
	case Converse:
		return host{prompt: conversePrompt, reply: converseReply, wrap: converseWrap}
	case Gemini:
		return host{prompt: geminiPrompt, reply: geminiReply, wrap: geminiWrap, model: "gemini-3.1-pro-preview"}
	}
	return host{start: piStart, prompt: piPrompt, reply: piReply, compact: piCompact, rewind: func(*Session) {}, signs: true}
}

func with(base, more object) object {
	maps.Copy(base, more)
	return base
}

func textParts(kind, text string) []object {
	if text == "" {
		return []object{}
	}
	return []object{{"type": kind, "text": text}}
}

// spelled returns a call's tool and arguments, with the common ones named as the dialect's host names them.
func (s *Session) spelled(call Call) (string, object) {
	tool, arguments := call.Tool, with(object{}, call.Arguments)
	rename := func(old, name string) {
		if v, ok := arguments[old]; ok {
			delete(arguments, old)
			arguments[name] = v
		}
	}
	switch common := slices.Contains([]string{"read", "edit", "grep", "bash"}, tool); {
	case s.Dialect == Claude && common:
		tool = strings.ToUpper(tool[:1]) + tool[1:]
		rename("path", "file_path")
	case s.Dialect == OpenCodeV1 && common:
		rename("path", "filePath")
	case s.Dialect == OpenCodeV2 && tool == "bash":
		tool = "shell"
	case s.Dialect == Codex && tool == "bash":
		tool = "exec_command"
		rename("command", "cmd")
	}
	return tool, arguments
}

func piStart(s *Session) {
	s.write(object{"type": "session", "version": 3, "id": s.ID, "timestamp": s.stamp(), "cwd": s.Folder})
	piEntry(s, "model_change", object{"provider": "anthropic", "modelId": s.Model})
}

func piEntry(s *Session, kind string, fields object) {
	id, parent := s.link("")
	s.write(with(fields, object{"type": kind, "id": id, "parentId": parent, "timestamp": s.stamp()}))
}

func piMessage(s *Session, message object) {
	piEntry(s, "message", object{"message": with(message, object{"timestamp": s.Now.UnixMilli()})})
}

func piPrompt(s *Session, text string) {
	piMessage(s, object{"role": "user", "content": textParts("text", text)})
}

func piReply(s *Session, r reply) {
	var content []object
	if r.thinking != "" {
		content = append(content, object{"type": "thinking", "thinking": r.thinking, "thinkingSignature": r.signature})
	}
	content = append(content, textParts("text", r.text)...)
	stop := "stop"
	for _, call := range r.calls {
		tool, arguments := s.spelled(call)
		content = append(content, object{"type": "toolCall", "id": call.ID, "name": tool, "arguments": arguments})
		stop = "toolUse"
	}
	piMessage(s, object{
		"role": "assistant", "content": content, "api": "anthropic-messages", "provider": "anthropic", "model": s.Model, "stopReason": stop,
		"usage": object{"input": 0, "output": r.output, "cacheRead": r.read, "cacheWrite": r.write},
	})
	for _, call := range r.finished {
		piMessage(s, object{"role": "toolResult", "toolCallId": call.ID, "toolName": call.Tool, "content": textParts("text", call.Result), "isError": call.Failed})
	}
}

func piCompact(s *Session, summary string) {
	piEntry(s, "compaction", object{"summary": summary, "firstKeptEntryId": s.lastTurnRows()[0], "tokensBefore": s.size})
}

func claudeRow(s *Session, kind string, fields object) string {
	id, parent := s.link("00000000-0000-4000-8000-0000")
	s.write(with(fields, object{"type": kind, "uuid": id, "parentUuid": parent, "isSidechain": false, "sessionId": s.ID, "cwd": s.Folder, "timestamp": s.stamp()}))
	return id
}

func claudePrompt(s *Session, text string) {
	s.write(object{"type": "queue-operation", "operation": "dequeue", "sessionId": s.ID})
	claudeRow(s, "user", object{"message": object{"role": "user", "content": text}})
}

func anthropicParts(s *Session, r reply) []object {
	var parts []object
	if r.thinking != "" {
		parts = append(parts, object{"type": "thinking", "thinking": r.thinking, "signature": r.signature})
	}
	parts = append(parts, textParts("text", r.text)...)
	for _, call := range r.calls {
		tool, arguments := s.spelled(call)
		parts = append(parts, object{"type": "tool_use", "id": call.ID, "name": tool, "input": arguments})
	}
	return parts
}

func anthropicResult(call Call) object {
	return object{"type": "tool_result", "tool_use_id": call.ID, "content": call.Result, "is_error": call.Failed}
}

// claudeReply writes a row for each block, and hangs each result from its own call.
func claudeReply(s *Session, r reply) {
	id, rows := s.newID("msg_"), map[any]string{}
	usage := object{"input_tokens": 0, "output_tokens": r.output, "cache_read_input_tokens": r.read, "cache_creation_input_tokens": r.write}
	for _, part := range anthropicParts(s, r) {
		rows[part["id"]] = claudeRow(s, "assistant", object{"message": object{"id": id, "role": "assistant", "model": s.Model, "content": []object{part}, "usage": usage}})
	}
	for _, call := range r.finished {
		s.leaf = rows[call.ID]
		claudeRow(s, "user", object{"message": object{"role": "user", "content": []object{anthropicResult(call)}}})
	}
	if len(r.calls) == 0 {
		claudeRow(s, "system", object{"subtype": "turn_duration", "durationMs": 1000})
	}
}

func claudeCompact(s *Session, summary string) {
	kept, anchor := s.lastTurnRows(), s.newID("00000000-0000-4000-8000-0000")
	s.leaf = ""
	boundary := claudeRow(s, "system", object{"subtype": "compact_boundary", "compactMetadata": object{"preservedMessages": object{"anchorUuid": anchor, "uuids": kept}}})
	s.leaf = anchor
	s.write(object{
		"type": "user", "uuid": anchor, "parentUuid": boundary, "sessionId": s.ID, "timestamp": s.stamp(),
		"isCompactSummary": true, "message": object{"role": "user", "content": summary},
	})
}

func codexLine(s *Session, kind string, payload object) {
	s.write(object{"timestamp": s.stamp(), "type": kind, "payload": payload})
}

func codexStart(s *Session) { codexLine(s, "session_meta", object{"id": s.ID, "cwd": s.Folder}) }

func userItem(text string) object {
	return object{"type": "message", "role": "user", "content": textParts("input_text", text)}
}

func codexPrompt(s *Session, text string) {
	codexLine(s, "turn_context", object{"model": s.Model, "cwd": s.Folder})
	codexLine(s, "response_item", userItem(text))
	codexLine(s, "event_msg", object{"type": "user_message", "message": text})
}

func responsesItems(s *Session, r reply) (output, results []object) {
	if r.thinking != "" {
		output = append(output, object{"type": "reasoning", "summary": textParts("summary_text", r.thinking), "encrypted_content": r.signature})
	}
	if r.text != "" {
		output = append(output, object{"type": "message", "role": "assistant", "content": textParts("output_text", r.text)})
	}
	for _, call := range r.calls {
		tool, arguments := s.spelled(call)
		output = append(output, object{"type": "function_call", "call_id": call.ID, "name": tool, "arguments": string(marshal(arguments))})
		results = append(results, object{"type": "function_call_output", "call_id": call.ID, "output": call.Result})
	}
	return output, results
}

func codexReply(s *Session, r reply) {
	output, results := responsesItems(s, r)
	for _, item := range output {
		codexLine(s, "response_item", item)
	}
	codexLine(s, "event_msg", object{"type": "token_count", "info": object{
		"last_token_usage":  object{"input_tokens": r.read + r.write, "cached_input_tokens": r.read, "output_tokens": r.output},
		"total_token_usage": object{"total_tokens": 1000 * len(s.records)},
	}})
	for _, item := range results {
		codexLine(s, "response_item", item)
	}
}

// codexCompact keeps only the last turn's prompt, and puts the summary after it.
func codexCompact(s *Session, summary string) {
	prompt := s.turns[0].said[0]
	s.summary = nil
	s.turns[0].said = []string{prompt, summary}
	codexLine(s, "compacted", object{"message": summary, "replacement_history": []object{userItem(prompt), userItem(summary)}})
}

func codexRewind(s *Session) {
	codexLine(s, "event_msg", object{"type": "thread_rolled_back", "num_turns": 1})
}
