package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/jevctx/jevctx/render/display"
)

var inert, compact, counted, sizeChange = display.Inert, display.Compact, display.Counted, display.SizeChange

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
