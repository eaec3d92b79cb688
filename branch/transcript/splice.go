package transcript

import (
	"maps"
	"slices"
)

// A splice holds changes to one record's values, keyed by where each value starts.
// A nil replacement removes the value.
type splice map[int][]byte

// replaceText gives a string, or a list of parts, new text. Parts that are not text stay.
func (s splice) replaceText(record []byte, span Span, text string) {
	t := scan(span.in(record), 2)
	defer t.release()
	if t.root().isString() {
		s[span.Start] = quote(text)
	}
	first := true
	for part := range t.root().elements {
		if old := part.get("text"); old.isString() && first {
			s[span.Start+old.span().Start], first = quote(text), false
		} else if old.isString() {
			s[span.Start+part.span().Start] = nil
		}
	}
}

// apply returns a record with the changes made and all other bytes as they were.
func (s splice) apply(record []byte) []byte {
	if len(s) == 0 {
		return record
	}
	t := scan(record, outlineDepth)
	defer t.release()
	if !t.only().isObject() {
		return record
	}
	return s.appendValue(make([]byte, 0, len(record)), t.root(), slices.Sorted(maps.Keys(s)))
}

func (s splice) appendValue(out []byte, v value, starts []int) []byte {
	span, data := v.span(), v.t.data
	if replacement := s[span.Start]; replacement != nil {
		return append(out, replacement...)
	}
	if next, _ := slices.BinarySearch(starts, span.Start+1); next == len(starts) || starts[next] >= span.End {
		return append(out, v.raw()...)
	}
	// Each child but the first that is kept brings the separator before it.
	end, opened, kept := span.Start, false, false
	for child := range v.children {
		member := child.member()
		removed := s.removes(child)
		if !opened || kept && !removed {
			out = append(out, data[end:member.Start]...)
		}
		if !removed {
			out = s.appendValue(append(out, data[member.Start:child.span().Start]...), child, starts)
		}
		end, opened, kept = member.End, true, kept || !removed
	}
	return append(out, data[end:span.End]...)
}

// removes reports whether a value goes. OpenAI refuses an empty list of calls, so that goes with its last call.
func (s splice) removes(v value) bool {
	if replacement, changed := s[v.span().Start]; changed {
		return replacement == nil
	}
	if string(v.key()) != "tool_calls" || !v.first().exists() {
		return false
	}
	for call := range v.elements {
		if !s.removes(call) {
			return false
		}
	}
	return true
}
