// Package schema checks a tool's arguments against the JSON Schema that the tool publishes.
//
// Its errors name the field, as in "candidates[].text: type: …", so that a model can mend its call.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/jevctx/jevctx/objects/bom"
	"github.com/jevctx/jevctx/render/display"
)

// MaxBytes is the limit on one call's arguments.
const MaxBytes = 16 << 20

// Decode checks arguments and stores them in target, whose other fields keep their defaults.
// A null counts as left out, and a blank string as empty.
// Unknown fields are refused at the top, and ignored in the items of a list, which are often another tool's output.
func Decode(schema string, arguments []byte, target any) error {
	fields, err := parse(arguments)
	if err != nil {
		return err
	}
	if err := check(schema, fields); err != nil {
		return err
	}
	// Encoding the fields anew turns 8.0 into 8. Both are integers to JSON Schema, but not to encoding/json.
	checked, err := json.Marshal(fields)
	if err == nil {
		err = json.Unmarshal(checked, target)
	}
	if err != nil {
		return fmt.Errorf("read the arguments: %w", err)
	}
	return nil
}

func parse(arguments []byte) (map[string]any, error) {
	if len(arguments) > MaxBytes {
		return nil, fmt.Errorf("the arguments are larger than the limit of %d MiB", MaxBytes>>20)
	}
	arguments = bytes.TrimSpace(bom.Decode(arguments))
	if len(arguments) == 0 || string(arguments) == "null" {
		return map[string]any{}, nil
	}
	var value any
	err := json.Unmarshal(arguments, &value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(arguments[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("the arguments are not JSON: line %d: %w", line, syntax)
	}
	if err != nil {
		return nil, fmt.Errorf("read the arguments: %w", err)
	}
	fields, isObject := normalise(value).(map[string]any)
	if !isObject {
		return nil, errors.New("the arguments are not a JSON object")
	}
	return fields, nil
}

// normalise drops null fields and empties blank strings.
func normalise(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if field == nil {
				delete(value, name)
			} else {
				value[name] = normalise(field)
			}
		}
	case []any:
		for i, item := range value {
			value[i] = normalise(item)
		}
	case string:
		if strings.TrimSpace(value) == "" {
			return ""
		}
	}
	return value
}

func check(source string, fields map[string]any) error {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(source), &schema); err != nil {
		return fmt.Errorf("read the tool's schema: %w", err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return fmt.Errorf("read the tool's schema: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if schema.Properties[name] == nil {
			known := slices.Sorted(maps.Keys(schema.Properties))
			return fmt.Errorf("%.40q: unknown field; the fields are %s", name, strings.Join(known, ", "))
		}
	}
	if err := resolved.Validate(fields); err != nil {
		return shorten(err)
	}
	return nil
}

// shorten turns "validating root: validating /properties/a: validating /properties/a/items: why" into "a[]: why".
func shorten(err error) error {
	path := "the arguments"
	why := err.Error()
	for strings.HasPrefix(why, "validating ") {
		var step string
		step, why, _ = strings.Cut(why, ": ")
		if pointer, found := strings.CutPrefix(step, "validating /properties/"); found {
			path = strings.NewReplacer("/properties/", ".", "/items", "[]").Replace(pointer)
		}
	}
	// The reason quotes the wrong value, which may be huge.
	return fmt.Errorf("%s: %s", path, display.Clip(why, 200, true))
}
