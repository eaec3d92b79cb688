package transcript_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

// forSessions runs a test on the options of several sessions in every dialect.
func forSessions(t *testing.T, seeds uint64, test func(*testing.T, transcripttest.Options)) {
	for _, dialect := range transcripttest.AllDialects {
		for seed := range seeds {
			t.Run(fmt.Sprint(dialect, "/", seed), func(t *testing.T) {
				test(t, transcripttest.Options{Dialect: dialect, Seed: seed, Thinking: true, Rewinds: true, Compaction: true, Idle: true, ResultLines: 2})
			})
		}
	}
}

func TestContextIsWhatWasSaid(t *testing.T) {
	forSessions(t, 8, func(t *testing.T, options transcripttest.Options) {
		session := transcripttest.New(options)
		for range 12 {
			session.Turn()
			view := read(t, session.Bytes())
			var said []string
			for _, item := range view.Context.Items {
				if item.Role != transcript.System && item.Kind != transcript.Call && item.Kind != transcript.Thinking {
					said = append(said, textOf(view, item))
				}
			}
			wantLines(t, said, session.Said())
		}
		checkView(t, read(t, session.Bytes()))
	})
}

func TestEachRenderExtendsTheLast(t *testing.T) {
	forSessions(t, 2, func(t *testing.T, options transcripttest.Options) {
		options.Rewinds, options.Compaction = false, false
		session := transcripttest.New(options)
		last := map[transcript.Output][]byte{}
		for step := range 15 {
			session.Step()
			view := read(t, session.Bytes())
			for _, output := range transcripttest.Outputs {
				next := render(t, output, view)
				if (view.Lines || output != transcript.AsNative) && !transcripttest.Extends(output, last[output], next) {
					t.Fatalf("step %d: the %s render does not extend the last", step, output)
				}
				last[output] = next
			}
		}
	})
}

func TestAnyEditsGiveValidRequests(t *testing.T) {
	forSessions(t, 12, func(t *testing.T, options transcripttest.Options) {
		view := read(t, transcripttest.Generate(options, 90))
		editAtRandom(&view, rand.New(rand.NewPCG(options.Seed, 2)))
		checkView(t, view)
	})
}

func editAtRandom(view *transcript.View, r *rand.Rand) {
	for i, item := range view.Context.Items {
		switch {
		case r.IntN(2) == 0:
		case item.Kind == transcript.Thinking, item.Kind == transcript.Call:
			view.Edits[i] = transcript.Edit{Drop: true}
		case (item.Kind == transcript.Result || item.Kind == transcript.Text && item.Role == transcript.Assistant) && textOf(*view, item) != "":
			view.Edits[i] = transcript.Edit{Text: fmt.Sprintf("kept \"line\" 日本\n[jevctx hid %d]", i)}
		}
	}
}

func TestPiecesEqualTheWhole(t *testing.T) {
	forSessions(t, 3, func(t *testing.T, options transcripttest.Options) {
		data := bytes.ReplaceAll(transcripttest.Generate(options, 30), []byte("\n"), []byte("\r\n\r\n"))
		whole := split(t, data)
		if !whole.Lines {
			return
		}
		r := rand.New(rand.NewPCG(options.Seed, 3))
		var pieces []transcript.Piece
		var tail []byte
		for size := 0; size < len(data); {
			size = min(len(data), size+1+r.IntN(400))
			more, rest, err := transcript.SplitLines(whole.Format, data[len(joined(pieces, nil)):size])
			if err != nil {
				t.Fatal(err)
			}
			if pieces, tail = append(pieces, more...), rest; len(pieces) == 0 {
				continue
			}
			if part := split(t, data[:size]); part.Format != whole.Format || !part.Lines || !reflect.DeepEqual(part.Pieces, pieces) || !bytes.Equal(part.Tail, tail) {
				t.Fatalf("the first %d bytes are cut in another way", size)
			}
		}
		if !reflect.DeepEqual(whole.Pieces, pieces) || !bytes.Equal(whole.Tail, tail) {
			t.Fatal("the pieces differ from the whole")
		}
	})
}

func TestSavedFormsGiveTheSameRequest(t *testing.T) {
	indented := func(data string) string {
		var out bytes.Buffer
		for decoder := json.NewDecoder(strings.NewReader(data)); decoder.More(); out.WriteByte('\n') {
			var value json.RawMessage
			if err := decoder.Decode(&value); err != nil || json.Indent(&out, value, "", "  ") != nil {
				t.Fatal("the generated session is not JSON")
			}
		}
		return out.String()
	}
	forms := map[string]func(string) string{
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"byte-order mark":  func(s string) string { return "\ufeff" + s },
		"blank lines":      func(s string) string { return "\n \n" + strings.ReplaceAll(s, "\n", " \n\t\n") },
		"no final newline": strings.TrimSpace,
		"indented":         indented,
		"indented, CRLF":   func(s string) string { return strings.ReplaceAll(indented(s), "\n", "\r\n") },
	}
	forSessions(t, 1, func(t *testing.T, options transcripttest.Options) {
		clean := string(transcripttest.Generate(options, 40))
		want := read(t, clean)
		for name, save := range forms {
			view := read(t, save(clean))
			if string(joined(view.Pieces, view.Tail)) != save(clean) {
				t.Errorf("%s: the pieces are not the file", name)
			}
			for _, output := range transcripttest.Outputs[1:] {
				if !bytes.Equal(render(t, output, view), render(t, output, want)) {
					t.Errorf("%s: the %s render differs", name, output)
				}
			}
			checkView(t, view)
		}
	})
}
