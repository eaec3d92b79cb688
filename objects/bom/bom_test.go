package bom_test

import (
	"testing"

	"github.com/jevctx/jevctx/objects/bom"
)

func TestDecode(t *testing.T) {
	for text, want := range map[string]string{
		"":                      "",
		"plain é\xff":           "plain é\xff",
		bom.Mark + "é":          "é",
		"\xff\xfea\x00\xe9\x00": "aé",
		"\xfe\xff\x00a\x00\xe9": "aé",
		"\xff\xfea\x00b":        "a\uFFFD",
	} {
		if got := bom.Decode(text); got != want {
			t.Errorf("Decode(%q) = %q, want %q", text, got, want)
		}
	}
}
