package transcript

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/pretty"
	"github.com/zeebo/xxh3"
)

// Notes that stand in for what a valid request needs and the transcript lacks.
const (
	interruptedNote = "[jevctx: the call was interrupted and has no result]"
	openingNote     = "[jevctx: the transcript has no opening prompt]"
	laterNote       = "[jevctx: a later result of call "
	foreignNote     = "[jevctx: a part that this format cannot carry is left out]"
)

// textPart is the same in both APIs. It takes the text and the fields that pass through.
const textPart = `{"type":"text","text":"%"%}`

// Write writes a view. Requests are valid: results directly follow their calls, a call that was
// interrupted gets a placeholder, a pending call at the end stays, and no message is empty.
func Write(to io.Writer, output Output, view View) error {
	w := &writer{out: bufio.NewWriterSize(to, 64<<10), View: view}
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
		w.plain()
	default:
		return fmt.Errorf("unknown output format %q", output)
	}
	return w.out.Flush()
}

// A writer leaves errors to its buffer, which keeps the first for Flush.
type writer struct {
	out *bufio.Writer
	View
	// messages hold the items that are written. partners links each call and its result, or is -1.
	messages []message
	partners []int
	dropped  []bool
	// ids holds the call id to write for each item, and own whether the item was made for the API that is written.
	ids []string
	own []bool
}

// A message is a run of items with one author.
type message struct {
	role  Role
	items []int
	// results answer a reply's calls, and interrupted are the calls that nothing ever will.
	results, interrupted []int
	lostThinking         bool
}

// arrange groups the items into messages and applies the drops.
func (w *writer) arrange() {
	items := w.Context.Items
	w.partners, w.dropped = make([]int, len(items)), make([]bool, len(items))
	open := openCalls{items: items}
	var starts []int
	for i := range items {
		item := &items[i]
		w.partners[i], w.dropped[i] = -1, w.Edits[i].Drop && !item.Pinned
		switch {
		case item.Kind == Result:
			call, ok := open.answer(item.CallID)
			if !ok || call < starts[len(starts)-1] {
				w.dropped[i] = true
				continue
			}
			w.partners[i], w.partners[call] = call, i
			// The later results of a running call need the call.
			w.dropped[i] = (w.dropped[i] || w.dropped[call]) && !item.Running && !items[call].Pinned
			w.dropped[call] = w.dropped[i]
		case i == 0 || !w.continues(&items[i-1], item):
			starts = append(starts, i)
			open.startReply(i)
		}
		if item.Kind == Call {
			open.add(i)
		}
	}
	for n, start := range starts {
		end := len(items)
		if n+1 < len(starts) {
			end = starts[n+1]
		}
		w.addMessage(start, end)
	}
}

func (w *writer) continues(previous, next *Item) bool {
	return previous.Record == next.Record && previous.Role == next.Role || sameReply(w.Format, w.Entries, previous, next)
}

func (w *writer) addMessage(start, end int) {
	items := w.Context.Items
	m := message{role: items[start].Role}
	lostCall, onlyReasoning := false, true
	for i := start; i < end; i++ {
		switch item := &items[i]; {
		case w.dropped[i]:
			lostCall, m.lostThinking = lostCall || item.Kind == Call, m.lostThinking || item.Kind == Thinking
		case item.Kind == Result:
			m.results = append(m.results, i)
		default:
			m.items = append(m.items, i)
			onlyReasoning = onlyReasoning && item.Kind == Thinking && !item.Anthropic
			if item.Kind == Call && w.partners[i] < 0 && end < len(items) {
				m.interrupted = append(m.interrupted, i)
			}
		}
	}
	// OpenAI refuses reasoning without the item that it led to.
	if lostCall && onlyReasoning {
		for _, i := range m.items {
			w.dropped[i] = true
		}
	} else if len(m.items) > 0 {
		w.messages = append(w.messages, m)
	}
}

// callIDs gives every call an id that no other has, and its result the same. The first use of a source's id keeps it.
func (w *writer) callIDs(fit func(item int, id string) string) []string {
	ids := make([]string, len(w.Context.Items))
	running := map[string]string{}
	uses := make(map[string]int, len(ids)/2)
	for i := range ids {
		item := &w.Context.Items[i]
		if item.isLaterResult() {
			ids[i] = running[item.CallID]
		}
		if item.Kind != Call {
			continue
		}
		base := cmp.Or(item.CallID, "call")
		id := fit(i, base)
		first := id
		for uses[id] > 0 {
			uses[first]++
			id = fit(i, base+"_"+strconv.Itoa(uses[first]))
		}
		uses[id]++
		if ids[i] = id; w.partners[i] >= 0 {
			ids[w.partners[i]] = id
			if w.Context.Items[w.partners[i]].Running {
				running[item.CallID] = id
			}
		}
	}
	return ids
}

// fitID shortens an id that is too long. A hash of the whole keeps it apart from others that start the same.
func fitID(id string, maxLength int) string {
	if len(id) <= maxLength {
		return id
	}
	hash := fmt.Sprintf("_%08x", uint32(xxh3.HashString(id)))
	return strings.ToValidUTF8(id[:maxLength-len(hash)], "") + hash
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

// wellFormed repairs what providers refuse in a string: invalid UTF-8, and the half of a
// surrogate pair that a host leaves when it truncates text.
func wellFormed(escaped []byte) []byte {
	if utf8.Valid(escaped) && !bytes.Contains(escaped, []byte(`\ud`)) && !bytes.Contains(escaped, []byte(`\uD`)) {
		return escaped
	}
	return escape(unescape(escaped))
}

func isBlank(escaped []byte) bool {
	if len(escaped) > 0 && escaped[0] > ' ' && escaped[0] < utf8.RuneSelf && escaped[0] != '\\' {
		return false
	}
	return strings.TrimSpace(unescape(escaped)) == ""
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
	if raw = compact(raw); raw[0] != '{' {
		return filled(`{"input":%}`, raw)
	}
	return raw
}

// compact returns a JSON value without white space or invalid UTF-8.
func compact(raw []byte) []byte {
	if raw = pretty.Ugly(raw); !utf8.Valid(raw) {
		return bytes.ToValidUTF8(raw, []byte("\ufffd"))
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

// put writes JSON syntax with a value in place of each %.
func (w *writer) put(syntax string, values ...[]byte) {
	_, _ = w.out.Write(appendFilled(w.out.AvailableBuffer(), syntax, values))
}

// filled returns what [writer.put] would write.
func filled(syntax string, values ...[]byte) []byte { return appendFilled(nil, syntax, values) }

func appendFilled(out []byte, syntax string, values [][]byte) []byte {
	for _, value := range values {
		before, after, _ := strings.Cut(syntax, "%")
		out, syntax = append(append(out, before...), value...), after
	}
	return append(out, syntax...)
}

// A list writes a JSON array that opens only once it has an element.
type list struct {
	w *writer
	// opening is called before the first element, and separator written before each other.
	opening   func()
	separator string
	open      bool
}

// add writes an element, as [writer.put] does.
func (l *list) add(syntax string, values ...[]byte) {
	if l.open {
		l.w.put(l.separator)
	} else {
		l.opening()
	}
	l.open = true
	l.w.put(syntax, values...)
}

// end writes the closing syntax if there was an element.
func (l *list) end(closing string) {
	if l.open {
		l.w.put(closing)
	}
}
