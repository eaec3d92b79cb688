package transcript

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/objects/hint"
)

// messageLists finds the parts of a JSON document that hold its conversation, in file order:
// arrays of messages, and the members that stand for one message, such as "system".
// It finds none in a value that is itself a record.
func messageLists(root value) []value {
	if formatOf(root) != "" {
		return nil
	}
	if root.isArray() {
		if !isMessageList(root) {
			return nil
		}
		return []value{root}
	}
	lists := requestLists(root)
	if len(lists) == 0 {
		lists = requestLists(wrappedRequest(root))
	}
	if output := root.get("response").get("output"); listFormat(output) != "" {
		lists = append(lists, output)
	}
	slices.SortFunc(lists, func(a, b value) int { return a.span().Start - b.span().Start })
	return lists
}

// wrappedRequest returns the request that a log entry or a batch file holds.
func wrappedRequest(root value) value {
	return root.either("body", "request", "responses_create_params")
}

func requestLists(request value) []value {
	var lists []value
	messages := request.either("messages", "history", "input", "contents")
	isLonePrompt := messages.isString() && string(messages.key()) == "input" && request.get("model").exists()
	if isMessageList(messages) || isLonePrompt {
		lists = append(lists, messages)
	}
	if output := request.get("output"); listFormat(output) != "" {
		lists = append(lists, output)
	}
	system := request.either(systemKeys...)
	isSystemPrompt := system.isString() || system.isArray() || hasGeminiParts(system)
	if len(lists) > 0 && isSystemPrompt {
		lists = append(lists, system)
	}
	return lists
}

// isMessageList reports whether a value is an array that is empty or holds a known message.
func isMessageList(list value) bool {
	return list.isArray() && (!list.first().exists() || listFormat(list) != "")
}

// listFormat returns the format of the first element of an array that gives one away.
func listFormat(list value) Format {
	for element := range list.elements {
		if format := formatOf(element); format != "" {
			return format
		}
	}
	return ""
}

// splitDocument cuts data, whose JSON value root begins at start, around the messages in lists.
func splitDocument(data []byte, start int, root value, lists []value) (Document, error) {
	if rest := skipGap(data, start+root.span().End); rest < len(data) {
		cause := fmt.Errorf("more follows the conversation, at line %d", lineAt(data, rest))
		return Document{}, hint.With(cause, "put each conversation in a file of its own")
	}
	doc := describeDocument(root, lists)
	records := func(yield func(byteRange) bool) {
		for _, list := range lists {
			for span := range list.records {
				if !yield(byteRange{start + span.Start, start + span.End}) {
					return
				}
			}
		}
	}
	var err error
	doc.Pieces, err = cut(data, records)
	if err != nil {
		return Document{}, err
	}
	doc.Tail = tailAfter(data, doc.Pieces)
	if info := root.get("info"); doc.Format == OpenCode || len(doc.Pieces) == 0 && isOpenCodeSessionInfo(info) {
		doc.Format = OpenCode
		doc.Meta = openCodeMeta(info)
	}
	return doc, nil
}

// describeDocument returns a document with only its format and what it says about its session.
func describeDocument(root value, lists []value) Document {
	doc := Document{Format: Chat}
	doc.Meta.Model = cmp.Or(requestedModel(root), requestedModel(wrappedRequest(root)))
	for _, list := range lists {
		if list.isOneMessage() {
			continue
		}
		doc.Format = cmp.Or(listFormat(list), doc.Format)
		for element := range list.elements {
			if readMeta(doc.Format, element, &doc.Meta) {
				break
			}
		}
	}
	return doc
}

// Gemini, Vertex AI and Bedrock name the model in the URL. Their bodies show only its family, which stands in for it.
const (
	someClaude = "claude"
	someGemini = "gemini"
)

// IsOnlyFamily reports whether the model of a body stands in for one that the body does not name.
func IsOnlyFamily(model string) bool { return model == someClaude || model == someGemini }

func requestedModel(request value) string {
	switch model := request.either("model", "modelId"); {
	case model.hasText():
		return model.str()
	case request.get("anthropic_version").exists():
		return someClaude
	case request.get("contents").isArray():
		return someGemini
	}
	return ""
}

// isOneMessage reports whether one of the [messageLists] is a member that stands for a single message.
func (v value) isOneMessage() bool {
	return !v.isArray() || slices.Contains(systemKeys, string(v.key()))
}

// records yields the places of the records in one of the [messageLists]. A member's record includes its key.
func (v value) records(yield func(byteRange) bool) {
	if v.isOneMessage() {
		yield(v.member())
		return
	}
	for element := range v.elements {
		if !yield(element.span()) {
			return
		}
	}
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], newline) }
