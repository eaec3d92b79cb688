package transcript

import (
	"slices"
	"strconv"
	"strings"
)

// Pi's entry types, and piSystem for a message with the system role.
const (
	piHeader      = "session"
	piModelChange = "model_change"
	piContextEdit = "context_edit"
	piSystem      = "system"
	// piIndexPrefix marks a compaction's reference as a position, which version 1 uses in place of an id.
	piIndexPrefix = "#"
)

func isPiEntry(record value) bool {
	kind := record.get("type")
	return kind.is(piHeader) && record.get("id").exists() || kind.is("message") && record.get("message").isObject()
}

func describePi(header value, meta *Meta) bool {
	if !header.get("type").is(piHeader) {
		return true
	}
	// The parent is given as a path that ends in <timestamp>_<id>.jsonl.
	parent := header.get("parentSession").str()
	parent = strings.TrimSuffix(parent[strings.LastIndexAny(parent, `/\`)+1:], ".jsonl")
	*meta = Meta{Session: header.get("id").str(), Folder: header.get("cwd").str(), Parent: parent[strings.IndexByte(parent, '_')+1:]}
	return true
}

func parsePi(record value) Entry {
	e := Entry{Type: record.get("type").str(), ID: record.get("id").str(), Parent: parentOf(record.get("parentId")), Time: record.get("timestamp").millis()}
	switch e.Type {
	case "message":
		parsePiMessage(&e, record.get("message"))
	case piHeader, piModelChange:
		e.Model, e.Provider = record.get("modelId").str(), record.get("provider").str()
	case "session_info":
		e.Title = record.get("name").str()
	case "usage":
		e.CacheWarm = record.get("kind").is("cache_warm")
	case "custom_message":
		e.Blocks = injected(appendContent(nil, User, record.get("content")))
	case "branch_summary":
		e.Blocks = summarized(appendText(nil, User, record.get("summary")))
	case "compaction":
		e.Compaction = true
		e.Blocks = append(piSystemBlocks(record.get("systemMessage")), summarized(appendText(nil, User, record.get("summary")))...)
		e.Refs = []string{record.get("firstKeptEntryId").str()}
		if index := record.get("firstKeptEntryIndex"); index.exists() {
			e.Refs[0] = piIndexPrefix + string(index.raw())
		}
	case piContextEdit:
		e.Refs = []string{record.get("targetId").str()}
		// The target's role is not known here. The first block is the content as one result; the rest are its parts.
		if content := record.get("replacement").get("content"); content.exists() {
			whole := resultBlock(value{}, value{}, content)
			whole.Kind = Opaque
			e.Blocks = appendContent([]Block{whole}, User, content)
		}
	}
	// Summaries and cache renewals are requests too.
	if usage := record.get("usage"); usage.exists() {
		e.Usage = piUsage(usage)
	}
	if e.Usage.Billed() > 0 {
		e.Request = requestID(record.get("id"), record.get("timestamp"))
	}
	return e
}

func parsePiMessage(e *Entry, message value) {
	content := message.get("content")
	switch string(message.get("role").inner()) {
	case "user":
		e.Blocks = appendContent(nil, User, content)
	case "assistant":
		parsePiReply(e, message)
	case "toolResult":
		result := resultBlock(message, message.get("toolCallId"), content)
		result.Failed = message.get("isError").isTrue()
		e.Blocks = []Block{result}
	case "system":
		e.Type, e.Blocks = piSystem, piSystemBlocks(message)
	case "bashExecution":
		if !message.get("excludeFromContext").isTrue() {
			e.Blocks = injected(appendText(appendText(nil, User, message.get("command")), User, message.get("output")))
		}
	case "compactionSummary", "branchSummary":
		e.Blocks = summarized(appendText(nil, User, message.get("summary")))
	default:
		e.Blocks = injected(appendContent(nil, User, content))
	}
}

func piUsage(usage value) Usage {
	hour, cost := usage.get("cacheWrite1h").count(), usage.get("cost")
	return Usage{
		Uncached:       usage.get("input").count(),
		CacheRead:      usage.get("cacheRead").count(),
		CacheWrite:     max(0, usage.get("cacheWrite").count()-hour),
		CacheWriteHour: hour,
		Output:         usage.get("output").count(),
		Reasoning:      usage.either("reasoning", "reasoningTokens").count(),
		Cost: Cost{
			Input: cost.get("input").dollars(), CacheRead: cost.get("cacheRead").dollars(), CacheWrite: cost.get("cacheWrite").dollars(),
			Output: cost.get("output").dollars(), Total: cost.get("total").dollars(),
		},
	}
}

func parsePiReply(e *Entry, message value) {
	e.Model, e.Provider, e.Usage = message.get("model").str(), message.get("provider").str(), piUsage(message.get("usage"))
	// Pi stores a reply that was cut off, but neither runs its calls nor sends it again.
	if stop := message.get("stopReason"); stop.is("aborted") || stop.is("error") {
		return
	}
	e.Blocks = appendContent(nil, Assistant, message.get("content"))
	// Other providers' signatures are kept in the same field. Bedrock and Pi's own gateway serve models of several.
	if api := message.get("api"); api.exists() && !api.startsWith("anthropic") && (!api.startsWith("bedrock", "pi-") || !strings.Contains(e.Model, "claude")) {
		for i := range e.Blocks {
			e.Blocks[i].Anthropic = false
		}
	}
}

func piSystemBlocks(message value) []Block {
	blocks := appendContent(nil, System, message.get("content"))
	for section := range message.get("sections").children {
		blocks = appendText(blocks, System, section)
	}
	return blocks
}

func (h *history) resolvePi() {
	path := h.piPath()
	if last := h.lastCompaction(path); last >= 0 {
		path = h.piCompacted(path, last)
	}
	edits := map[string]int{}
	for _, record := range path {
		if e := &h.entries[record]; e.Type == piContextEdit && e.Refs[0] != "" {
			edits[e.Refs[0]] = record
		}
	}
	for _, record := range path {
		e := &h.entries[record]
		if edit, edited := edits[e.ID]; edited && (e.Type == "message" || e.Type == "custom_message") {
			h.sendBlocks(record, nil)
			h.sendBlocks(edit, piReplacement(e.Blocks, h.entries[edit].Blocks))
		} else if e.Type == piContextEdit {
			h.sendBlocks(record, nil)
		} else {
			h.send(record)
		}
	}
}

// piPath returns the active branch, root first, and makes the header live.
// An entry whose parent is lost, as on a broken line, follows the entry before it.
func (h *history) piPath() []int {
	ids := idIndex{entries: h.entries}
	parents := make([]int, len(h.entries))
	leaf := -1
	for i := range h.entries {
		e := &h.entries[i]
		if e.Type == piHeader && len(h.records) == 0 {
			h.send(i)
		}
		if e.Broken || e.Type == piHeader {
			continue
		}
		parents[i] = leaf
		if parent, ok := ids.find(e.Parent); ok {
			parents[i] = parent
		} else if e.Parent == noParent {
			parents[i] = -1
		}
		leaf = i
		ids.add(i)
	}
	path := make([]int, 0, len(h.entries))
	for i := leaf; i >= 0; i = parents[i] {
		path = append(path, i)
	}
	slices.Reverse(path)
	return path
}

// piCompacted returns what is left of a path by the compaction at an index into it, in the order of sending.
func (h *history) piCompacted(path []int, at int) []int {
	compaction := &h.entries[path[at]]
	ownsSystem := len(compaction.Blocks) > 0 && compaction.Blocks[0].Role == System
	first := piFirstKept(h.entries, path[at])
	var front, kept []int
	for _, record := range path[:at] {
		switch e := &h.entries[record]; {
		case e.Type == piSystem:
			if !ownsSystem {
				front = append(front, record)
			}
		case record >= first && !e.Compaction:
			kept = append(kept, record)
		case e.Type == piModelChange:
			front = append(front, record)
		}
	}
	return slices.Concat(front, path[at:at+1], kept, path[at+1:])
}

// piFirstKept returns the first record that a compaction keeps, or the compaction itself.
func piFirstKept(entries []Entry, compaction int) int {
	ref := entries[compaction].Refs[0]
	position := -1
	if digits, ok := strings.CutPrefix(ref, piIndexPrefix); ok {
		position, _ = strconv.Atoi(digits) // Anything else keeps all, as position zero does.
	}
	for i := range entries[:compaction] {
		if entries[i].Broken {
			continue
		}
		if position == 0 || ref != "" && entries[i].ID == ref {
			return i
		}
		position--
	}
	return compaction
}

// piReplacement gives a context edit's blocks the role of the blocks that they replace.
func piReplacement(target, edit []Block) []Block {
	if len(target) == 0 || len(edit) == 0 {
		return nil
	}
	if result := target[0]; result.Kind == Result {
		result.Whole, result.Value, result.Media, result.Images = byteRange{}, edit[0].Value, edit[0].Media, edit[0].Images
		return []Block{result}
	}
	blocks := slices.Clone(edit[1:])
	for i := range blocks {
		if blocks[i].Role == User {
			blocks[i].Role, blocks[i].Injected = target[0].Role, target[0].Injected
		}
	}
	return blocks
}
