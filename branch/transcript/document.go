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
func messageLists(root value) []value {
	if root.isArray() {
		if listFormat(root) == "" && root.first().exists() {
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

func wrappedRequest(root value) value {
	return root.either("body", "request", "responses_create_params")
}

func requestLists(request value) []value {
	var lists []value
	switch list := request.either("messages", "history", "input"); {
	case listFormat(list) != "", list.isArray() && !list.first().exists():
		lists = append(lists, list)
	case list.isString() && string(list.key()) == "input" && request.get("model").exists():
		lists = append(lists, list)
	}
	if output := request.get("output"); listFormat(output) != "" {
		lists = append(lists, output)
	}
	if system := request.either("system", "instructions"); len(lists) > 0 && (system.isString() || system.isArray()) {
		lists = append(lists, system)
	}
	return lists
}

// listFormat returns the format of the first telling element of an array.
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
		cause := fmt.Errorf("more follows the conversation, at line %d", 1+bytes.Count(data[:rest], newline))
		return Document{}, hint.With(cause, "put each conversation in a file of its own")
	}
	doc := Document{Format: Chat, Meta: Meta{Model: cmp.Or(root.either("model", "modelId").str(), wrappedRequest(root).either("model", "modelId").str())}}
	var spans []byteRange
	for _, list := range lists {
		if key := string(list.key()); list.isString() || key == "system" || key == "instructions" {
			spans = append(spans, list.member())
			continue
		}
		if format := listFormat(list); format != "" {
			doc.Format = format
		}
		described := false
		for element := range list.elements {
			if len(spans) >= maxRecords {
				return Document{}, errTooManyRecords
			}
			spans = append(spans, element.span())
			described = described || readMeta(doc.Format, element, &doc.Meta)
		}
	}
	if info := root.get("info"); doc.Format == OpenCode || len(spans) == 0 && info.either("directory", "location").exists() {
		doc.Format, doc.Meta = OpenCode, openCodeMeta(info)
	}
	end := 0
	for _, span := range spans {
		if err := checkRecord(span.in(data[start:])); err != nil {
			return Document{}, err
		}
		doc.Pieces = append(doc.Pieces, Piece{Gap: data[end : start+span.Start], Record: span.in(data[start:])})
		end = start + span.End
	}
	doc.Tail = data[end:]
	return doc, nil
}

// HasBegun reports whether a document holds more than a host's preamble.
func (doc Document) HasBegun() bool {
	return doc.Meta.ParentBytes > 0 || slices.ContainsFunc(doc.Pieces, func(piece Piece) bool {
		return slices.ContainsFunc(Parse(doc.Format, piece.Record).Blocks, func(b Block) bool { return b.Role != System })
	})
}
