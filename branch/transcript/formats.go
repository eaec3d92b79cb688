package transcript

// A Format names a kind of transcript. The names are stored in commits.
type Format string

// The formats, which are told apart by content.
const (
	Pi       Format = "pi"
	Claude   Format = "claude"
	Codex    Format = "codex"
	OpenCode Format = "opencode"
	// Chat is a list of messages for a provider's API, or a request body that holds one.
	Chat Format = "chat"
)

// formatRules are all that is particular to one format.
type formatRules struct {
	format Format
	// recognizes reports whether a record gives the format away.
	recognizes func(record value) bool
	// describe, if set, adds what a record says about its session, and reports whether later ones need no reading.
	describe func(record value, meta *Meta) bool
	parse    func(record value) Entry
	resolve  func(*history)

	// parentKey, if set, is the member with which a record names its parent.
	parentKey string
	// relink, if set, mends a record's other links when some records are not written.
	relink func(w *writer, changes splices, record int, written []int)
	// hasNoReplyIDs says that nothing ties the records of one reply together but that they follow each other.
	hasNoReplyIDs bool
	// api, if set, is the API whose parts the format holds unchanged.
	api string
}

// formats are in the order in which they are tried on a record.
var formats = [...]formatRules{
	{
		format: Codex, recognizes: isCodexLine, describe: describeCodex, parse: parseCodex,
		resolve: (*history).resolveCodex, hasNoReplyIDs: true,
	},
	{
		format: Pi, recognizes: isPiEntry, describe: describePi, parse: parsePi,
		resolve: (*history).resolvePi, parentKey: "parentId", relink: relinkPi,
	},
	{
		format: Claude, recognizes: isClaudeRow, describe: describeClaude, parse: parseClaude,
		resolve: (*history).resolveClaude, parentKey: "parentUuid", api: apiAnthropic,
	},
	{
		format: OpenCode, recognizes: isOpenCodeMessage, parse: parseOpenCode,
		resolve: (*history).resolveOpenCode, relink: relinkOpenCode,
	},
	{
		format: Chat, recognizes: isChatMessage, parse: parseChat,
		resolve: (*history).resolveChat, hasNoReplyIDs: true,
	},
}

// rules returns the format's entry in the table, or else that of [Chat].
func (f Format) rules() *formatRules {
	for i := range formats {
		if formats[i].format == f {
			return &formats[i]
		}
	}
	return &formats[len(formats)-1]
}

// formatOf returns the format that a record gives away, if any.
func formatOf(record value) Format {
	for i := range formats {
		if formats[i].recognizes(record) {
			return formats[i].format
		}
	}
	return ""
}

// readMeta adds what a record says about its session, and reports whether later ones need no reading.
func readMeta(format Format, record value, meta *Meta) bool {
	describe := format.rules().describe
	return describe == nil || describe(record, meta)
}

// Parse outlines one record. It is safe for concurrent use.
func Parse(format Format, record []byte) Entry {
	if format == Chat && isMember(record) {
		return parseChatMember(record)
	}
	t := scan(record, outlineDepth)
	defer t.release()
	if !t.only().isObject() {
		return Entry{Broken: true}
	}
	return format.rules().parse(t.root())
}

// FindText returns the first text that matches in a record whose format is not known.
func FindText(record []byte, matches func(text string) bool) (string, bool) {
	t := scan(record, outlineDepth)
	defer t.release()
	for i := range formats {
		for _, block := range formats[i].parse(t.only()).Blocks {
			if text := block.Text(record); matches(text) {
				return text, true
			}
		}
	}
	return "", false
}
