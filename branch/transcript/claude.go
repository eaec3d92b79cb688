package transcript

// The types of Claude Code's rows, as far as resolving tells them apart. Rows outside the conversation have none.
const (
	claudePrompt = "prompt"
	claudeReply  = "reply"
	// claudeAside belongs to the row that it follows: results, attachments, summaries and bookkeeping.
	claudeAside = "aside"
	// claudeStatus is an aside that reports on a turn, and may hang from any row of it.
	claudeStatus = "status"
	// claudeStripped notes that the host no longer sends the thinking before it.
	claudeStripped = "stripped"
	// A boundary marks a compaction. Its Refs are the row that the preserved rows follow, and then all of those.
	// A range boundary names only the first and the last.
	claudeBoundary      = "boundary"
	claudeRangeBoundary = "range"
	// claudeSidechain precedes the type of a subagent's row.
	claudeSidechain = "side "
)

func isClaudeRow(row value) bool {
	kind := row.get("type")
	switch {
	case !kind.isString(), row.get("role").exists():
		return false
	case row.either("sessionId", "leafUuid").exists(), kind.is("file-history-snapshot"):
		return true
	case row.get("uuid").exists() && row.either("parentUuid", "session_id").exists():
		return true
	}
	return kind.isOneOf("user", "assistant") && row.get("message").isObject()
}

func describeClaude(row value, meta *Meta) bool {
	if session := row.either("sessionId", "session_id"); session.exists() {
		meta.Session = session.str()
	}
	if !row.get("uuid").exists() {
		return false
	}
	meta.Folder = row.get("cwd").str()
	meta.Parent = row.get("forkedFrom").get("sessionId").str()
	if row.get("isSidechain").isTrue() {
		meta.Agent = row.either("agentId", "uuid").str()
	}
	return true
}

func parseClaude(row value) Entry {
	e := Entry{
		Type:   claudeAside,
		ID:     row.get("uuid").str(),
		Parent: parentOf(row.get("parentUuid")),
		Time:   row.get("timestamp").millis(),
	}
	kind := row.get("type")
	subtype := row.get("subtype")
	switch {
	case kind.is("assistant"):
		parseClaudeReply(&e, row)
	case kind.is("user"):
		parseClaudeUser(&e, row)
	case subtype.is("thinking_stripped"), row.get("attachment").get("type").is("thinking_stripped"):
		e.Type = claudeStripped
	case e.ID == "":
		return Entry{Time: e.Time, Title: row.either("customTitle", "aiTitle").str()}
	case kind.is("progress"), subtype.isOneOf("api_error", "stop_hook_summary", "turn_duration"):
		e.Type = claudeStatus
	case kind.is("attachment"):
		e.Blocks = claudeAttachment(row)
	case subtype.is("local_command"):
		e.Blocks = markInjected(appendText(nil, User, row.get("content")))
	case subtype.is("compact_boundary"):
		parseClaudeBoundary(&e, row.get("compactMetadata"))
	}
	if row.get("isSidechain").isTrue() || row.get("parent_tool_use_id").exists() {
		e.Type = claudeSidechain + e.Type
	}
	return e
}

func parseClaudeReply(e *Entry, row value) {
	message := row.get("message")
	e.Type = claudeReply
	e.Reply = message.get("id").str()
	e.Usage = anthropicUsage(message)
	e.Tier = anthropicTier(message.get("usage"))
	e.SideRequests = anthropicSideRequests(message.get("usage"))
	e.Request = requestID(message.get("id"))
	if model := message.get("model"); !model.is("<synthetic>") {
		e.Model = model.str()
	}
	if !row.get("isApiErrorMessage").isTrue() {
		e.Blocks = appendContent(nil, Assistant, message.get("content"))
	}
}

func parseClaudeUser(e *Entry, row value) {
	e.Blocks = appendContent(nil, User, row.get("message").get("content"))
	switch {
	case row.get("isCompactSummary").isTrue():
		markSummary(e.Blocks)
	case row.get("isMeta").isTrue():
		markInjected(e.Blocks)
	case !e.holds(Result):
		e.Type = claudePrompt
	}
}

// claudeAttachment outlines what an attachment shows the model. Older versions do not record that,
// so there it is the text of the kinds that are sent as they stand.
func claudeAttachment(row value) []Block {
	attachment := row.get("attachment")
	kind := attachment.get("type")
	role := User
	if row.get("renderedRole").is("system") {
		role = System
	}
	var blocks []Block
	for message := range row.get("rendered").elements {
		blocks = appendContent(blocks, role, message.get("content"))
	}
	switch {
	case kind.is("queued_command") && !attachment.get("commandMode").is("task-notification"):
		if blocks == nil {
			blocks = appendContent(nil, User, attachment.get("prompt"))
		}
		return blocks
	case blocks == nil && kind.isOneOf("skill_listing", "hook_additional_context", "queued_command"):
		blocks = appendContent(nil, User, attachment.either("content", "prompt"))
	}
	return markInjected(blocks)
}

func parseClaudeBoundary(e *Entry, metadata value) {
	e.Type = claudeBoundary
	e.Compaction = true
	if list := metadata.get("preservedMessages"); list.exists() {
		e.Refs = []string{list.get("anchorUuid").str()}
		for id := range list.get("uuids").elements {
			e.Refs = append(e.Refs, id.str())
		}
	} else if segment := metadata.get("preservedSegment"); segment.exists() {
		e.Type = claudeRangeBoundary
		e.Refs = []string{
			segment.get("anchorUuid").str(),
			segment.get("headUuid").str(),
			segment.get("tailUuid").str(),
		}
	}
}
