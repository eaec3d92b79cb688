package transcript

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// text writes the context for people: each block under a heading, with a blank line after it.
func (w *writer) text() {
	for _, m := range w.messages {
		for _, i := range m.items {
			w.textItem(i)
		}
		for _, i := range m.results {
			w.textItem(i)
		}
		for _, i := range m.interrupted {
			w.section("result "+w.toolName(i), interruptedNote)
		}
	}
}

func (w *writer) textItem(i int) {
	item := &w.Context.Items[i]
	text, isEdited := w.replacement(i)
	if !isEdited {
		text = item.Text(w.Pieces[item.Record].Record)
	}
	if item.Kind != Thinking || text != "" {
		w.section(w.heading(i), text)
	}
}

func (w *writer) heading(i int) string {
	item := &w.Context.Items[i]
	switch item.Kind {
	case Call:
		return "call " + w.toolName(i)
	case Result:
		heading := "result " + w.toolName(i)
		if item.Failed {
			heading += " (failed)"
		}
		if item.Media {
			heading += " (with media)"
		}
		return heading
	case Thinking:
		return "thinking"
	case Summary:
		return "summary"
	case Image:
		return roleNames[item.Role] + " (image)"
	case Opaque:
		return roleNames[item.Role] + " (other content)"
	}
	if item.Injected {
		return "host"
	}
	return roleNames[item.Role]
}

func (w *writer) section(heading, text string) {
	w.put("── %\n", printable(strings.ReplaceAll(heading, "\n", " ")))
	text = strings.TrimRight(text, "\r\n")
	if text != "" {
		w.put("%\n", printable(text))
	}
	w.put("\n")
}

// printable shows control characters as symbols, so that a transcript cannot drive the terminal.
func printable(text string) []byte {
	out := make([]byte, 0, len(text))
	for {
		plain := 0
		for plain < len(text) && isPlainASCII(text[plain]) {
			plain++
		}
		out = append(out, text[:plain]...)
		if plain == len(text) {
			return out
		}
		r, size := printableRune(text[plain:])
		out = utf8.AppendRune(out, r)
		text = text[plain+size:]
	}
}

func isPlainASCII(c byte) bool {
	isPrintable := ' ' <= c && c <= '~'
	return isPrintable || c == '\n' || c == '\t'
}

// printableRune returns what to show for the character that a text starts with, and its size in the text.
func printableRune(text string) (r rune, size int) {
	r, size = utf8.DecodeRuneInString(text)
	switch {
	case strings.HasPrefix(text, "\r\n"):
		return '\n', 2
	case r < ' ':
		// Unicode has a picture of each of these, in the same order.
		return '␀' + r, size
	case unicode.IsControl(r):
		return unicode.ReplacementChar, size
	}
	return r, size
}
