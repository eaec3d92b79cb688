package replay

import (
	"fmt"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
)

// BenchmarkReplay shows how the work grows with the length of a session.
func BenchmarkReplay(b *testing.B) {
	for _, messages := range []int{500, 5000} {
		data := transcripttest.Generate(transcripttest.Options{Dialect: transcripttest.Claude, Seed: 1, Idle: true, Thinking: true}, messages)
		b.Run(fmt.Sprint(messages, " messages"), func(b *testing.B) {
			for b.Loop() {
				if _, err := Run(b.Context(), []ingest.File{{Input: branch.Input{Data: data}}}, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
