package transcript

import (
	"cmp"
	"slices"
)

func isOpenCodeMessage(message value) bool {
	isV1 := message.get("info").get("role").isString() && message.get("parts").isArray()
	isV2 := message.get("type").isString() && message.get("id").startsWith("msg_") && message.get("time").isObject()
	return isV1 || isV2
}

// isOpenCodeSessionInfo recognizes an export by its "info", for a session that has no message yet.
func isOpenCodeSessionInfo(info value) bool { return info.either("directory", "location").exists() }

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
		e.Blocks = shellBlocks(message.get("command"), message.get("output").get("output"))
	case "compaction":
		if message.get("status").is("completed") {
			e.Compaction = true
			e.Refs = []string{message.get("metadata").get("keepID").str()}
			e.Blocks = summaryBlocks(message.get("summary"))
		}
	default:
		e.Blocks = markInjected(appendText(nil, User, message.get("text")))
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
		e.Blocks = markSummary(slices.DeleteFunc(e.Blocks, func(b Block) bool { return b.Kind != Text }))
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
			e.Blocks = appendPart(e.Blocks, role, part)
			if part.get("synthetic").isTrue() {
				markInjected(e.Blocks[start:])
			}
		case "file":
			// A text file is sent as the synthetic part beside it.
			if role == User && !part.get("mime").isOneOf("text/plain", "application/x-directory") {
				e.Blocks = append(e.Blocks, mediaBlock(User, part))
			}
		case "tool":
			id := part.either("callID", "id")
			state := part.get("state")
			e.Blocks = append(e.Blocks, callBlock(part, id, part.either("tool", "name").str(), state.get("input")))
			if state.get("status").isOneOf("completed", "error") {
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
	from := 0
	if at >= 0 {
		h.send(at)
		from = h.openCodeFirstKept(at)
	}
	for i := from; i < len(h.entries); i++ {
		if e := &h.entries[i]; !e.Broken && !e.Compaction {
			h.send(i)
		}
	}
}

// openCodeFirstKept returns the first record that is live besides the summary at an index.
func (h *history) openCodeFirstKept(summary int) int {
	earlier := h.entries[:summary]
	first := summary + 1
	refs := h.entries[summary].Refs
	// In V1 the summary answers a user message, which names the kept tail.
	if request := openCodeIndex(earlier, h.entries[summary].Parent); request >= 0 {
		first = request
		refs = earlier[request].Refs
	}
	if len(refs) == 0 {
		return first
	}
	if kept := openCodeIndex(earlier, refs[0]); kept >= 0 {
		return min(first, kept)
	}
	return first
}

func openCodeIndex(entries []Entry, id string) int {
	return slices.IndexFunc(entries, func(e Entry) bool { return id != "" && e.ID == id })
}

// relinkOpenCode points a compaction at the first of its kept messages that is written.
func relinkOpenCode(w *writer, changes splices, record int, written []int) {
	refs := w.Entries[record].Refs
	if len(refs) == 0 {
		return
	}
	if firstKept := openCodeIndex(w.Entries[:record], refs[0]); firstKept >= 0 {
		position, _ := slices.BinarySearch(written, firstKept)
		w.change(changes, record, quote(w.Entries[written[position]].ID), openCodeKeptLink)
	}
}

// openCodeKeptLink returns the value with which a compaction names the first message that it keeps.
func openCodeKeptLink(message value) value {
	for part := range message.get("parts").elements {
		if link := part.get("tail_start_id"); link.exists() {
			return link
		}
	}
	return message.get("metadata").get("keepID")
}
