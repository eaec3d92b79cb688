// Package jsonedit changes a host's JSON settings as text, so that the rest of them keeps its layout.
package jsonedit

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

// Edit applies edit to the object in a file's text, which must also decode into shape.
// A file that the edit leaves without settings gives way to none.
func Edit(text string, shape any, edit func(object string) (string, error)) (string, error) {
	object := strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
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

// Append adds value to the array at a path of keys, and makes what is missing of that path.
func Append(object string, value any, path ...string) (string, error) {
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

// Empties holds the text of a file's empty lists and objects, by dotted path. That of a file with no settings is under "".
type Empties map[string]string

// Filled returns what was empty in a file's old text and is not in its new.
func Filled(before, after string) Empties {
	filled, after := Empties{}, strings.TrimPrefix(after, "\uFEFF")
	var visit func(path string, value gjson.Result)
	visit = func(path string, value gjson.Result) {
		if value.Type == gjson.JSON && isEmpty(value) && !isEmpty(gjson.Get(after, path)) {
			filled[path] = value.Raw
		}
		for key, member := range value.Map() {
			visit(strings.TrimPrefix(path+"."+gjson.Escape(key), "."), member)
		}
	}
	root := gjson.Parse(strings.TrimPrefix(before, "\uFEFF"))
	if isEmpty(root) {
		return Empties{"": before}
	}
	visit("", root)
	return filled
}

func isEmpty(container gjson.Result) bool { return size(container) == 0 }

func size(container gjson.Result) int {
	if container.IsArray() {
		return len(container.Array())
	}
	return len(container.Map())
}

// Delete removes the value at a dotted path, with the containers that held nothing else.
// One that the user had, empty, is left as it was.
func Delete(object, path string, users Empties) (string, error) {
	for dot := strings.LastIndex(path, "."); dot >= 0 && size(gjson.Get(object, path[:dot])) == 1; dot = strings.LastIndex(path, ".") {
		if path = path[:dot]; users[path] != "" {
			return sjson.SetRaw(object, path, users[path])
		}
	}
	return sjson.Delete(object, path)
}
