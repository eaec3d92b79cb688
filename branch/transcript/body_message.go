package transcript

import (
	"bytes"

	"github.com/tidwall/pretty"
)

// CanonicalMessage returns a body's record as a line of a message list. It leaves out what clients change between
// requests: cache markers, and the list of parts that a lone text needs only to carry one.
func CanonicalMessage(record []byte) []byte {
	if isMember(record) {
		record = memberAsMessage(record)
	}
	if mayHaveCacheMarker(record) {
		t := scan(record, outlineDepth)
		defer t.release()
		changes := splice{}
		changes.removeCacheMarkers(t.root())
		record = changes.apply(record)
	}
	if bytes.ContainsRune(record, '\n') || bytes.ContainsRune(record, '\r') {
		return pretty.Ugly(record)
	}
	return record
}

func memberAsMessage(member []byte) []byte {
	t := scan(fill("{%}", member), 2)
	defer t.release()
	system := t.root().either(systemKeys...)
	switch {
	case hasGeminiParts(system):
		return fill(`{"role":"system","parts":%}`, system.get("parts").raw())
	case system.exists():
		return fill(`{"role":"system","content":%}`, system.raw())
	}
	return fill(`{"role":"user","content":%}`, t.root().get("input").raw())
}

// mayHaveCacheMarker is far quicker than a scan.
func mayHaveCacheMarker(record []byte) bool {
	return bytes.Contains(record, []byte(`"text"`)) || bytes.Contains(record, []byte(`"cache`))
}

// removeCacheMarkers removes the markers of a message or part, and those of the parts in it.
func (s splice) removeCacheMarkers(v value) {
	if v.get("cachePoint").exists() {
		s.remove(v)
		return
	}
	for member := range v.children {
		switch key := string(member.key()); {
		case key == "cache_control":
			s.remove(member)
		case key == "content" && isLoneText(member):
			s.replace(member, member.first().get("text").raw())
		case key == "content", key == "tool_calls":
			for part := range member.elements {
				s.removeCacheMarkers(part)
			}
		}
	}
}

// isLoneText reports whether a list of parts says no more than a string would.
func isLoneText(content value) bool {
	part := content.first()
	isText := part.get("type").is("text") && part.get("text").isString()
	if !isText || content.length() != 1 {
		return false
	}
	for member := range part.children {
		if key := string(member.key()); key != "type" && key != "text" && key != "cache_control" {
			return false
		}
	}
	return true
}
