package transcript_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

// The long sessions are read end to end by the command's tests.
func TestRecordedTranscripts(t *testing.T) {
	patterns := append([]string{"corpus/edge/*/*", "corpus/sessions/*/*-0[1-3].*"}, transcripttest.HostSamples...)
	for _, path := range transcripttest.SharedFiles(t, patterns...) {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			data := transcripttest.ReadFile(t, path)
			view := read(t, data)
			if !strings.Contains(filepath.ToSlash(path), "/"+string(view.Format)+"/") {
				t.Errorf("read as %s", view.Format)
			}
			if !bytes.Equal(joined(view.Pieces, view.Tail), data) {
				t.Error("the pieces are not the file")
			}
			checkView(t, view)
			editAtRandom(&view, rand.New(rand.NewPCG(1, 2)))
			checkView(t, view)
		})
	}
}

func BenchmarkLongSession(b *testing.B) {
	data := transcripttest.ReadFile(b, transcripttest.SharedFiles(b, "corpus/sessions/pi/pi-02.*")[0])
	b.Run("read", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			read(b, data)
		}
	})
	view := read(b, data)
	for _, output := range transcripttest.Outputs {
		b.Run(string(output), func(b *testing.B) {
			for b.Loop() {
				if err := transcript.Write(io.Discard, output, view); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkResolveTenThousandMessages(b *testing.B) {
	for _, dialect := range transcripttest.Dialects {
		b.Run(string(dialect), func(b *testing.B) {
			view := read(b, transcripttest.Generate(transcripttest.Options{Dialect: dialect, ResultLines: 1}, 10_000))
			for b.Loop() {
				transcript.Resolve(view.Format, view.Entries)
			}
		})
	}
}
