package transcript

import "slices"

// OpenAI stores the items of a reply, and knows each by its id. It refuses an item that has its id but lacks the
// reasoning that led to it. So when reasoning is dropped, the items after it lose their ids. If one of them cannot
// do without its id, the reasoning stays.

// itemsWithOptionalID are the types of a reply's items that OpenAI also takes without an id.
var itemsWithOptionalID = []string{
	"message", "function_call", "custom_tool_call", "shell_call", "apply_patch_call",
	"tool_search_call", "tool_search_output", "web_search_call", "local_shell_call",
}

// needsItsID reports whether an item of a reply is valid only with its id, as a generated image is.
func needsItsID(item value) bool {
	return item.get("id").hasText() && !item.get("type").isOneOf(itemsWithOptionalID...)
}

// isItemReference reports whether an item is only the id of one that OpenAI has stored. Its type may be left out.
func isItemReference(item value) bool {
	if kind := item.get("type"); kind.exists() {
		return kind.is("item_reference")
	}
	return item.get("id").startsWith("rs_") && !item.get("role").exists()
}

// referenceBlock outlines an item reference. The id's prefix says what it stands for.
func referenceBlock(item value) Block {
	id := item.get("id")
	if id.startsWith("rs_") {
		return thinkingBlock(item, value{})
	}
	block := Block{Kind: Opaque, Role: Assistant, Required: true, Whole: item.span()}
	if id.startsWith("msg_") {
		block.Kind = Text
	}
	return block
}

// storedReasoningID returns the id of reasoning that the provider keeps for itself, if this is such reasoning.
// Reasoning that comes with its whole text is not stored, and is bound to nothing.
func storedReasoningID(reasoning value) string {
	if reasoning.get("content").first().exists() {
		return ""
	}
	if reasoning.get("summary").isArray() || isItemReference(reasoning) {
		return reasoning.get("id").str()
	}
	// OpenCode keeps the id among the provider's metadata.
	owners := slices.AppendSeq([]value{reasoning.get("native")}, reasoning.get("metadata").children)
	for _, owner := range owners {
		if id := owner.get("itemId"); id.hasText() {
			return id.str()
		}
	}
	return ""
}

// requireReasoning marks as required the thinking that leads to a required item of its reply.
func requireReasoning(items []Item) {
	for i := range items {
		if !items[i].Required || items[i].Kind == Thinking {
			continue
		}
		for earlier := i - 1; earlier >= 0 && items[earlier].Role == Assistant; earlier-- {
			if items[earlier].Required {
				break
			}
			if items[earlier].Kind == Thinking {
				items[earlier].Required = true
				break
			}
		}
	}
}
