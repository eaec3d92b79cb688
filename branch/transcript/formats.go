package transcript

import "slices"

// A Format names a kind of transcript. The names are stored in commits.
type Format string

// The formats, which are told apart by content.
const (
	Pi       Format = "pi"
	Claude   Format = "claude"
	Codex    Format = "codex"
	OpenCode Format = "opencode"
	// Chat is a list of OpenAI chat, OpenAI Responses or Anthropic messages.
	Chat Format = "chat"
)

// A reader is all that is particular to reading one format.
type reader struct {
	format Format
	// recognizes reports whether a record gives the format away.
	recognizes func(record value) bool
	// describe adds what a record says about its session, and reports whether later ones need no reading. It may be nil.
	describe func(record value, meta *Meta) bool
	parse    func(record value) Entry
	resolve  func(*history)
}

// readers are in the order in which they are tried on a record.
var readers = [...]reader{
	{Codex, isCodexLine, describeCodex, parseCodex, (*history).resolveCodex},
	{Pi, isPiEntry, describePi, parsePi, (*history).resolvePi},
	{Claude, isClaudeRow, describeClaude, parseClaude, (*history).resolveClaude},
	{OpenCode, isOpenCodeMessage, nil, parseOpenCode, (*history).resolveOpenCode},
	{Chat, isChatMessage, nil, parseChat, (*history).resolveChat},
}

// reader returns the format's reader, or else that of message lists.
func (f Format) reader() *reader {
	last := len(readers) - 1
	if i := slices.IndexFunc(readers[:last], func(r reader) bool { return r.format == f }); i >= 0 {
		return &readers[i]
	}
	return &readers[last]
}

// formatOf returns the format that a record gives away, if any.
func formatOf(record value) Format {
	for i := range readers {
		if readers[i].recognizes(record) {
			return readers[i].format
		}
	}
	return ""
}

// readMeta adds what a record says about its session, and reports whether later ones need no reading.
func readMeta(format Format, record value, meta *Meta) bool {
	describe := format.reader().describe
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
	return format.reader().parse(t.root())
}

// FindText returns the first text that matches in a record whose format is not known.
func FindText(record []byte, matches func(text string) bool) (string, bool) {
	t := scan(record, outlineDepth)
	defer t.release()
	for i := range readers {
		for _, block := range readers[i].parse(t.only()).Blocks {
			if text := block.Text(record); matches(text) {
				return text, true
			}
		}
	}
	return "", false
}

// noParent is the Parent of a root. An empty Parent means that the record names none, and follows the one before it.
const noParent = "null"

func parentOf(link value) string {
	if link.isNull() {
		return noParent
	}
	return link.str()
}
