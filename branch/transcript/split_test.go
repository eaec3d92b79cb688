package transcript_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
)

func TestRefusalsNameTheirCause(t *testing.T) {
	const prompt = `{"role":"user","content":"hi"}`
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	for name, test := range map[string]struct{ input, cause string }{
		"nothing":             {"\ufeff \n", "empty"},
		"a log":               {"[INFO] starting\n[INFO] done\n", "not a transcript"},
		"prose":               {"Dear reader,\n", "text, not JSON"},
		"binary":              {"SQLite format 3\x00\x10\x00", "binary"},
		"UTF-16":              {"\xff\xfe{\x00", "UTF-16"},
		"other JSON":          {`{"name":"left-pad","version":"1.0.0"}`, "no messages"},
		"other JSON Lines":    {"{\"level\":\"info\"}\n{\"level\":\"warn\"}\n", "no messages"},
		"a list of numbers":   {`[1,2]`, "no messages"},
		"half a first line":   {`{"type":"session","id":"a`, "cut short at line 1"},
		"half a document":     {"[\n" + prompt + ",\n" + prompt + "\n", "cut short at line 4"},
		"half a wrapper":      {"{\"messages\":[" + prompt + ",\n" + prompt + "\n", "cut short at line 3"},
		"commas, but no list": {prompt + "," + prompt + "\n", "line feeds"},
		"a missing comma":     {"[\n" + prompt + "\n" + prompt + "\n]", "invalid JSON at line 3"},
		"two conversations":   {`{"messages":[` + prompt + "]}\n" + `{"messages":[` + prompt + "]}", "more follows the conversation, at line 2"},
		"a deep document":     {nested(1001), "1000 levels"},
		"a deep record":       {prompt + "\n" + `{"role":"user","content":` + nested(1000) + "}\n", "1000 levels"},
		"a deep half record":  {prompt + "\n" + strings.Repeat("[", 5000), "1000 levels"},
		"many records":        {prompt + strings.Repeat("\n{}", 400_001), "limit of 400000"},
		"many messages":       {"[" + prompt + strings.Repeat(",{}", 400_000) + "]", "limit of 400000"},
		"many parts":          {strings.Repeat(`{"role":"user","content":[`+strings.Repeat(`"a",`, 1000)+"{}]}\n", 501), "limit of 500000"},
		"many values":         {`{"role":"user","content":[` + strings.Repeat("{},", 4_000_000) + "{}]}", "limit of 4000000"},
		"a wide record":       {`{"role":"assistant","tool_calls":[` + strings.Repeat("{},", 1_000_000) + "{}]}", "limit of 1000000"},
		"a large record":      {prompt + "\n\"" + strings.Repeat("x", 64<<20) + "\"\n", "64 MiB"},
		"a large list member": {`[{"role":"user","content":"` + strings.Repeat("x", 64<<20) + `"}]`, "64 MiB"},
	} {
		_, err := transcript.Split([]byte(test.input))
		var hinted interface{ Hint() string }
		if !errors.As(err, &hinted) || !strings.Contains(err.Error(), test.cause) {
			t.Errorf("%s: got %v, want %q with a hint", name, err, test.cause)
		}
	}
	wantLines(t, describe(read(t, `{"role":"user","content":"hi","more":`+nested(999)+"}\n")), []string{"user:hi"})
}

func TestHeadersGiveFormatAndSession(t *testing.T) {
	for _, test := range []struct {
		input  string
		format transcript.Format
		meta   transcript.Meta
	}{
		{`{"type":"session","id":"b","cwd":"/p","parentSession":"/s/2026-01-01T00-00-00-000Z_a.jsonl"}`, transcript.Pi, transcript.Meta{Session: "b", Folder: "/p", Parent: "a"}},
		{`{"type":"queue-operation","sessionId":"s"}`, transcript.Claude, transcript.Meta{Session: "s"}},
		{`{"type":"file-history-snapshot"}`, transcript.Claude, transcript.Meta{}},
		{`{"type":"progress","uuid":"u","isSidechain":true,"agentId":"x","sessionId":"s","cwd":"/p"}`, transcript.Claude, transcript.Meta{Session: "s", Agent: "x", Folder: "/p"}},
		{`{"type":"session_meta","payload":{"id":"c","base_instructions":{"text":"rules"}}}`, transcript.Codex, transcript.Meta{Session: "c"}},
		{`{"type":"session_meta","payload":{"id":"c","session_id":"p","parent_thread_id":"p"}}`, transcript.Codex, transcript.Meta{Session: "p", Agent: "c"}},
		{`{"type":"session_meta","payload":{"id":"c","history_base":{"thread_id":"p","end_byte_offset":84}}}`, transcript.Codex, transcript.Meta{Session: "c", Parent: "p", ParentBytes: 84}},
		{`{"info":{"id":"ses_1","directory":"/p"},"messages":[]}`, transcript.OpenCode, transcript.Meta{Session: "ses_1", Folder: "/p"}},
		{`{"info":{"id":"ses_1","location":{"directory":"/p"}},"messages":[]}`, transcript.OpenCode, transcript.Meta{Session: "ses_1", Folder: "/p"}},
		{`[]`, transcript.Chat, transcript.Meta{}},
	} {
		doc := split(t, test.input)
		if items := read(t, joined(doc.Pieces, doc.Tail)).Context.Items; doc.Format != test.format || doc.Meta != test.meta || len(items) > 0 {
			t.Errorf("%s: got %s, %+v and %d items", test.input, doc.Format, doc.Meta, len(items))
		}
	}
}

func TestBrokenLinesAreKeptAndPassedOver(t *testing.T) {
	const first, second = `{"role":"user","content":"one"}`, `{"role":"assistant","content":"two"}`
	for _, broken := range []string{`{"role":"us`, `not json`, `42`, `{"a":1},{"b":2}`, "{\"role\":\"user\",\"content\":\"a\tb\"}", `{"a":"\x"}`, "\x00\x00"} {
		for at, input := range []string{broken + "\n" + first + "\n" + second + "\n", first + "\n" + broken + "\n" + second + "\n"} {
			view := read(t, input+`{"role":"user","cont`)
			if len(view.Entries) != 3 || !view.Entries[at].Broken || string(view.Tail) != "\n"+`{"role":"user","cont` {
				t.Errorf("%q: got %+v and the tail %q", input, view.Entries, view.Tail)
			}
			wantLines(t, describe(view), []string{"user:one", "assistant:two"})
			checkView(t, view)
		}
	}
}

func TestIndentedRecordsSurviveABrokenOne(t *testing.T) {
	view := read(t, "{\n \"role\": \"user\",\n \"content\": \"one\"\n}\n{\n \"role\": \n{\n \"role\": \"user\",\n \"content\": \"two\"\n}\n{\n \"ro")
	wantLines(t, describe(view), []string{"user:one", "user:two"})
}

func TestTextIsDecodedAsJSONDoes(t *testing.T) {
	view := read(t, `{"role":"user","content":"\"\\\/\b\f\n\r\t \u00e9 \uD83D\ude00 \ud83d! \ude00 \\u0041"}`)
	wantLines(t, describe(view), []string{"user:\"\\/\b\f\n\r\t é 😀 \ufffd! \ufffd \\u0041"})
}

func TestAnyStartOfADocumentCanBeClosed(t *testing.T) {
	const list = `[{"role":"user","content":"a"}, {"role":"assistant","content":"b"}]`
	for _, document := range []string{
		list, geminiBody, converseBody, `{"messages":` + list + `,"system":"s","n":1}`,
		`{"input":` + list + `,"instructions":"s","output":` + list + `}`,
	} {
		doc := split(t, document)
		for pieces := 1; pieces <= len(doc.Pieces); pieces++ {
			if start := split(t, joined(doc.Pieces[:pieces], doc.Closing(pieces))); len(start.Pieces) != pieces {
				t.Errorf("the first %d pieces of %s became %d", pieces, document, len(start.Pieces))
			}
		}
	}
}
