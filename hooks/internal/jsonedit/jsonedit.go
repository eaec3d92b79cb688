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

	"github.com/jevctx/jevctx/objects/bom"
)

// Edit applies edit to the object in a file's text, which must also decode into shape.
// A file that the edit leaves without settings gives way to none.
func Edit(text string, shape any, edit func(object string) (string, error)) (string, error) {
	object := strings.TrimSpace(strings.TrimPrefix(text, bom.Mark))
	before, after, _ := strings.Cut(text, object)
	if object == "" {
		before = ""
		object = "{}"
		after = "\n"
	}
	if err := json.Unmarshal([]byte(object), shape); err != nil {
		return "", fmt.Errorf("not valid settings: %w", err)
	}
	if object[0] != '{' {
		return "", errors.New("not a JSON object")
	}
	edited, err := edit(object)
	switch {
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
	container, depth, err := deepestContainer(object, path)
	if err != nil {
		return "", err
	}
	member := ""
	if depth < len(path) {
		member = fmt.Sprintf("%q: ", path[depth])
		value = []any{value}
		for _, key := range slices.Backward(path[depth+1:]) {
			value = map[string]any{key: value}
		}
	}

	// The new member is set off as the container's first is.
	inside := container.Raw[1 : len(container.Raw)-1]
	members := strings.TrimSpace(inside)
	lead, _, _ := strings.Cut(inside, members)
	encoded, err := encodeAfter(lead, value)
	member += encoded
	if members != "" {
		member = "," + lead + member
	}
	end := container.Index + 1 + len(lead) + len(members)
	return object[:end] + member + object[end:], err
}

// deepestContainer follows a path for as long as it exists, and returns how many keys that took.
func deepestContainer(object string, path []string) (container gjson.Result, depth int, _ error) {
	container = gjson.Parse(object)
	for ; depth < len(path); depth++ {
		name := strings.Join(path[:depth+1], ".")
		inner := gjson.Get(object, name)
		if !inner.Exists() {
			break
		}
		if inner.Type != gjson.JSON {
			return container, depth, fmt.Errorf("%s is %s", name, inner.Raw)
		}
		container = inner
	}
	return container, depth, nil
}

// encodeAfter encodes a value with the line ending and the indent of the white space that leads up to it.
func encodeAfter(lead string, value any) (string, error) {
	carriageReturn, indent, isMultiline := strings.Cut(lead, "\n")
	if !isMultiline {
		encoded, err := json.Marshal(value)
		return string(encoded), err
	}
	encoded, err := json.MarshalIndent(value, indent, "  ")
	return strings.ReplaceAll(string(encoded), "\n", carriageReturn+"\n"), err
}

// Empties holds the text of a file's empty lists and objects, by dotted path. That of a file with no settings is under "".
type Empties map[string]string

// Filled returns what was empty in a file's old text and is not in its new.
func Filled(before, after string) Empties {
	filled := Empties{}
	after = strings.TrimPrefix(after, bom.Mark)
	var visit func(path string, value gjson.Result)
	visit = func(path string, value gjson.Result) {
		if value.Type == gjson.JSON && isEmpty(value) && !isEmpty(gjson.Get(after, path)) {
			filled[path] = value.Raw
		}
		for key, member := range value.Map() {
			visit(strings.TrimPrefix(path+"."+gjson.Escape(key), "."), member)
		}
	}
	root := gjson.Parse(strings.TrimPrefix(before, bom.Mark))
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
	for {
		dot := strings.LastIndex(path, ".")
		if dot < 0 || size(gjson.Get(object, path[:dot])) != 1 {
			return sjson.Delete(object, path)
		}
		path = path[:dot]
		if asItWas := users[path]; asItWas != "" {
			return sjson.SetRaw(object, path, asItWas)
		}
	}
}
