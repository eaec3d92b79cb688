package main

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/jevctx/jevctx/render/display"
)

func TestCellsFitTheirWidthInAnyScript(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	parts := []string{"a", "path/", " ", "語", "é", "e\u0301", "👍🏽"}
	for range 500 {
		var text string
		for range random.IntN(40) {
			text += parts[random.IntN(len(parts))]
		}
		width := 4 + random.IntN(30)
		clipped := display.Clip(text, width, true)
		head, tail, _ := strings.Cut(clipped, "…")
		if uniseg.StringWidth(clipped) > width || !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) {
			t.Fatalf("%q clipped to %d is %q", text, width, clipped)
		}
		if lines := wrapText(text, width); strings.Join(lines, " ") != text {
			t.Fatalf("%q wrapped to %q", text, lines)
		}
	}
}
