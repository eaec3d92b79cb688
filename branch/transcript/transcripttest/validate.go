// Package transcripttest checks rendered requests and makes up sessions, for tests.
//
// It shares no code with the readers and writers that it checks.
package transcripttest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jevctx/jevctx/branch/transcript"
)

// Validate returns the first reason why a provider, or for a native render its host, would refuse a render.
// Only the last reply's calls may lack results.
func Validate(output transcript.Output, rendered []byte) error {
	if output != transcript.AsNative && !utf8.Valid(rendered) {
		return errors.New("invalid UTF-8")
	}
	switch output {
	case transcript.AsOpenAI:
		return validateOpenAI(rendered)
	case transcript.AsAnthropic:
		return validateAnthropic(rendered)
	case transcript.AsNative:
		return validateNative(rendered)
	}
	drivesTerminal := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	if i := bytes.IndexFunc(rendered, drivesTerminal); i >= 0 {
		return fmt.Errorf("control character at byte %d", i)
	}
	return nil
}

// Outputs lists every output.
var Outputs = []transcript.Output{transcript.AsNative, transcript.AsOpenAI, transcript.AsAnthropic, transcript.AsText}

// Extends reports whether a render starts with all of an earlier one, but for the brackets that close it.
func Extends(output transcript.Output, earlier, later []byte) bool {
	if output == transcript.AsOpenAI || output == transcript.AsAnthropic {
		earlier = earlier[:max(0, bytes.LastIndex(earlier, []byte("\n]")))]
	}
	return bytes.HasPrefix(later, earlier)
}

// pairing tracks the calls of a request.
type pairing struct {
	// longestID is zero where ids have no limit.
	longestID int
	used      map[string]bool
	open      []string
	// running holds the calls that may have more results.
	running []string
}

func (p *pairing) call(id, name string) error {
	isTooLong := p.longestID > 0 && len(id) > p.longestID
	if name == "" {
		return fmt.Errorf("call %q has no name", id)
	}
	if id == "" || p.used[id] || isTooLong {
		return fmt.Errorf("the call id %q is missing, repeated or too long", id)
	}
	if p.used == nil {
		p.used = map[string]bool{}
	}
	p.used[id] = true
	p.open = append(p.open, id)
	return nil
}

func (p *pairing) result(id string) error {
	if i := slices.Index(p.open, id); i >= 0 {
		p.open = slices.Delete(p.open, i, i+1)
	} else if !slices.Contains(p.running, id) {
		return fmt.Errorf("result %q answers no call of the reply before it", id)
	}
	return nil
}

func (p *pairing) answered() error {
	if len(p.open) > 0 {
		return fmt.Errorf("call %q has no result directly after it", p.open[0])
	}
	return nil
}

// Requests are decoded into maps, whose keys match exactly as a provider's do. A struct's fields match in any case.
type object = map[string]any

func field(v any, path ...string) any {
	for _, key := range path {
		o, _ := v.(object)
		v = o[key]
	}
	return v
}

func text(v any) string {
	s, _ := v.(string)
	return s
}

func elements(v any) []any {
	list, _ := v.([]any)
	return list
}

func isObject(v any) bool {
	_, ok := v.(object)
	return ok
}

func isString(v any) bool {
	_, ok := v.(string)
	return ok
}

func blank(v any) bool { return strings.TrimSpace(text(v)) == "" }

// decode is json.Unmarshal, but takes a number of any size, as JSON does.
func decode(data []byte, into any) error {
	if !json.Valid(data) {
		return errors.New("invalid JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}
