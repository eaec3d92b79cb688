package transcript

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// plain writes the context for people: each block under a heading, with a blank line after it.
func (w *writer) plain() {
	for _, m := range w.messages {
		for _, i := range m.items {
			w.plainItem(i)
		}
		for _, i := range m.results {
			w.plainItem(i)
		}
		for _, i := range m.interrupted {
			w.section("result "+w.toolName(i), interruptedNote)
		}
	}
}

func (w *writer) plainItem(i int) {
	item := &w.Context.Items[i]
	text, edited := w.replacement(i)
	if !edited {
		text = item.Text(w.Pieces[item.Record].Record)
	}
	heading := roleNames[item.Role]
	switch item.Kind {
	case Call:
		heading = "call " + w.toolName(i)
	case Result:
		if heading = "result " + w.toolName(i); item.Failed {
			heading += " (failed)"
		}
		if item.Media {
			heading += " (with media)"
		}
	case Thinking:
		if heading = "thinking"; text == "" {
			return
		}
	case Summary:
		heading = "summary"
	case Image:
		heading += " (image)"
	case Opaque:
		heading += " (other content)"
	case Text:
		if item.Injected {
			heading = "host"
		}
	}
	w.section(heading, text)
}

func (w *writer) section(heading, text string) {
	w.put("── %\n", printable(strings.ReplaceAll(heading, "\n", " ")))
	if text = strings.TrimRight(text, "\r\n"); text != "" {
		w.put("%\n", printable(text))
	}
	w.put("\n")
}

// printable shows control characters as symbols, so that a transcript cannot drive the terminal.
func printable(text string) []byte {
	out := make([]byte, 0, len(text))
	for {
		plain := 0
		for plain < len(text) && (text[plain]-' ' < 0x7f-' ' || text[plain]-'\t' < 2) {
			plain++
		}
		if out, text = append(out, text[:plain]...), text[plain:]; text == "" {
			return out
		}
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case strings.HasPrefix(text, "\r\n"):
			r, size = '\n', 2
		case r < ' ':
			r += '␀'
		case unicode.IsControl(r):
			r = unicode.ReplacementChar
		}
		out, text = utf8.AppendRune(out, r), text[size:]
	}
}
