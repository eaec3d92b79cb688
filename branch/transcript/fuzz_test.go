package transcript_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

func FuzzPi(f *testing.F)     { fuzzImporter(f, transcripttest.Pi) }
func FuzzClaude(f *testing.F) { fuzzImporter(f, transcripttest.Claude) }
func FuzzCodex(f *testing.F)  { fuzzImporter(f, transcripttest.Codex) }

func FuzzOpenCode(f *testing.F) {
	fuzzImporter(f, transcripttest.OpenCodeV1, transcripttest.OpenCodeV2)
}

func FuzzChat(f *testing.F) {
	fuzzImporter(f, transcripttest.OpenAI, transcripttest.Anthropic, transcripttest.Responses, transcripttest.Converse)
}

func FuzzGemini(f *testing.F) {
	f.Add([]byte(geminiBody))
	fuzzImporter(f, transcripttest.Gemini)
}

func fuzzImporter(f *testing.F, dialects ...transcripttest.Dialect) {
	for _, dialect := range dialects {
		f.Add(shortSession(dialect))
	}
	f.Fuzz(checkAnyInput)
}

func shortSession(dialect transcripttest.Dialect) []byte {
	session := transcripttest.New(transcripttest.Options{Dialect: dialect, Thinking: true})
	session.Prompt("a")
	session.Prompt("b")
	session.Reply("c", transcripttest.Call{Tool: "read", Result: "d"}, transcripttest.Call{Tool: "bash", Result: "e", Failed: true})
	session.Compact("f")
	session.Prompt("g")
	return session.Bytes()
}

// checkAnyInput checks that input is refused, or else kept whole and written as valid requests.
func checkAnyInput(t *testing.T, data []byte) {
	doc, err := transcript.Split(data)
	if err != nil {
		return
	}
	if !bytes.Equal(joined(doc.Pieces, doc.Tail), data) {
		t.Fatal("the pieces are not the input")
	}
	view := read(t, joined(doc.Pieces, doc.Tail))
	for range 2 {
		for _, output := range transcripttest.Outputs[1:] {
			render(t, output, view)
		}
		var native bytes.Buffer
		if err := transcript.Write(&native, transcript.AsNative, view); err != nil {
			t.Fatal(err)
		}
		for decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(native.Bytes(), []byte("\ufeff"), nil))); decoder.More(); {
			if err := decoder.Decode(new(json.RawMessage)); err != nil {
				t.Fatalf("native render: %v\n%s", err, native.Bytes())
			}
		}
		editAtRandom(&view, rand.New(rand.NewPCG(uint64(len(data)), 1)))
	}
}

// Fuzzing bytes seldom keeps JSON valid, so this swaps whole values, within a session and between formats.
func TestScrambledValues(t *testing.T) {
	var tokens [][]byte
	for _, dialect := range transcripttest.AllDialects {
		tokens = append(tokens, jsonString.FindAll(shortSession(dialect), -1)...)
	}
	tokens = append(tokens, []byte(`""`), []byte(`null`), []byte(`[]`), []byte(`{}`), []byte(`-1`), []byte(`[{}]`))
	r := rand.New(rand.NewPCG(1, 1))
	for _, dialect := range transcripttest.AllDialects {
		session := shortSession(dialect)
		for range 150 {
			checkAnyInput(t, jsonString.ReplaceAllFunc(session, func(token []byte) []byte {
				if r.IntN(25) == 0 {
					return tokens[r.IntN(len(tokens))]
				}
				return token
			}))
		}
	}
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func FuzzScannerAgreesWithEncodingJSON(f *testing.F) {
	f.Add([]byte(`{"role":"user","content":"caf\u00e9 \ud83d\ude00 \n eight bytes","n":[-0.5e+3,true,false,null,{}]}`))
	f.Fuzz(func(t *testing.T, record []byte) {
		valid := json.Valid(record) && bytes.TrimSpace(record)[0] == '{'
		if broken := transcript.Parse(transcript.Pi, record).Broken; broken == valid && len(record) < 2000 {
			t.Fatalf("broken is %v for %q", broken, record)
		}
	})
}
