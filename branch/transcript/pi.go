package transcript

import (
	"slices"
	"strconv"
	"strings"
)

// Pi's entry types, and piSystem for a message with the system role.
const (
	piHeader        = "session"
	piMessage       = "message"
	piCustomMessage = "custom_message"
	piModelChange   = "model_change"
	piContextEdit   = "context_edit"
	piSystem        = "system"
	// piIndexPrefix marks a compaction's reference as a position, which version 1 uses in place of an id.
	piIndexPrefix = "#"
)

func isPiEntry(record value) bool {
	kind := record.get("type")
	if kind.is(piHeader) {
		return record.get("id").exists()
	}
	return kind.is(piMessage) && record.get("message").isObject()
}

func describePi(header value, meta *Meta) bool {
	if header.get("type").is(piHeader) {
		*meta = Meta{
			Session: header.get("id").str(),
			Folder:  header.get("cwd").str(),
			Parent:  piSessionID(header.get("parentSession").str()),
		}
	}
	return true
}

// piSessionID reads the id from a session's path, which ends in TIMESTAMP_ID.jsonl on any system.
func piSessionID(path string) string {
	name := path[strings.LastIndexAny(path, `/\`)+1:]
	name = strings.TrimSuffix(name, ".jsonl")
	return name[strings.IndexByte(name, '_')+1:]
}

func parsePi(record value) Entry {
	e := Entry{
		Type:   record.get("type").str(),
		ID:     record.get("id").str(),
		Parent: parentOf(record.get("parentId")),
		Time:   record.get("timestamp").millis(),
	}
	switch e.Type {
	case piMessage:
		parsePiMessage(&e, record.get("message"))
	case piHeader, piModelChange:
		e.Model = record.get("modelId").str()
		e.Provider = record.get("provider").str()
	case "session_info":
		e.Title = record.get("name").str()
	case "usage":
		e.CacheWarm = record.get("kind").is("cache_warm")
	case piCustomMessage:
		e.Blocks = markInjected(appendContent(nil, User, record.get("content")))
	case "branch_summary":
		e.Blocks = summaryBlocks(record.get("summary"))
	case "compaction":
		parsePiCompaction(&e, record)
	case piContextEdit:
		parsePiContextEdit(&e, record)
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

func parsePiCompaction(e *Entry, record value) {
	e.Compaction = true
	e.Blocks = append(piSystemBlocks(record.get("systemMessage")), summaryBlocks(record.get("summary"))...)
	firstKept := record.get("firstKeptEntryId").str()
	if index := record.get("firstKeptEntryIndex"); index.exists() {
		firstKept = piIndexPrefix + string(index.raw())
	}
	e.Refs = []string{firstKept}
}

// parsePiContextEdit outlines an edit's content in two ways, since its target's role is not known here.
// The first block is the content as one result, and the rest are its parts.
func parsePiContextEdit(e *Entry, record value) {
	e.Refs = []string{record.get("targetId").str()}
	content := record.get("replacement").get("content")
	if !content.exists() {
		return
	}
	asResult := resultBlock(value{}, value{}, content)
	asResult.Kind = Opaque
	e.Blocks = appendContent([]Block{asResult}, User, content)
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
		e.Type = piSystem
		e.Blocks = piSystemBlocks(message)
	case "bashExecution":
		if !message.get("excludeFromContext").isTrue() {
			e.Blocks = shellBlocks(message.get("command"), message.get("output"))
		}
	case "compactionSummary", "branchSummary":
		e.Blocks = summaryBlocks(message.get("summary"))
	default:
		e.Blocks = markInjected(appendContent(nil, User, content))
	}
}

func piUsage(usage value) Usage {
	hour := usage.get("cacheWrite1h").count()
	cost := usage.get("cost")
	return Usage{
		Uncached:       usage.get("input").count(),
		CacheRead:      usage.get("cacheRead").count(),
		CacheWrite:     max(0, usage.get("cacheWrite").count()-hour),
		CacheWriteHour: hour,
		Output:         usage.get("output").count(),
		Reasoning:      usage.either("reasoning", "reasoningTokens").count(),
		Cost: Cost{
			Input:      cost.get("input").dollars(),
			CacheRead:  cost.get("cacheRead").dollars(),
			CacheWrite: cost.get("cacheWrite").dollars(),
			Output:     cost.get("output").dollars(),
			Total:      cost.get("total").dollars(),
		},
	}
}

func parsePiReply(e *Entry, message value) {
	e.Model = message.get("model").str()
	e.Provider = message.get("provider").str()
	e.Usage = piUsage(message.get("usage"))
	// Pi stores a reply that was cut off, but neither runs its calls nor sends it again.
	if message.get("stopReason").isOneOf("aborted", "error") {
		return
	}
	e.Blocks = appendContent(nil, Assistant, message.get("content"))
	// Other providers' signatures are kept in the same field as Anthropic's.
	if !isPiAnthropicAPI(message.get("api"), e.Model) {
		for i := range e.Blocks {
			e.Blocks[i].Anthropic = false
		}
	}
}

func isPiAnthropicAPI(api value, model string) bool {
	// Bedrock and Pi's own gateway serve the models of several providers.
	if api.startsWith("bedrock", "pi-") {
		return strings.Contains(model, "claude")
	}
	return !api.exists() || api.startsWith("anthropic")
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
	editOf := map[string]int{}
	for _, record := range path {
		if e := &h.entries[record]; e.Type == piContextEdit && e.Refs[0] != "" {
			editOf[e.Refs[0]] = record
		}
	}
	for _, record := range path {
		e := &h.entries[record]
		edit, isEdited := editOf[e.ID]
		switch {
		case isEdited && (e.Type == piMessage || e.Type == piCustomMessage):
			h.sendBlocks(record, nil)
			h.sendBlocks(edit, piReplacement(e.Blocks, h.entries[edit].Blocks))
		case e.Type == piContextEdit:
			h.sendBlocks(record, nil)
		default:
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
	hasOwnSystemPrompt := len(compaction.Blocks) > 0 && compaction.Blocks[0].Role == System
	firstKept := piFirstKept(h.entries, path[at])
	var front, kept []int
	for _, record := range path[:at] {
		switch e := &h.entries[record]; {
		case e.Type == piSystem:
			if !hasOwnSystemPrompt {
				front = append(front, record)
			}
		case record >= firstKept && !e.Compaction:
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
		result.Whole = byteRange{}
		result.Value = edit[0].Value
		result.Media = edit[0].Media
		result.Images = edit[0].Images
		return []Block{result}
	}
	blocks := slices.Clone(edit[1:])
	for i := range blocks {
		if blocks[i].Role == User {
			blocks[i].Role = target[0].Role
			blocks[i].Injected = target[0].Injected
		}
	}
	return blocks
}

// relinkPi points a compaction at the first of its kept entries that is written.
func relinkPi(w *writer, changes splices, record int, written []int) {
	e := &w.Entries[record]
	if !e.Compaction {
		return
	}
	position, _ := slices.BinarySearch(written, piFirstKept(w.Entries, record))
	link := quote(w.Entries[written[position]].ID)
	if strings.HasPrefix(e.Refs[0], piIndexPrefix) {
		link = []byte(strconv.Itoa(position))
	}
	w.changeMember(changes, record, link, "firstKeptEntryIndex", "firstKeptEntryId")
}
