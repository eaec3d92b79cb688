package transcripttest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jevctx/jevctx/objects/bom"
)

// validateNative checks what a host needs to resume from a transcript: JSON whose links lead somewhere,
// and a call for every result. Hosts answer an interrupted call themselves.
func validateNative(rendered []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(rendered, []byte(bom.Mark))))
	decoder.UseNumber()
	n := nativeCheck{ids: map[string]bool{}, calls: map[string]bool{}}
	for {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return n.finish()
		} else if err != nil {
			return err
		}
		n.visit(value)
		if err := validateGeminiContents(elements(field(value, "contents"))); err != nil {
			return err
		}
	}
}

var keysThatHoldMessages = strings.Fields(`message content payload replacement_history messages history input output
	body response responses_create_params`)

type nativeCheck struct {
	ids, calls     map[string]bool
	links, results []string
	emptyCalls     bool
}

func (n *nativeCheck) visit(value any) {
	for _, element := range elements(value) {
		n.visit(element)
	}
	o, ok := value.(object)
	if !ok {
		return
	}
	n.ids[text(o["id"])] = true
	n.ids[text(o["uuid"])] = true
	n.links = append(n.links, text(o["parentId"]), text(o["parentUuid"]), text(o["firstKeptEntryId"]))
	calls, hasCalls := o["tool_calls"].([]any)
	n.emptyCalls = n.emptyCalls || hasCalls && len(calls) == 0
	for _, call := range calls {
		n.calls[text(field(call, "id"))] = true
	}
	switch kind := text(o["type"]); {
	case o["toolUse"] != nil:
		n.calls[text(field(o, "toolUse", "toolUseId"))] = true
	case o["toolResult"] != nil:
		n.results = append(n.results, text(field(o, "toolResult", "toolUseId")))
	case kind == "tool_use", kind == "toolCall":
		n.calls[text(o["id"])] = true
	case strings.HasSuffix(kind, "_call"):
		n.calls[text(o["call_id"])] = true
	case strings.HasSuffix(kind, "_call_output"):
		n.results = append(n.results, text(o["call_id"]))
	case kind == "tool_result":
		n.results = append(n.results, text(o["tool_use_id"]))
	case o["role"] == "tool", o["role"] == "toolResult":
		n.results = append(n.results, text(o["tool_call_id"]), text(o["toolCallId"]))
	case kind != "event_msg":
		for _, key := range keysThatHoldMessages {
			n.visit(o[key])
		}
	}
}

func (n *nativeCheck) finish() error {
	for _, link := range n.links {
		if link != "" && !n.ids[link] {
			return fmt.Errorf("the link to record %q leads nowhere", link)
		}
	}
	for _, id := range n.results {
		if id != "" && !n.calls[id] {
			return fmt.Errorf("result %q has no call", id)
		}
	}
	if n.emptyCalls {
		return errors.New("empty tool_calls")
	}
	return nil
}
