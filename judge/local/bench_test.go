package local_test

import (
	"bytes"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/branch/transcript/sample"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/judge/local/hindsight"
)

// BenchmarkSweep judges 1,000 messages as a hook does, from nothing, and as a long-lived engine does.
func BenchmarkSweep(b *testing.B) {
	document, err := transcript.Split(bytes.Join(sample.Session(1, 1000), nil))
	if err != nil {
		b.Fatal(err)
	}
	session := hindsight.Read(document)
	var items []judge.Item
	for _, block := range session.Blocks {
		block.Age, block.Open = len(session.Requests)-block.SentBy, block.Kind == judge.Result
		items = append(items, block.Item)
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			new(local.Judge).Score(items).Select(local.DefaultThreshold, 0)
		}
	})
	b.Run("again", func(b *testing.B) {
		var scorer local.Judge
		for b.Loop() {
			scorer.Score(items).Select(local.DefaultThreshold, 0)
		}
	})
}
