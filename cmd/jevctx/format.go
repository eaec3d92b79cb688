package main

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/rivo/uniseg"
)

// inert shows control characters as symbols, so that a transcript's text cannot drive the terminal.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r < ' ':
			return '\u2400' + r
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// clip cuts text to a width in terminal cells.
func clip(text string, width int) string {
	if uniseg.StringWidth(text) <= width {
		return text
	}
	end := 0
	for clusters := uniseg.NewGraphemes(text); clusters.Next(); {
		if width -= clusters.Width(); width < 1 {
			break
		}
		_, end = clusters.Positions()
	}
	return text[:end] + "…"
}

// compact writes a count in at most five characters, such as 950, 12.3k or 1.25M.
func compact(n int) string {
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

func counted(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// sizeChange writes "48.2k → 20.1k tokens (-58%)", or one size if they are equal.
func sizeChange(before, after int) string {
	if before == after || before == 0 {
		return compact(after) + " tokens"
	}
	return fmt.Sprintf("%s → %s tokens (%+.0f%%)", compact(before), compact(after), 100*float64(after-before)/float64(before))
}

func ago(moment time.Time) string {
	switch since := time.Since(moment); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return counted(int(since.Minutes()), "minute") + " ago"
	case since < 48*time.Hour:
		return counted(int(since.Hours()), "hour") + " ago"
	}
	return moment.Local().Format(time.DateOnly)
}

// A column says how a table shows its cells.
type column struct {
	right bool
	paint func(string) string
	// flexible columns are clipped so that rows fit the terminal.
	flexible bool
}

var oneLine = strings.NewReplacer("\n", " ", "\t", " ")

// printTable aligns rows. It makes every cell inert, and leaves out columns that are empty throughout.
func printTable(w io.Writer, layout []column, rows [][]string) {
	widths := make([]int, len(layout))
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine.Replace(inert(row[i]))
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
	}
	narrow(layout, widths, columns())
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] == 0 {
				continue
			}
			cell = clip(cell, widths[i])
			padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
			if layout[i].paint != nil {
				cell = layout[i].paint(cell)
			}
			if layout[i].right {
				cell, padding = padding, cell
			}
			line.WriteString(cell + padding + "  ")
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}

// narrow takes cells from the widest flexible columns until a row fits, or they would be too narrow to read.
func narrow(layout []column, widths []int, available int) {
	const narrowest = 18
	excess := -2 - available
	for _, width := range widths {
		excess += width + min(2*width, 2)
	}
	for ; excess > 0; excess-- {
		widest := -1
		for i, width := range widths {
			if layout[i].flexible && width > narrowest && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return
		}
		widths[widest]--
	}
}
