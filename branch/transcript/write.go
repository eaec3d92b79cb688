package transcript

import (
	"bufio"
	"fmt"
	"io"
)

// An Edit changes how an item is written.
type Edit struct {
	// Text replaces the text of a result or of assistant text.
	Text string
	// Drop omits the item: thinking, or a call together with its result.
	Drop bool
}

// A View is a context with the edits to apply to it.
type View struct {
	Format Format
	Lines  bool
	// Entries outline every record. Pieces and Tail are the document's. A record that is not live may be empty,
	// and so may every gap if Lines is set.
	Entries []Entry
	Pieces  []Piece
	Tail    []byte
	Context Context
	// Edits are keyed by index into Context.Items.
	Edits map[int]Edit
}

// An Output is a format in which a view can be written.
type Output string

// The outputs.
const (
	AsNative    Output = "native"
	AsOpenAI    Output = "openai"
	AsAnthropic Output = "anthropic"
	AsText      Output = "text"
	// AsSpliced is the source with the edits made and no repairs, for a request on its way to a provider.
	AsSpliced Output = "spliced"
)

// Notes that stand in for what a valid request needs and the transcript lacks.
const (
	interruptedNote = "[jevctx: the call was interrupted and has no result]"
	openingNote     = "[jevctx: the transcript has no opening prompt]"
	laterResultNote = `[jevctx: a later result of call %]\n%`
	leftOutNote     = "[jevctx: a part that this format cannot carry is left out]"
)

// textPart is the same in both APIs. It takes the text and the fields that pass through.
const textPart = `{"type":"text","text":"%"%}`

var roleNames = [...]string{System: "system", User: "user", Assistant: "assistant", Tool: "tool"}

// Write writes a view. Requests are valid: results directly follow their calls, a call that was
// interrupted gets a placeholder, a pending call at the end stays, and no message is empty.
func Write(to io.Writer, output Output, view View) error {
	w := &writer{out: bufio.NewWriterSize(to, 64<<10), View: view, rules: view.Format.rules()}
	w.arrange()
	switch output {
	case AsNative:
		w.native()
	case AsSpliced:
		w.spliced()
	case AsOpenAI:
		w.openAI()
	case AsAnthropic:
		w.anthropic()
	case AsText:
		w.text()
	default:
		return fmt.Errorf("unknown output format %q", output)
	}
	return w.out.Flush()
}

// A writer writes one view. Its methods name an item by its index in the context.
// It leaves errors to its buffer, which keeps the first for Flush.
type writer struct {
	out *bufio.Writer
	View
	rules *formatRules
	// messages hold the items that are written.
	messages []message

	// The slices below are parallel to the items.

	// resultOf holds the index of each call's result, or noResult.
	resultOf []int
	dropped  []bool
	// ids holds the call id to write.
	ids []string
	// isSameAPI says that the item was made for the API that is written.
	isSameAPI []bool
}

func (w *writer) bytesOf(i int, span byteRange) []byte {
	return span.in(w.Pieces[w.Context.Items[i].Record].Record)
}

// replacement returns the text that an edit gives an item, if any.
func (w *writer) replacement(i int) (text string, ok bool) {
	text = w.Edits[i].Text
	kind := w.Context.Items[i].Kind
	return text, text != "" && (kind == Result || kind == Text)
}

// escaped returns an item's text, with its edit, as the inside of a JSON string.
func (w *writer) escaped(i int) []byte {
	if text, ok := w.replacement(i); ok {
		return escape(text)
	}
	return wellFormed(escapedText(w.bytesOf(i, w.Context.Items[i].Value)))
}

// arguments returns a call's arguments as a compact JSON object. Anything else goes under "input".
func (w *writer) arguments(i int) []byte {
	raw := w.bytesOf(i, w.Context.Items[i].Value)
	if len(raw) == 0 || string(raw) == `""` {
		return []byte("{}")
	}
	if raw[0] == '"' {
		decoded := []byte(unescape(raw[1 : len(raw)-1]))
		t := scan(decoded, 0)
		defer t.release()
		if t.only().isObject() {
			raw = decoded
		}
	}
	raw = compact(raw)
	if raw[0] != '{' {
		return fill(`{"input":%}`, raw)
	}
	return raw
}

// toolName returns a call's tool, or a stand-in where the source gives none.
func (w *writer) toolName(i int) string {
	if tool := w.Context.Items[i].Tool; tool != "" {
		return tool
	}
	return "unknown"
}

// put writes a template with a value in place of each %, as [fill] does.
func (w *writer) put(template string, values ...[]byte) {
	_, _ = w.out.Write(appendFilled(w.out.AvailableBuffer(), template, values))
}

// A lazyList writes a JSON array that opens only once it has an element, since providers refuse empty ones.
type lazyList struct {
	w *writer
	// open is called before the first element, and separator written before each other.
	open      func()
	separator string
	isOpen    bool
}

// listAfter returns a list whose first element follows an opening.
func (w *writer) listAfter(opening, separator string) *lazyList {
	return &lazyList{w: w, open: func() { w.put(opening) }, separator: separator}
}

// add writes an element, as [writer.put] does.
func (l *lazyList) add(template string, values ...[]byte) {
	if l.isOpen {
		l.w.put(l.separator)
	} else {
		l.open()
	}
	l.isOpen = true
	l.w.put(template, values...)
}

// end writes the closing syntax if there was an element.
func (l *lazyList) end(closing string) {
	if l.isOpen {
		l.w.put(closing)
	}
}
