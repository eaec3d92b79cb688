package transcript

// formatOf returns the format that a record gives away, if any.
func formatOf(record value) Format {
	kind := record.get("type")
	switch {
	case !record.isObject():
		return ""
	case kind.isString() && record.get("payload").isObject():
		return Codex
	case kind.is("session") && record.get("id").exists(), kind.is("message") && record.get("message").isObject():
		return Pi
	case isClaudeRow(record):
		return Claude
	case isOpenCodeMessage(record):
		return OpenCode
	case isChatMessage(record):
		return Chat
	}
	return ""
}

// readMeta adds what a record says about its session, and reports whether later ones need no reading.
func readMeta(format Format, record value, meta *Meta) bool {
	switch format {
	case Pi:
		*meta = piMeta(record)
	case Claude:
		return readClaudeMeta(record, meta)
	case Codex:
		*meta = codexMeta(record)
	}
	return true
}

// Parse outlines one record. It is safe for concurrent use.
func Parse(format Format, record []byte) Entry {
	if format == Chat && len(record) > 0 && record[0] == '"' {
		return parseChatMember(record)
	}
	t := scan(record, outlineDepth)
	defer t.release()
	root := t.only()
	if !root.isObject() {
		return Entry{Broken: true}
	}
	switch format {
	case Pi:
		return parsePi(root)
	case Claude:
		return parseClaude(root)
	case Codex:
		return parseCodex(root)
	case OpenCode:
		return parseOpenCode(root)
	default:
		return parseChat(root)
	}
}

// noParent is the Parent of a root. An empty Parent means that the record names none, and follows the one before it.
const noParent = "null"

func parentOf(link value) string {
	if link.isNull() {
		return noParent
	}
	return link.str()
}
