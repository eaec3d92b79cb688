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
	return line.get("payload").isObject() &&
		line.get("type").isOneOf(codexHeader, codexTurn, "response_item", "event_msg", "compacted")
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
		meta.Agent = meta.Session
		meta.Session = payload.either("session_id", "parent_thread_id").str()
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
		if tier := payload.get("service_tier"); tier.exists() {
			e.Tier = openAITier(tier)
		}
	case "token_usage_record":
		// It follows every request. For a compaction that the provider makes, it is the only record of the usage.
		request := SideRequest{Model: payload.get("model").str(), Usage: openAIUsage(payload.get("usage")), IfCompacts: true}
		e.SideRequests = []SideRequest{request}
	case "response_item":
		addItem(&e, payload)
	case "compacted":
		parseCodexCompaction(&e, payload)
	case "event_msg":
		parseCodexEvent(&e, payload)
	}
	return e
}

func parseCodexEvent(e *Entry, event value) {
	switch string(event.get("type").inner()) {
	case "token_count":
		info := event.get("info")
		e.Usage = openAIUsage(info.get("last_token_usage"))
		// The event is sometimes repeated. The running total tells one request from the next.
		total := info.get("total_token_usage")
		e.Request = requestID(total.get("total_tokens"), total.get("cached_input_tokens"), total.get("output_tokens"))
	case "thread_settings_applied":
		e.Tier = openAITier(event.get("thread_settings").get("service_tier"))
	case "thread_name_updated":
		e.Title = event.get("thread_name").str()
	case "thread_rolled_back":
		e.Type = codexRollback
		e.Refs = []string{string(event.get("num_turns").raw())}
	}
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
		markSummary(blocks)
	case kinds.exists() && !bytes.Contains(kinds.raw(), []byte(`"user.`)) && !kinds.first().is("unknown"):
		markInjected(blocks)
	}
}

func parseCodexCompaction(e *Entry, payload value) {
	e.Compaction = true
	replacement := payload.get("replacement_history")
	if !replacement.isArray() {
		e.Type = codexOldCompaction
		e.Blocks = summaryBlocks(payload.get("message"))
		return
	}
	lastItem := 0
	for item := range replacement.elements {
		lastItem = len(e.Blocks)
		addItem(e, item)
	}
	// The summary is the last item, unless the provider made the compaction.
	last := e.Blocks[lastItem:]
	if payload.get("message").hasText() && len(last) > 0 && last[0].Role == User {
		markSummary(last)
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
	switch {
	case header < 0:
	case h.sendsCodexInstructions(live):
		h.send(header)
	default:
		h.sendBlocks(header, nil)
	}
	h.send(live...)
}

// sendsCodexInstructions reports whether the header's instructions are sent: the conversation has begun,
// and none of its messages repeats them.
func (h *history) sendsCodexInstructions(live []int) bool {
	hasBegun := false
	for _, record := range live {
		e := &h.entries[record]
		if slices.Contains(e.Refs, codexInstructions) {
			return false
		}
		hasBegun = hasBegun || len(e.Blocks) > 0
	}
	return hasBegun
}

// rolledBack removes a number of turns from the end of the live records.
func (h *history) rolledBack(live []int, number string) []int {
	turns, _ := strconv.Atoi(number) // Anything else takes back nothing.
	for turns > 0 && len(live) > 0 {
		last := len(live) - 1
		if h.isPrompt(live[last]) {
			turns--
		}
		live = live[:last]
	}
	return live
}

func (h *history) isPrompt(record int) bool {
	e := &h.entries[record]
	return !e.Compaction && slices.ContainsFunc(e.Blocks, func(b Block) bool { return b.Role == User && !b.Injected })
}

// codexCompacted removes what the newest compaction replaced, but for the last record that names the model.
func (h *history) codexCompacted(live []int) []int {
	at := h.lastCompaction(live)
	if at < 0 {
		return live
	}
	keepsPrompts := h.entries[live[at]].Type == codexOldCompaction
	var kept []int
	hasModel := false
	for _, record := range slices.Backward(live[:at]) {
		if h.entries[record].Type == codexTurn && !hasModel {
			kept = append(kept, record)
			hasModel = true
		} else if keepsPrompts && h.isPrompt(record) {
			kept = append(kept, record)
		}
	}
	slices.Reverse(kept)
	return append(kept, live[at:]...)
}
