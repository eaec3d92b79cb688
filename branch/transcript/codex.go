package transcript

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
)

// Codex's line types, and codexRollback for the event that takes back the number of turns in its Refs.
const (
	codexHeader   = "session_meta"
	codexTurn     = "turn_context"
	codexRollback = "rollback"
	// codexOldCompaction has a summary but no replacement history. The user's prompts stay before it.
	codexOldCompaction = "summary"
	// codexInstructions, in Refs, marks a record that repeats the header's instructions as a message.
	codexInstructions = "model.base_instructions"
)

func isCodexLine(line value) bool {
	return line.get("payload").isObject() && slices.ContainsFunc([]string{codexHeader, codexTurn, "response_item", "event_msg", "compacted"}, line.get("type").is)
}

func describeCodex(line value, meta *Meta) bool {
	if !line.get("type").is(codexHeader) {
		return true
	}
	payload := line.get("payload")
	base := payload.get("history_base")
	*meta = Meta{
		Session:     payload.get("id").str(),
		Folder:      payload.get("cwd").str(),
		Parent:      cmp.Or(base.get("thread_id").str(), payload.get("forked_from_id").str()),
		ParentBytes: max(0, base.get("end_byte_offset").integer()),
	}
	if payload.get("parent_thread_id").hasText() {
		meta.Agent, meta.Session = meta.Session, payload.either("session_id", "parent_thread_id").str()
	}
	return true
}

func parseCodex(line value) Entry {
	e := Entry{Type: line.get("type").str(), Time: line.get("timestamp").millis()}
	payload := line.get("payload")
	switch e.Type {
	case codexHeader:
		e.Blocks = appendText(nil, System, payload.get("base_instructions").get("text"))
		e.Provider = payload.get("model_provider").str()
	case codexTurn:
		e.Model = payload.get("model").str()
	case "response_item":
		addItem(&e, payload)
	case "compacted":
		parseCodexCompaction(&e, payload)
	case "event_msg":
		switch kind := payload.get("type"); {
		case kind.is("token_count"):
			// The event is sometimes repeated. The running total tells one request from the next.
			info := payload.get("info")
			e.Usage = openAIUsage(info.get("last_token_usage"))
			total := info.get("total_token_usage")
			e.Request = requestID(total.get("total_tokens"), total.get("cached_input_tokens"), total.get("output_tokens"))
		case kind.is("thread_name_updated"):
			e.Title = payload.get("thread_name").str()
		case kind.is("thread_rolled_back"):
			e.Type, e.Refs = codexRollback, []string{string(payload.get("num_turns").raw())}
		}
	}
	return e
}

// addItem outlines a message or a Responses item, with what Codex notes about where its text came from.
func addItem(e *Entry, item value) {
	start := len(e.Blocks)
	e.Blocks = appendItem(e.Blocks, item)
	kinds := item.get("internal_chat_message_metadata_passthrough").get("content_item_kinds")
	switch blocks := e.Blocks[start:]; {
	case kinds.first().is(codexInstructions):
		e.Refs = []string{codexInstructions}
	case kinds.first().is("compaction.summary"):
		summarized(blocks)
	case kinds.exists() && !bytes.Contains(kinds.raw(), []byte(`"user.`)) && !kinds.first().is("unknown"):
		injected(blocks)
	}
}

func parseCodexCompaction(e *Entry, payload value) {
	e.Compaction = true
	replacement := payload.get("replacement_history")
	if !replacement.isArray() {
		e.Type, e.Blocks = codexOldCompaction, summarized(appendText(nil, User, payload.get("message")))
		return
	}
	last := 0
	for item := range replacement.elements {
		last = len(e.Blocks)
		addItem(e, item)
	}
	if payload.get("message").hasText() && last < len(e.Blocks) && e.Blocks[last].Role == User {
		summarized(e.Blocks[last:])
	}
}

func (h *history) resolveCodex() {
	header := -1
	var live []int
	for i := range h.entries {
		switch e := &h.entries[i]; {
		case e.Broken:
		case e.Type == codexHeader:
			if header < 0 {
				header = i
			}
		case e.Type == codexRollback:
			live = h.rolledBack(live, e.Refs[0])
		default:
			live = append(live, i)
		}
	}
	live = h.codexCompacted(live)
	if header >= 0 {
		started, instructed := false, false
		for _, record := range live {
			started = started || len(h.entries[record].Blocks) > 0
			instructed = instructed || slices.Contains(h.entries[record].Refs, codexInstructions)
		}
		if started && !instructed {
			h.send(header)
		} else {
			h.sendBlocks(header, nil)
		}
	}
	h.send(live...)
}

// rolledBack removes a number of turns from the end of the live records.
func (h *history) rolledBack(live []int, number string) []int {
	turns, _ := strconv.Atoi(number) // Anything else takes back nothing.
	for ; turns > 0 && len(live) > 0; live = live[:len(live)-1] {
		if h.isPrompt(live[len(live)-1]) {
			turns--
		}
	}
	return live
}

func (h *history) isPrompt(record int) bool {
	e := &h.entries[record]
	return !e.Compaction && slices.ContainsFunc(e.Blocks, func(b Block) bool { return b.Role == User && !b.Injected })
}

// codexCompacted removes what the newest compaction replaced, but for the record that names the model.
func (h *history) codexCompacted(live []int) []int {
	at := h.lastCompaction(live)
	var kept []int
	for i, named := at-1, false; i >= 0; i-- {
		turn := h.entries[live[i]].Type == codexTurn
		if turn && !named || h.entries[live[at]].Type == codexOldCompaction && h.isPrompt(live[i]) {
			kept = append(kept, live[i])
		}
		named = named || turn
	}
	slices.Reverse(kept)
	return append(kept, live[max(at, 0):]...)
}
