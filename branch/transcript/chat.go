package transcript

import (
	"cmp"
	"strings"
)

// The types of a message list's records, besides the names of the APIs.
const (
	// chatSystem is the member of a request that holds its system prompt. It is sent first wherever it stands.
	chatSystem = "system"
	// chatNote is a line of jevctx's own, which is never sent.
	chatNote = "note"
)

// systemKeys are the members in which a request body may hold its system prompt.
var systemKeys = append([]string{"system", "instructions"}, geminiSystemKeys...)

func isChatMessage(message value) bool {
	saysSomething := message.either("content", "tool_calls", "function_call").exists()
	if message.get("role").isString() && saysSomething {
		return true
	}
	return isTellingResponsesItem(message) || isGeminiMessage(message)
}

// isMember reports whether a record is a member of a request body, and not an element of its list.
func isMember(record []byte) bool { return len(record) > 0 && record[0] == '"' }

// parseChatMember outlines a record that is an object's member, such as `"system": "Be brief."`.
func parseChatMember(record []byte) Entry {
	t := scan(fill("{%}", record), outlineDepth)
	defer t.release()
	var e Entry
	if system := t.only().either(systemKeys...); system.exists() {
		e.Type = chatSystem
		e.Blocks = appendContent(nil, System, system)
		e.Blocks = appendGeminiParts(e.Blocks, System, system.get("parts"))
	} else {
		input := t.only().get("input")
		e.Broken = !input.isString()
		e.Blocks = appendText(nil, User, input)
	}
	// The opening brace has shifted every position by one.
	unshift := func(r byteRange) byteRange { return byteRange{max(0, r.Start-1), max(0, r.End-1)} }
	for i := range e.Blocks {
		e.Blocks[i].Whole = unshift(e.Blocks[i].Whole)
		e.Blocks[i].Value = unshift(e.Blocks[i].Value)
	}
	return e
}

func parseChat(message value) Entry {
	// SWE-agent logs the provider's whole response beside each reply.
	response := message.get("extra").get("response")
	e := Entry{
		Type:  apiOf(message),
		Model: cmp.Or(message.get("model").str(), response.get("model").str()),
		Time:  asMillis(cmp.Or(message.get("timestamp").millis(), response.get("created").integer())),
	}
	if message.get("usage").exists() {
		addBilling(&e, message)
	} else if response.exists() {
		addBilling(&e, response)
	}
	addItem(&e, message)
	if len(e.Blocks) == 0 && message.get("jevctx").isString() {
		parseNote(&e, message)
	}
	return e
}

// addBilling adds what a reply of any API says about the cost of its request.
func addBilling(e *Entry, reply value) {
	e.Usage = replyUsage(reply)
	e.Request = requestID(reply.get("id"))
	e.Tier = replyTier(reply)
	e.SideRequests = anthropicSideRequests(reply.get("usage"))
}

// asMillis takes a Unix time in seconds or in milliseconds, since message lists use both.
func asMillis(time int64) int64 {
	const earliestMillis = 1e11 // In 1973.
	if time > 0 && time < earliestMillis {
		return time * 1000
	}
	return time
}

// appendItem outlines a message of any API, or a Responses item.
func appendItem(blocks []Block, item value) []Block {
	switch {
	case item.get("type").isOneOf("additional_tools", "ghost_snapshot"):
		return blocks
	case hasGeminiParts(item):
		return appendGeminiMessage(blocks, item)
	case item.get("role").isString():
		return appendMessage(blocks, item)
	}
	return appendResponsesItem(blocks, item)
}

func appendMessage(blocks []Block, message value) []Block {
	content := message.get("content")
	switch strings.ToLower(strings.TrimSpace(message.get("role").str())) {
	case "system", "developer":
		return appendContent(blocks, System, content)
	case "tool", "function", "toolresult":
		return append(blocks, toolMessageBlock(message))
	case "assistant", "ai", "model":
		return appendReply(blocks, message)
	case "user", "human":
		return appendContent(blocks, User, content)
	}
	return append(blocks, markInjected(appendContent(nil, User, content))...)
}

// resolveChat sends the system prompt, and then the other messages that no compaction has replaced.
func (h *history) resolveChat() {
	var live []int
	for i := range h.entries {
		switch e := &h.entries[i]; {
		case e.Compaction:
			live = e.Kept.of(live)
		case e.Type == chatSystem || !e.Broken && e.Type != chatNote:
			live = append(live, i)
		}
	}
	for _, wantSystem := range []bool{true, false} {
		for _, i := range live {
			if (h.entries[i].Type == chatSystem) == wantSystem {
				h.send(i)
			}
		}
	}
}
