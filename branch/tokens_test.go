package branch

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestDenseBytesAreThoseOfEveryLongRunWithDigits(t *testing.T) {
	longRun := regexp.MustCompile(`[a-zA-Z0-9]{16,}`)
	digit := regexp.MustCompile(`[0-9]`)
	pieces := []string{"a", "Z", "7", "word", "deadbeef", "c0ffee42", " ", "_", "\n", "@", "{", "語", "\xff"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text strings.Builder
		for range random.IntN(40) {
			text.WriteString(pieces[random.IntN(1+random.IntN(len(pieces)))])
		}
		want := 0
		for _, run := range longRun.FindAllString(text.String(), -1) {
			if len(digit.FindAllString(run, -1)) >= len(run)/8 {
				want += len(run)
			}
		}
		if got := denseBytes(text.String()); got != want {
			t.Fatalf("%q has %d dense bytes, want %d", text.String(), got, want)
		}
	}
}
