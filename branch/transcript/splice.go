package transcript

import (
	"maps"
	"slices"
)

// A splice holds changes to one record's values, keyed by where each value starts.
// A nil replacement removes the value.
type splice map[int][]byte

// splices holds the changes to each of a transcript's records.
type splices []splice

func (s splices) of(record int) splice {
	if s[record] == nil {
		s[record] = splice{}
	}
	return s[record]
}

// empties reports whether the changes remove all that a record says.
func (s splice) empties(e *Entry) bool {
	return len(e.Blocks) > 0 && !e.Compaction && !slices.ContainsFunc(e.Blocks, func(b Block) bool {
		replacement, changed := s[b.Whole.Start]
		return !changed || replacement != nil
	})
}

// replaceText gives a string, or a list of parts, new text. Parts that are not text stay.
// The first text part takes the place of all, and with it their last cache marker.
func (s splice) replaceText(record []byte, span byteRange, text string) {
	t := scan(span.in(record), 2)
	defer t.release()
	if t.root().isString() {
		s[span.Start] = quote(text)
	}
	var first, marker value
	for part := range t.root().elements {
		if !isTextPart(part) {
			continue
		}
		if !first.exists() {
			first = part
			continue
		}
		s[span.Start+part.span().Start] = nil
		if own := part.get("cache_control"); own.exists() {
			marker = own
		}
	}
	if first.exists() && !first.get("text").isString() {
		s[span.Start+first.span().Start] = filled(`{"text":%}`, quote(text))
	} else if first.exists() {
		replacement := quote(text)
		if marker.exists() && !first.get("cache_control").exists() {
			replacement = filled(`%,"cache_control":%`, replacement, marker.raw())
		}
		s[span.Start+first.get("text").span().Start] = replacement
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

// removes reports whether a value goes. Providers refuse an empty list of calls or of thinking, so that goes with its last element.
func (s splice) removes(v value) bool {
	if replacement, changed := s[v.span().Start]; changed {
		return replacement == nil
	}
	if key := string(v.key()); key != "tool_calls" && key != "thinking_blocks" || !v.first().exists() {
		return false
	}
	for call := range v.elements {
		if !s.removes(call) {
			return false
		}
	}
	return true
}
