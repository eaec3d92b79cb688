package transcripttest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// A Dialect is a way in which a session is written down.
type Dialect string

// The dialects. OpenAI is JSON Lines, and those after it are request bodies.
const (
	Pi         Dialect = "pi"
	Claude     Dialect = "claude"
	Codex      Dialect = "codex"
	OpenCodeV1 Dialect = "opencode-v1"
	OpenCodeV2 Dialect = "opencode-v2"
	OpenAI     Dialect = "openai"
	Anthropic  Dialect = "anthropic"
	Responses  Dialect = "responses"
	Converse   Dialect = "converse"
	// Gemini gives its calls ids only where the seed is even.
	Gemini Dialect = "gemini"
)

// Dialects lists the dialects that differ in what the packages above the readers see.
var Dialects = []Dialect{Pi, Claude, Codex, OpenCodeV1, OpenCodeV2, OpenAI, Anthropic, Responses}

// AllDialects lists every dialect.
var AllDialects = append(slices.Clip(Dialects), Converse, Gemini)

// Options describe a session. The same options give the same bytes.
type Options struct {
	Dialect Dialect
	Seed    uint64
	// ID, Folder and Model have defaults. The default Claude model binds its thinking.
	ID, Folder, Model string
	// Thinking opens most replies with thinking, which is signed in the dialects that can hold that.
	Thinking bool
	// Rewinds, Compaction and Idle let [Session.Step] rewind, compact or pause for two hours between turns,
	// where the dialect can record that.
	Rewinds, Compaction, Idle bool
	// ResultLines is the length of the longest results. The default is 200.
	ResultLines int
}

// A Call is a tool call with its result.
type Call struct {
	// Tool is "read", "edit", "grep" or "bash", which are spelled as the host spells them, or any other name.
	Tool      string
	Arguments map[string]any
	Result    string
	Failed    bool
	// ID is filled in by [Session.Reply].
	ID string
}

// A Session is a made-up session that grows. Its methods append what the host would write.
type Session struct {
	Options
	// Now is the time of the newest record.
	Now time.Time
	// Signatures are those of the newest reply's thinking.
	Signatures []string

	rand   *rand.Rand
	host   host
	serial int
	// records are the file's lines, or the document's messages.
	records  [][]byte
	messages int
	// summary and turns are the live history. A turn is what was said from one prompt to the next.
	summary []string
	turns   []turn
	// repliesLeft counts the replies with calls before the turn ends, and is -1 between turns.
	repliesLeft int
	// leaf is the id of the newest record, and rows lists the ids of the live turns' records.
	leaf string
	rows []string
	// cached and size count the tokens of the last request and of the next.
	cached, size int
	versions     map[string]int
}

type turn struct {
	said []string
	// parent is the record before the turn's prompt, and row the index in rows of the prompt.
	parent string
	row    int
	// kept marks a turn from before the newest compaction, to which nobody can rewind.
	kept bool
}

// A reply is what the model gave for one request.
type reply struct {
	thinking, signature, text string
	calls                     []Call
	// finished holds the calls in the order in which their results arrived.
	finished            []Call
	read, write, output int
}

// A host writes a dialect's records. Only some can compact, which keeps the last turn, or rewind.
type host struct {
	start   func(s *Session)
	prompt  func(s *Session, text string)
	reply   func(s *Session, r reply)
	compact func(s *Session, summary string)
	rewind  func(s *Session)
	// wrap gives what precedes and follows the messages of a JSON document. It is nil for JSON Lines.
	wrap  func(s *Session) (before, after string)
	model string
	// signs is set where thinking has an Anthropic signature, and unordered where results are written as they arrive.
	signs, unordered bool
}

// New starts a session, which holds at most a header.
func New(options Options) *Session {
	s := &Session{
		Options: options, host: hostOf(options.Dialect), repliesLeft: -1, size: 3000, versions: map[string]int{},
		rand: rand.New(rand.NewPCG(options.Seed, 1)), Now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC),
	}
	s.ID = cmp.Or(s.ID, fmt.Sprintf("%08x-0000-4000-8000-%012x", s.rand.Uint32(), options.Seed&0xffffffff))
	s.Folder = cmp.Or(s.Folder, "/home/user/shop")
	s.Model = cmp.Or(s.Model, s.host.model, "claude-opus-5-6")
	s.ResultLines = cmp.Or(s.ResultLines, 200)
	if s.host.start != nil {
		s.host.start(s)
	}
	return s
}

// Generate returns a transcript of at least a number of messages that ends with a finished turn.
func Generate(options Options, messages int) []byte {
	s := New(options)
	for s.messages < messages {
		s.Turn()
	}
	return s.Bytes()
}

// Bytes returns the transcript so far.
func (s *Session) Bytes() []byte {
	if s.host.wrap != nil {
		before, after := s.host.wrap(s)
		return slices.Concat([]byte(before), bytes.Join(s.records, []byte(",\n")), []byte(after))
	}
	return bytes.Join(append(slices.Clip(s.records), nil), []byte("\n"))
}

// Said returns the live summary, prompts, assistant text and results, in the order in which the model sees them.
func (s *Session) Said() []string {
	said := slices.Clone(s.summary)
	for _, t := range s.turns {
		said = append(said, t.said...)
	}
	return said
}

// Waiting reports whether the session ends in a prompt or results, so that a request is due.
func (s *Session) Waiting() bool { return s.repliesLeft >= 0 }

// Step adds a random prompt, or if a request is due its reply with the results of its calls.
func (s *Session) Step() {
	switch {
	case s.repliesLeft > 0:
		s.Reply(s.pick("", "", s.sentence()), s.randomCalls()...)
	case s.Waiting():
		s.Reply(s.sentence())
	default:
		if s.Idle && s.rand.IntN(3) == 0 {
			s.Pause(2 * time.Hour)
		}
		if s.Rewinds && s.rand.IntN(6) == 0 {
			s.rewind()
		}
		if s.Compaction && s.rand.IntN(8) == 0 {
			s.Compact("Summary: " + s.sentence())
		}
		s.Prompt(fmt.Sprintf("Fix %s. %s", s.pick(files...), s.sentence()))
	}
}

// Turn adds steps until the model has given its answer.
func (s *Session) Turn() {
	for s.Step(); s.Waiting(); {
		s.Step()
	}
}

// Pause lets time pass.
func (s *Session) Pause(d time.Duration) { s.Now = s.Now.Add(d) }

// Prompt starts a turn.
func (s *Session) Prompt(text string) {
	s.turns = append(s.turns, turn{parent: s.leaf, row: len(s.rows)})
	s.say(text)
	s.host.prompt(s, text)
	s.repliesLeft = 1 + s.rand.IntN(6)
}

// Reply adds a reply and the results of its calls. One without calls ends the turn.
func (s *Session) Reply(text string, calls ...Call) {
	r := reply{text: text, calls: slices.Clone(calls), read: s.cached, write: s.size - s.cached, output: 40 + len(text)/4}
	s.cached = s.size
	s.Signatures = nil
	if s.Thinking && s.rand.IntN(4) > 0 {
		r.thinking = s.sentence()
		r.signature = fmt.Sprintf("Eu8B%016x%016x%016xGAE=", s.rand.Uint64(), s.rand.Uint64(), s.rand.Uint64())
		if s.host.signs {
			s.Signatures = []string{r.signature}
		}
	}
	for i := range r.calls {
		r.calls[i].ID = s.newID("toolu_")
	}
	r.finished = slices.Clone(r.calls)
	if s.host.unordered {
		s.rand.Shuffle(len(calls), func(i, j int) { r.finished[i], r.finished[j] = r.finished[j], r.finished[i] })
	}
	s.say(text)
	for _, call := range r.finished {
		s.say(call.Result)
	}
	s.host.reply(s, r)
	s.repliesLeft = max(0, s.repliesLeft-1)
	if len(calls) == 0 {
		s.repliesLeft = -1
	}
}

// Compact replaces all but the last turn with a summary, if the dialect can and there are two turns.
func (s *Session) Compact(summary string) {
	if s.host.compact == nil || len(s.turns) < 2 || s.turns[len(s.turns)-1].kept {
		return
	}
	s.summary = []string{summary}
	s.turns = s.turns[len(s.turns)-1:]
	s.turns[0].kept = true
	s.host.compact(s, summary)
	s.cached = 0
	s.size = 3000 + len(fmt.Sprint(s.Said()))/4
}

// rewind takes back the last turn, if the dialect can. The file shows it once the next prompt is written.
func (s *Session) rewind() {
	last := len(s.turns) - 1
	if s.host.rewind == nil || last < 0 || s.turns[last].kept {
		return
	}
	s.size -= len(fmt.Sprint(s.turns[last].said)) / 4
	s.cached = min(s.cached, s.size)
	s.leaf = s.turns[last].parent
	s.rows = s.rows[:s.turns[last].row]
	s.turns = s.turns[:last]
	s.host.rewind(s)
}

func (s *Session) say(text string) {
	s.messages++
	s.size += 20 + len(text)/4
	if text != "" {
		t := &s.turns[len(s.turns)-1]
		t.said = append(t.said, text)
	}
}

func (s *Session) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%04x%04x", prefix, s.rand.IntN(1<<16), s.serial)
}

// link returns the id of a new record and that of its parent, which is nil for a root.
func (s *Session) link(prefix string) (id string, parent any) {
	if s.leaf != "" {
		parent = s.leaf
	}
	s.leaf = s.newID(prefix)
	s.rows = append(s.rows, s.leaf)
	return s.leaf, parent
}

// lastTurnRows returns the ids of the records from the last prompt on.
func (s *Session) lastTurnRows() []string { return slices.Clone(s.rows[s.turns[len(s.turns)-1].row:]) }

// tick advances the clock by a few seconds.
func (s *Session) tick() time.Time {
	s.Pause(time.Duration(500+s.rand.IntN(4000)) * time.Millisecond)
	return s.Now
}

func (s *Session) stamp() string { return s.tick().Format("2006-01-02T15:04:05.000Z") }

func (s *Session) write(record object) { s.records = append(s.records, marshal(record)) }

func marshal(v any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(out.Bytes())
}
