package jev

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/judge/redact"
)

// maxOptions is the most options that a choice may have.
const maxOptions = 255

const (
	noul   = "noul"
	choice = "choice"
	score  = "score"
)

// A Question is made by [Noul], [Choice] or [Score].
//
// Its instructions, like the state, are a string or anything that encoding/json
// turns into an object or an array. A struct keeps the order of its fields.
type Question struct {
	kind         string
	instructions any
	options      []Option
}

// An Option is one answer to a choice. The model reads the label as well as the description, which may be empty.
type Option struct{ Label, Description string }

// Noul asks for the probability of yes, and describes when the answer is yes and when it is no.
func Noul(instructions any, yes, no string) Question {
	return Question{noul, instructions, []Option{{"true", yes}, {"false", no}}}
}

// Choice asks for one of 1 to 255 options. Jev is known to favour the first.
func Choice(instructions any, options ...Option) Question {
	return Question{choice, instructions, options}
}

// Score asks for a level on a scale of 2 to 10 levels, which are numbered from zero.
func Score(instructions any, levels ...string) Question {
	options := make([]Option, len(levels))
	for i, level := range levels {
		options[i] = Option{strconv.Itoa(i), level}
	}
	return Question{score, instructions, options}
}

// An encoded question is redacted and ready to send.
type encoded struct {
	Question
	// index is the question's place among the caller's, and labels are its options' labels as sent.
	index  int
	labels []string
	json   []byte
}

func (q *encoded) id() string { return "q" + strconv.Itoa(q.index) }

// An encoder writes redacted JSON. Nothing is sent that did not pass through it.
type encoder struct {
	key string
	out bytes.Buffer
}

func (e *encoder) question(index int, q Question) (*encoded, error) {
	switch count := len(q.options); {
	case q.kind == "":
		return nil, errors.New("the question is empty")
	case q.kind == choice && (count < 1 || count > maxOptions):
		return nil, fmt.Errorf("a choice takes 1 to %d options, not %d", maxOptions, count)
	case q.kind == score && (count < 2 || count > 10):
		return nil, fmt.Errorf("a score takes 2 to 10 levels, not %d", count)
	}
	result := &encoded{Question: q, index: index}
	fmt.Fprintf(&e.out, `"%s":{"type":"%s","instructions":`, result.id(), q.kind)
	if err := e.content(q.instructions); err != nil {
		return nil, err
	}
	brackets := "{}"
	if q.kind == score {
		brackets = "[]"
	}
	e.out.WriteString(`,"criteria":` + brackets[:1])
	for _, option := range q.options {
		label := e.redact(option.Label)
		// Redaction can make two labels the same.
		for slices.Contains(result.labels, label) {
			label += " #" + strconv.Itoa(len(result.labels)+1)
		}
		result.labels = append(result.labels, label)
		if q.kind == noul && option.Description == "" {
			continue
		}
		e.separate()
		if q.kind != score {
			e.quote(label)
			e.out.WriteByte(':')
		}
		if q.kind == choice && option.Description == "" {
			e.out.WriteString("null")
		} else {
			e.quote(e.redact(option.Description))
		}
	}
	e.out.WriteString(brackets[1:] + "}")
	result.json = e.take()
	return result, nil
}

func (e *encoder) content(content any) error {
	data, err := json.Marshal(content)
	if err != nil {
		return err
	}
	value := gjson.ParseBytes(data)
	if value.Type != gjson.String && value.Type != gjson.JSON {
		return fmt.Errorf("content must be a string, an object or an array, not %T", content)
	}
	e.value(value, false)
	return nil
}

// value writes a JSON value. Everything beneath a field with a name such as "password" is secret.
func (e *encoder) value(value gjson.Result, secret bool) {
	switch {
	case value.Type == gjson.JSON:
		e.out.WriteByte(value.Raw[0])
		value.ForEach(func(name, member gjson.Result) bool {
			e.separate()
			if name.Type == gjson.String {
				e.quote(e.redact(name.Str))
				e.out.WriteByte(':')
			}
			e.value(member, secret || redact.Sensitive(name.Str))
			return true
		})
		e.out.WriteByte(value.Raw[len(value.Raw)-1])
	case secret, value.Type == gjson.Number && e.redact(value.Raw) != value.Raw:
		e.quote(redact.Mask)
	case value.Type == gjson.String:
		e.quote(e.redact(value.Str))
	default:
		e.out.WriteString(value.Raw)
	}
}

func (e *encoder) redact(text string) string { return redact.Text(text, e.key) }

func (e *encoder) quote(text string) {
	quoter := json.NewEncoder(&e.out)
	quoter.SetEscapeHTML(false)
	_ = quoter.Encode(text) // A string always encodes.
	e.out.Truncate(e.out.Len() - len("\n"))
}

// separate writes a comma unless an object or an array has just begun.
func (e *encoder) separate() {
	if last := e.out.Bytes()[e.out.Len()-1]; last != '{' && last != '[' {
		e.out.WriteByte(',')
	}
}

func (e *encoder) take() []byte {
	defer e.out.Reset()
	return bytes.Clone(e.out.Bytes())
}
