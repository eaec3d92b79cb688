// Package display writes numbers and untrusted text for people to read.
package display

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"

	"github.com/rivo/uniseg"
)

// Inert shows control characters as symbols, so that a transcript's text cannot drive the terminal.
func Inert(text string) string {
	// Most text is all plain ASCII, which this loop passes far sooner than strings.Map does.
	for i := range len(text) {
		if !isPlainASCII(rune(text[i])) {
			return text[:i] + strings.Map(inertRune, strings.ReplaceAll(text[i:], "\r\n", "\n"))
		}
	}
	return text
}

func isPlainASCII(r rune) bool { return ' ' <= r && r <= '~' || r == '\n' || r == '\t' }

func inertRune(r rune) rune {
	switch {
	case isPlainASCII(r):
		return r
	case r < ' ':
		return '\u2400' + r
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return unicode.ReplacementChar
	}
	return r
}

// Compact writes a count in at most five characters, such as 950, 12.3k or 1.25M.
func Compact(n int) string {
	switch size := max(n, -n); {
	case size < 1000:
		return fmt.Sprint(n)
	case size < 99_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	case size < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.2fM", float64(n)/1e6)
}

// Dollars writes an amount in cents, or to four places where it is under ten cents.
func Dollars(amount float64) string {
	if amount < 0 {
		return "-" + Dollars(max(-amount, 0.0001))
	}
	if amount > 0 && amount < 0.0001 {
		return "under $0.0001"
	}
	if amount > 0 && amount < 0.0995 {
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// Millis writes a duration of at least one millisecond.
func Millis(millis int64) string { return (time.Duration(max(1, millis)) * time.Millisecond).String() }

// Counted writes a count with its noun.
func Counted(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// SizeChange writes "48.2k → 20.1k tokens (-58%)", or one size if they are equal.
func SizeChange(before, after int) string {
	if before == after || before == 0 {
		return Compact(after) + " tokens"
	}
	percent := 100 * float64(after-before) / float64(before)
	decimals := 0
	if math.Abs(percent) < 10 || percent < -99 {
		decimals = 1
	}
	return fmt.Sprintf("%s → %s tokens (%+.*f%%)", Compact(before), Compact(after), decimals, percent)
}

// Ago says how long ago a moment was, or its date if that is days.
func Ago(t time.Time) string {
	switch since := time.Since(t); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return Counted(int(since.Minutes()), "minute") + " ago"
	case since < 48*time.Hour:
		return Counted(int(since.Hours()), "hour") + " ago"
	}
	return t.Local().Format(time.DateOnly)
}

// Clip cuts text that is wider than width cells.
// It cuts the end or, if asked, the middle, since a path or a command says most at its ends.
func Clip(text string, width int, middle bool) string {
	excess := uniseg.StringWidth(text) - width
	if excess <= 0 {
		return text
	}
	var out strings.Builder
	headWidth := width - 1
	if middle {
		headWidth = width * 2 / 5
	}
	var passed, dropped int // in cells
	for clusters := uniseg.NewGraphemes(text); clusters.Next(); {
		passed += clusters.Width()
		if passed <= headWidth || dropped > excess {
			out.WriteString(clusters.Str())
			continue
		}
		dropped += clusters.Width()
		if dropped > excess {
			out.WriteString("…")
		}
	}
	return out.String()
}
