package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// This file edits a host's JSON settings in place, so that the rest of them keeps its layout.

// WithoutMark returns text without the byte order mark that some editors save.
func WithoutMark(text string) string { return strings.TrimPrefix(text, "\uFEFF") }

// EditJSON applies edit to the object in a file's text, which must also decode into shape.
// A file that the edit leaves without settings gives way to none.
func EditJSON(text string, shape any, edit func(object string) (string, error)) (string, error) {
	object := strings.TrimSpace(WithoutMark(text))
	before, after, _ := strings.Cut(text, object)
	if object == "" {
		before, object, after = "", "{}", "\n"
	}
	if err := json.Unmarshal([]byte(object), shape); err != nil {
		return "", fmt.Errorf("not valid settings: %w", err)
	}
	if object[0] != '{' {
		return "", errors.New("not a JSON object")
	}
	switch edited, err := edit(object); {
	case err != nil || edited == object:
		return text, err
	case len(gjson.Parse(edited).Map()) == 0:
		return "", nil
	case object == "{}":
		var laidOut bytes.Buffer
		err := json.Indent(&laidOut, []byte(edited), "", "  ")
		return before + laidOut.String() + after, err
	default:
		return before + edited + after, nil
	}
}

// AppendJSON adds value to the array at a path of keys, and makes what is missing of that path.
func AppendJSON(object string, value any, path ...string) (string, error) {
	container, depth := gjson.Parse(object), 0
	for ; depth < len(path); depth++ {
		inner := gjson.Get(object, strings.Join(path[:depth+1], "."))
		if !inner.Exists() {
			break
		}
		if container = inner; inner.Type != gjson.JSON {
			return "", fmt.Errorf("%s is %s", strings.Join(path[:depth+1], "."), inner.Raw)
		}
	}
	member := ""
	if depth < len(path) {
		member, value = fmt.Sprintf("%q: ", path[depth]), []any{value}
		for _, key := range slices.Backward(path[depth+1:]) {
			value = map[string]any{key: value}
		}
	}

	// The new member is set off as the container's first is.
	inside := container.Raw[1 : len(container.Raw)-1]
	members := strings.TrimSpace(inside)
	lead, _, _ := strings.Cut(inside, members)
	encoded, err := json.Marshal(value)
	if newline, indent, multiline := strings.Cut(lead, "\n"); multiline && err == nil {
		encoded, err = json.MarshalIndent(value, newline+indent, "  ")
		encoded = []byte(strings.ReplaceAll(string(encoded), "\n"+newline, newline+"\n"))
	}
	if member += string(encoded); members != "" {
		member = "," + lead + member
	}
	end := container.Index + 1 + len(lead) + len(members)
	return object[:end] + member + object[end:], err
}

// DeleteJSON removes the value at a dotted path, with the containers that held nothing else.
func DeleteJSON(object, path string) (string, error) {
	for {
		dot := strings.LastIndex(path, ".")
		if dot < 0 {
			break
		}
		if parent := gjson.Get(object, path[:dot]); len(parent.Map()) > 1 || len(parent.Array()) > 1 {
			break
		}
		path = path[:dot]
	}
	return sjson.Delete(object, path)
}
