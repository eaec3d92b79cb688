package transcript

import (
	"strings"
	"unicode"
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
	w.WriteString("── " + printable(strings.ReplaceAll(heading, "\n", " ")) + "\n")
	if text = strings.TrimRight(text, "\r\n"); text != "" {
		w.WriteString(printable(strings.ReplaceAll(text, "\r\n", "\n")))
		w.WriteByte('\n')
	}
	w.WriteByte('\n')
}

// printable shows control characters as symbols, so that a transcript cannot drive the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r < 0x7f, r == '\n', r == '\t', r > 0x9f:
			return r
		case r < ' ':
			return '␀' + r
		}
		return unicode.ReplacementChar
	}, text)
}
