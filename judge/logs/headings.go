package logs

import "bytes"

const (
	// shortestName keeps an ordinary word from linking two lines.
	shortestName = 6
	// nameFields is how many fields of an error may hold the name of what failed.
	nameFields = 6
)

// scoreHeadings ties indented lines to the line above them, which says whose they are.
//
// A heading is worth nearly as much as the best line under it. And if an error
// elsewhere names the heading, the lines under it are its cause, however they are worded.
func (s *Selector) scoreHeadings() {
	w, failed := s.window, s.failedNames()
	for top := 0; top < len(w); {
		end := top + 1
		for end < len(w) && w[end].has(indented|overflow) {
			end++
		}
		if heading, body := &w[top], w[top+1:end]; len(body) > 0 && !heading.has(blank|redrawn) {
			var carry float32
			if heading.own == 0 && !heading.repeat && len(failed) > 0 {
				carry = failed[string(lastField(heading.Text))]
			}
			for i := len(body) - 1; i >= 0; i-- {
				if line := &body[i]; !line.has(overflow | passed) {
					carry *= 0.95
					line.score = max(line.score, carry)
					heading.score = max(heading.score, 0.99*line.score)
				}
			}
		}
		top = end
	}
}

// failedNames returns the identifiers that the window's errors hold, each with the weight of its error.
func (s *Selector) failedNames() map[string]float32 {
	names := map[string]float32{}
	for i := range s.window {
		p := &s.window[i]
		if !p.has(alarm) || p.own == 0 {
			continue
		}
		text, _ := afterStamp(p.Text)
		seen := 0
		for field := range bytes.FieldsSeq(text) {
			if seen++; seen > nameFields {
				break
			}
			if isName(field) {
				names[string(field)] = max(names[string(field)], min(p.own, 1))
			}
		}
	}
	return names
}

// isName recognises an identifier such as TestTotal or test_total.
func isName(field []byte) bool {
	return len(field) >= shortestName && isLetter(field[0]) && bytes.ContainsAny(field[1:], "_/ABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
		bytes.ContainsAny(field, "abcdefghijklmnopqrstuvwxyz")
}

func lastField(text []byte) []byte {
	text = bytes.TrimSpace(text)
	return text[bytes.LastIndexAny(text, " \t")+1:]
}
