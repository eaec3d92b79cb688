package transcript

import (
	"maps"
	"slices"
)

// A splice holds changes to one record's values, keyed by where each value starts.
// A nil replacement removes the value.
type splice map[int][]byte

func (s splice) replace(v value, replacement []byte) { s[v.span().Start] = replacement }
func (s splice) remove(v value)                      { s.removeAt(v.span()) }
func (s splice) removeAt(span byteRange)             { s[span.Start] = nil }

func (s splice) removesAt(span byteRange) bool {
	replacement, isChanged := s[span.Start]
	return isChanged && replacement == nil
}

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
	for i := range e.Blocks {
		if !s.removesAt(e.Blocks[i].Whole) {
			return false
		}
	}
	return len(e.Blocks) > 0 && !e.Compaction
}

// replaceText gives the string or the list of parts at a place in a record new text.
func (s splice) replaceText(record []byte, span byteRange, text string) {
	if isString := span.length() > 0 && record[span.Start] == '"'; isString {
		s[span.Start] = quote(text)
		return
	}
	t := scan(span.in(record), 2)
	defer t.release()
	for start, replacement := range textReplacement(t.root(), quote(text)) {
		s[span.Start+start] = replacement
	}
}

// textReplacement returns the changes that give an object or a list of parts new text. Parts that are not text stay.
// The first text part takes the place of all, and takes over their last cache marker.
func textReplacement(content value, quoted []byte) splice {
	changes := splice{}
	if content.isObject() {
		changes.replace(content, geminiResponse(content, quoted))
		return changes
	}
	var first, marker value
	for part := range content.elements {
		switch {
		case !isTextPart(part):
		case !first.exists():
			first = part
		default:
			changes.remove(part)
			if own := part.get("cache_control"); own.exists() {
				marker = own
			}
		}
	}
	switch text := first.get("text"); {
	case !first.exists():
	case !text.isString():
		changes.replace(first, fill(`{"text":%}`, quoted))
	case marker.exists() && !first.get("cache_control").exists():
		changes.replace(text, fill(`%,"cache_control":%`, quoted, marker.raw()))
	default:
		changes.replace(text, quoted)
	}
	return changes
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

// appendValue appends a value with the changes made. starts holds the splice's keys, in order.
func (s splice) appendValue(out []byte, v value, starts []int) []byte {
	span := v.span()
	if replacement := s[span.Start]; replacement != nil {
		return append(out, replacement...)
	}
	next, _ := slices.BinarySearch(starts, span.Start+1)
	if hasChangeWithin := next < len(starts) && starts[next] < span.End; !hasChangeWithin {
		return append(out, v.raw()...)
	}
	data := v.t.data
	end := span.Start
	hasWrittenChild := false
	for child := range v.children {
		member := child.member()
		isKept := !s.removes(child)
		// Before the first child stands the opening bracket, and before each other a comma.
		if isFirst := end == span.Start; isFirst || isKept && hasWrittenChild {
			out = append(out, data[end:member.Start]...)
		}
		if isKept {
			key := data[member.Start:child.span().Start]
			out = append(out, key...)
			out = s.appendValue(out, child, starts)
			hasWrittenChild = true
		}
		end = member.End
	}
	return append(out, data[end:span.End]...)
}

// removes reports whether a value goes.
// Providers refuse an empty list of calls or of thinking, so such a list goes with its last element.
func (s splice) removes(v value) bool {
	if replacement, isChanged := s[v.span().Start]; isChanged {
		return replacement == nil
	}
	key := string(v.key())
	mustNotBeEmpty := key == "tool_calls" || key == "thinking_blocks"
	if !mustNotBeEmpty || !v.first().exists() {
		return false
	}
	for element := range v.elements {
		if !s.removes(element) {
			return false
		}
	}
	return true
}
