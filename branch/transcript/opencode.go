package transcript

import (
	"cmp"
	"slices"
)

func isOpenCodeMessage(message value) bool {
	return message.get("info").get("role").isString() && message.get("parts").isArray() ||
		message.get("type").isString() && message.get("id").startsWith("msg_") && message.get("time").isObject()
}

func openCodeMeta(info value) Meta {
	title := info.get("title")
	// A session that has not been named yet has its date for a title.
	if title.startsWith("New session - ") {
		title = value{}
	}
	return Meta{
		Session: info.get("id").str(),
		Folder:  cmp.Or(info.get("directory").str(), info.get("location").get("directory").str()),
		Title:   title.str(),
	}
}

// parseOpenCode outlines a message of either version. V1 keeps in "info" and "parts" what V2 keeps at the top.
func parseOpenCode(message value) Entry {
	info := message
	if v1 := message.get("info"); v1.isObject() {
		info = v1
	}
	e := Entry{
		Type:   info.either("role", "type").str(),
		ID:     info.get("id").str(),
		Parent: info.get("parentID").str(),
		Time:   info.get("time").either("completed", "created").millis(),
	}
	switch e.Type {
	case "assistant":
		parseOpenCodeReply(&e, info, message.either("parts", "content"))
	case "user":
		e.Blocks = appendText(nil, User, message.get("text"))
		for file := range message.get("files").elements {
			e.Blocks = append(e.Blocks, mediaBlock(User, file))
		}
		addOpenCodeParts(&e, User, message.get("parts"))
	case "system":
		e.Blocks = appendText(nil, System, message.get("text"))
	case "shell":
		e.Blocks = injected(appendText(appendText(nil, User, message.get("command")), User, message.get("output").get("output")))
	case "compaction":
		if message.get("status").is("completed") {
			e.Compaction, e.Refs = true, []string{message.get("metadata").get("keepID").str()}
			e.Blocks = summarized(appendText(nil, User, message.get("summary")))
		}
	default:
		e.Blocks = injected(appendText(nil, User, message.get("text")))
	}
	return e
}

func parseOpenCodeReply(e *Entry, info, parts value) {
	tokens := info.get("tokens")
	e.Model = cmp.Or(info.get("modelID").str(), info.get("model").get("id").str())
	e.Provider = cmp.Or(info.get("providerID").str(), info.get("model").get("providerID").str())
	// A fork gives its copies new ids, but keeps their times.
	e.Request = requestID(info.get("time").get("created"), info.get("time").get("completed"), tokens.get("output"))
	e.Usage = Usage{
		Uncached:   tokens.get("input").count(),
		CacheRead:  tokens.get("cache").get("read").count(),
		CacheWrite: tokens.get("cache").get("write").count(),
		Output:     tokens.get("output").count() + tokens.get("reasoning").count(),
		Reasoning:  tokens.get("reasoning").count(),
		Cost:       Cost{Total: info.get("cost").dollars()},
	}
	// V1 does not send a reply that failed, unless the user stopped it.
	failure := info.get("error").get("name")
	if failure.exists() && !failure.is("MessageAbortedError") {
		return
	}
	addOpenCodeParts(e, Assistant, parts)
	if info.get("summary").isTrue() && info.get("finish").exists() && !failure.exists() {
		e.Compaction = true
		e.Blocks = summarized(slices.DeleteFunc(e.Blocks, func(b Block) bool { return b.Kind != Text }))
	}
}

func addOpenCodeParts(e *Entry, role Role, parts value) {
	var results []Block
	for part := range parts.elements {
		switch string(part.get("type").inner()) {
		case "text", "reasoning":
			if part.get("ignored").isTrue() {
				continue
			}
			start := len(e.Blocks)
			if e.Blocks = appendPart(e.Blocks, role, part); part.get("synthetic").isTrue() {
				injected(e.Blocks[start:])
			}
		case "file":
			// A text file is sent as the synthetic part beside it.
			if mime := part.get("mime"); role == User && !mime.is("text/plain") && !mime.is("application/x-directory") {
				e.Blocks = append(e.Blocks, mediaBlock(User, part))
			}
		case "tool":
			id, state := part.either("callID", "id"), part.get("state")
			e.Blocks = append(e.Blocks, callBlock(part, id, part.either("tool", "name").str(), state.get("input")))
			if status := state.get("status"); status.is("completed") || status.is("error") {
				results = append(results, openCodeResult(part, id, state))
			}
		case "compaction":
			e.Refs = []string{part.get("tail_start_id").str()}
		}
	}
	e.Blocks = append(e.Blocks, results...)
}

// openCodeResult outlines the result half of a tool part.
func openCodeResult(part, id, state value) Block {
	content := state.either("error", "output", "content")
	if content.isObject() {
		content = content.get("message")
	}
	// V1's own pruning keeps the output in the export, but no longer sends it.
	if state.get("time").get("compacted").exists() {
		return resultBlock(part, id, value{})
	}
	result := resultBlock(part, id, content)
	result.Failed = state.get("status").is("error") || state.get("metadata").get("exit").integer() != 0
	result.addMedia(state.get("attachments"))
	return result
}

func (h *history) resolveOpenCode() {
	at := len(h.entries) - 1
	for at >= 0 && !h.entries[at].Compaction {
		at--
	}
	// from is the first record that is live besides the summary.
	from := at + 1
	if at >= 0 {
		h.send(at)
		refs := h.entries[at].Refs
		// In V1 the summary answers a user message, which names the kept tail.
		if request := openCodeIndex(h.entries[:at], h.entries[at].Parent); request >= 0 {
			from, refs = request, h.entries[request].Refs
		}
		if len(refs) > 0 {
			if kept := openCodeIndex(h.entries[:at], refs[0]); kept >= 0 {
				from = min(from, kept)
			}
		}
	}
	for i := from; i < len(h.entries); i++ {
		if e := &h.entries[i]; !e.Broken && !e.Compaction {
			h.send(i)
		}
	}
}

func openCodeIndex(entries []Entry, id string) int {
	return slices.IndexFunc(entries, func(e Entry) bool { return id != "" && e.ID == id })
}
