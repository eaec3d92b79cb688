// Package schema checks arguments against the JSON Schema that a tool publishes.
//
// It knows only the keywords that jevctx's tools use. Its errors name the field,
// as in "candidates[2].text: want a string, got a number", so that a model can mend its call.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the limit on one call's arguments.
const MaxBytes = 16 << 20

// Decode checks arguments and stores them in target, whose other fields keep their defaults.
// A null counts as left out. Unknown fields are refused at the top and ignored in the items of a list,
// which are often another tool's output.
func Decode(schema string, arguments []byte, target any) error {
	if len(arguments) > MaxBytes {
		return fmt.Errorf("the arguments are larger than the limit of %d MiB", MaxBytes>>20)
	}
	arguments, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), arguments)
	if arguments = bytes.TrimSpace(arguments); len(arguments) == 0 || string(arguments) == "null" {
		arguments = []byte("{}")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(arguments, new(struct{}))); ok {
		return fmt.Errorf("the arguments are not JSON: line %d: %w", 1+bytes.Count(arguments[:syntax.Offset], []byte("\n")), syntax)
	}
	object := gjson.ParseBytes(arguments)
	if err := check(gjson.Parse(schema), object, ""); err != nil {
		return err
	}
	// To JSON Schema 8.0 is an integer, but not to encoding/json.
	for name, value := range object.ForEach {
		if typeOf(value) == "integer" && strings.ContainsAny(value.Raw, ".eE") {
			arguments, _ = sjson.SetBytes(arguments, name.Str, value.Int())
		}
	}
	return json.Unmarshal(arguments, target)
}

func check(schema, value gjson.Result, path string) error {
	want, got := schema.Get("type").Str, typeOf(value)
	if got != want && (want != "number" || got != "integer") {
		if path == "" {
			path = "the arguments"
		}
		return fmt.Errorf("%s: want %s, got %s", path, withArticle(want), withArticle(got))
	}
	switch want {
	case "object":
		return checkObject(schema, value, path)
	case "array":
		if err := checkRange(schema, "minItems", "maxItems", value.Get("#").Num, path, " items"); err != nil {
			return err
		}
		items := schema.Get("items")
		for i, item := range value.Array() {
			if err := check(items, item, path+"["+strconv.Itoa(i)+"]"); err != nil {
				return err
			}
		}
	case "number", "integer":
		return checkRange(schema, "minimum", "maximum", value.Num, path, "")
	case "string":
		return checkString(schema, value.Str, path)
	}
	return nil
}

func checkObject(schema, value gjson.Result, path string) error {
	properties, prefix := schema.Get("properties").Map(), ""
	if path != "" {
		prefix = path + "."
	}
	given := map[string]bool{}
	for name, member := range value.ForEach {
		property, known := properties[name.Str]
		switch {
		case !known && path == "":
			return fmt.Errorf("%.40q: unknown field; the fields are %s", name.Str, join(schema.Get("properties.@keys")))
		case known && given[name.Str]:
			return fmt.Errorf("%s%s: given twice", prefix, name.Str)
		case !known || member.Type == gjson.Null:
			continue
		}
		if err := check(property, member, prefix+name.Str); err != nil {
			return err
		}
		given[name.Str] = true
	}
	for _, name := range schema.Get("required").Array() {
		if !given[name.Str] {
			return fmt.Errorf("%s%s: required", prefix, name.Str)
		}
	}
	return nil
}

func checkRange(schema gjson.Result, least, most string, value float64, path, unit string) error {
	if bound := schema.Get(least); bound.Exists() && value < bound.Num {
		return fmt.Errorf("%s: got %g%s, and the least is %s", path, value, unit, bound.Raw)
	}
	if bound := schema.Get(most); bound.Exists() && value > bound.Num {
		return fmt.Errorf("%s: got %g%s, and the limit is %s", path, value, unit, bound.Raw)
	}
	return nil
}

func checkString(schema gjson.Result, text, path string) error {
	if schema.Get("minLength").Exists() && strings.TrimSpace(text) == "" {
		return fmt.Errorf("%s: must not be empty", path)
	}
	choices := schema.Get("enum")
	for _, choice := range choices.Array() {
		if choice.Str == text {
			return nil
		}
	}
	if choices.Exists() {
		return fmt.Errorf("%s: want one of %s", path, join(choices))
	}
	return nil
}

func typeOf(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "object"
	case value.IsArray():
		return "array"
	case value.IsBool():
		return "boolean"
	case value.Type == gjson.Number && value.Num == math.Trunc(value.Num) && math.Abs(value.Num) < 1<<53:
		return "integer"
	}
	return strings.ToLower(value.Type.String())
}

func withArticle(kind string) string {
	switch kind {
	case "null":
		return kind
	case "object", "array", "integer":
		return "an " + kind
	}
	return "a " + kind
}

func join(list gjson.Result) string {
	var names []string
	for _, name := range list.Array() {
		names = append(names, name.Str)
	}
	return strings.Join(names, ", ")
}
