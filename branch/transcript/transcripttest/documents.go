package transcripttest

import "fmt"

func openCodeWrap(s *Session) (before, after string) {
	info := object{"id": "ses_" + s.ID, "projectID": "global", "time": object{"updated": s.Now.UnixMilli()}}
	if s.Dialect == OpenCodeV1 {
		info["directory"] = s.Folder
	} else {
		info["location"] = object{"directory": s.Folder}
	}
	return fmt.Sprintf("{\"info\":%s,\"messages\":[\n", marshal(info)), "\n]}\n"
}

func openCodeInfo(s *Session, fields object) object {
	id, _ := s.link("msg_")
	return with(fields, object{"id": id, "time": object{"created": s.tick().UnixMilli()}})
}

func openCodeTokens(r reply) object {
	return object{"input": 0, "output": r.output, "reasoning": 0, "cache": object{"read": r.read, "write": r.write}}
}

func v1Prompt(s *Session, text string) {
	s.write(object{"info": openCodeInfo(s, object{"role": "user"}), "parts": textParts("text", text)})
}

func v1Reply(s *Session, r reply) {
	parts := []object{{"type": "step-start"}}
	if r.thinking != "" {
		parts = append(parts, object{"type": "reasoning", "text": r.thinking, "metadata": object{"anthropic": object{"signature": r.signature}}})
	}
	parts = append(parts, textParts("text", r.text)...)
	for _, call := range r.calls {
		tool, arguments := s.spelled(call)
		state := object{"status": "completed", "input": arguments, "output": call.Result}
		if call.Failed {
			state = object{"status": "error", "input": arguments, "error": call.Result}
		}
		parts = append(parts, object{"type": "tool", "tool": tool, "callID": call.ID, "state": state})
	}
	s.write(object{"info": openCodeInfo(s, object{"role": "assistant", "modelID": s.Model, "tokens": openCodeTokens(r), "finish": "stop"}), "parts": parts})
}

func v1Compact(s *Session, summary string) {
	parts := []object{{"type": "compaction", "tail_start_id": s.lastTurnRows()[0]}}
	s.write(object{"info": openCodeInfo(s, object{"role": "user"}), "parts": parts})
	s.write(object{"info": openCodeInfo(s, object{"role": "assistant", "parentID": s.leaf, "summary": true, "finish": "stop"}), "parts": textParts("text", summary)})
}

func v2Prompt(s *Session, text string) {
	s.write(openCodeInfo(s, object{"type": "user", "text": text, "files": []object{}}))
}

func v2Reply(s *Session, r reply) {
	var content []object
	if r.thinking != "" {
		content = append(content, object{"type": "reasoning", "text": r.thinking, "native": object{"signature": r.signature}})
	}
	content = append(content, textParts("text", r.text)...)
	for _, call := range r.calls {
		tool, arguments := s.spelled(call)
		state := object{"status": "completed", "input": arguments, "content": textParts("text", call.Result)}
		if call.Failed {
			state["metadata"] = object{"exit": 1}
		}
		content = append(content, object{"type": "tool", "id": call.ID, "name": tool, "state": state})
	}
	s.write(openCodeInfo(s, object{"type": "assistant", "model": object{"id": s.Model}, "content": content, "tokens": openCodeTokens(r)}))
}

func v2Compact(s *Session, summary string) {
	s.write(openCodeInfo(s, object{"type": "compaction", "status": "completed", "summary": summary, "metadata": object{"keepID": s.lastTurnRows()[0]}}))
}

func requestWrap(systemKey, listKey string) func(*Session) (before, after string) {
	return func(s *Session) (before, after string) {
		return fmt.Sprintf("{\"model\":%q,%q:\"You are a coding agent.\",%q:[\n", s.Model, systemKey, listKey), "\n]}\n"
	}
}

func chatPrompt(s *Session, text string) { s.write(object{"role": "user", "content": text}) }

func openAIReply(s *Session, r reply) {
	message := object{"role": "assistant", "content": r.text}
	if r.thinking != "" {
		message["reasoning_content"] = r.thinking
	}
	var calls []object
	for _, call := range r.calls {
		calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Tool, "arguments": string(marshal(with(object{}, call.Arguments)))}})
		message["tool_calls"] = calls
	}
	s.write(message)
	for _, call := range r.finished {
		s.write(object{"role": "tool", "tool_call_id": call.ID, "content": call.Result})
	}
}

func anthropicReply(s *Session, r reply) {
	s.write(object{"role": "assistant", "content": anthropicParts(s, r)})
	var results []object
	for _, call := range r.finished {
		results = append(results, anthropicResult(call))
	}
	if results != nil {
		s.write(object{"role": "user", "content": results})
	}
}

func responsesReply(s *Session, r reply) {
	output, results := responsesItems(s, r)
	for _, item := range append(output, results...) {
		s.write(item)
	}
}

func converseWrap(s *Session) (before, after string) {
	return fmt.Sprintf(`{"modelId":%q,"system":[{"text":"You are a coding agent."}],"messages":[`+"\n", s.Model), "\n]}\n"
}

func conversePrompt(s *Session, text string) {
	s.write(object{"role": "user", "content": []object{{"text": text}}})
}

func converseReply(s *Session, r reply) {
	var parts, results []object
	if r.thinking != "" {
		reasoning := object{"text": r.thinking, "signature": r.signature}
		parts = append(parts, object{"reasoningContent": object{"reasoningText": reasoning}})
	}
	if r.text != "" {
		parts = append(parts, object{"text": r.text})
	}
	for _, call := range r.calls {
		tool, arguments := s.spelled(call)
		parts = append(parts, object{"toolUse": object{"toolUseId": call.ID, "name": tool, "input": arguments}})
		result := object{"toolUseId": call.ID, "content": []object{{"text": call.Result}}}
		if call.Failed {
			result["status"] = "error"
		}
		results = append(results, object{"toolResult": result})
	}
	s.write(object{"role": "assistant", "content": parts})
	if results != nil {
		s.write(object{"role": "user", "content": results})
	}
}

func geminiWrap(s *Session) (before, after string) {
	const system = `"systemInstruction":{"parts":[{"text":"You are a coding agent."}]}`
	return fmt.Sprintf("{\"model\":%q,\"contents\":[\n", "models/"+s.Model), "\n]," + system + "}\n"
}

func geminiPrompt(s *Session, text string) {
	s.write(object{"role": "user", "parts": []object{{"text": text}}})
}

// geminiReply signs a reply's first call, or else its last part, as Gemini does.
func geminiReply(s *Session, r reply) {
	var parts, results []object
	if r.thinking != "" {
		parts = append(parts, object{"text": r.thinking, "thought": true})
	}
	if r.text != "" {
		parts = append(parts, object{"text": r.text})
	}
	firstCall := len(parts)
	for _, call := range r.calls {
		tool, arguments := s.spelled(call)
		naming := object{"name": tool}
		if s.Seed%2 == 0 {
			naming["id"] = call.ID
		}
		response := object{"output": call.Result}
		if call.Failed {
			response = object{"error": call.Result}
		}
		parts = append(parts, object{"functionCall": with(object{"args": arguments}, naming)})
		results = append(results, object{"functionResponse": with(object{"response": response}, naming)})
	}
	if r.signature != "" {
		parts[min(firstCall, len(parts)-1)]["thoughtSignature"] = r.signature
	}
	s.write(object{"role": "model", "parts": parts})
	if results != nil {
		s.write(object{"role": "user", "parts": results})
	}
}
