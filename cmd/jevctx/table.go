package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/jevctx/jevctx/render/display"
)

// A column says how a table shows its cells.
type column struct {
	right bool
	paint func(string) string
	// flexible columns are clipped so that rows fit the terminal.
	flexible bool
	// cuts is like flexible, for text that says most at its start. widest, if set, is a limit on its width.
	cuts   bool
	widest int
	// wraps is for a last column that must be read whole. On a terminal it continues on further lines.
	wraps bool
}

var oneLine = strings.NewReplacer("\n", " ", "\t", " ")

// printTable aligns rows. It makes every cell inert, and leaves out columns that are empty throughout.
func printTable(w io.Writer, layout []column, rows [][]string) {
	widths := make([]int, len(layout))
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine.Replace(display.Inert(row[i]))
			widths[i] = max(widths[i], uniseg.StringWidth(row[i]))
		}
	}
	narrow(layout, widths)
	for _, row := range rows {
		var line strings.Builder
		indent := 0
		for i, cell := range row {
			if widths[i] > 0 {
				line.WriteString(layout[i].format(cell, widths[i], indent) + "  ")
				indent += widths[i] + 2
			}
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}

func (c column) format(cell string, width, indent int) string {
	var padding string
	if c.wraps {
		cell = strings.Join(wrap(cell, width), "\n"+strings.Repeat(" ", indent))
	} else {
		cell = display.Clip(cell, width, !c.cuts)
		padding = strings.Repeat(" ", max(0, width-uniseg.StringWidth(cell)))
	}
	if c.paint != nil {
		cell = c.paint(cell)
	}
	if c.right {
		return padding + cell
	}
	return cell + padding
}

// narrow takes cells from the widest columns that can give, until a row fits the terminal or they would be unreadable.
// In a pipe only the flexible ones give, down to a fixed width.
func narrow(layout []column, widths []int) {
	const narrowest, widestInPipe = 10, 60
	available, terminal := columns()
	excess := -2 - available
	for i := range widths {
		if !terminal && layout[i].flexible {
			widths[i] = min(widths[i], widestInPipe)
		}
		if layout[i].widest > 0 {
			widths[i] = min(widths[i], layout[i].widest)
		}
		excess += widths[i] + min(2*widths[i], 2)
	}
	for ; terminal && excess > 0; excess-- {
		widest := -1
		for i, width := range widths {
			if (layout[i].flexible || layout[i].cuts || layout[i].wraps) && width > narrowest && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return
		}
		widths[widest]--
	}
}

func wrap(text string, width int) []string {
	var lines []string
	for word := range strings.SplitSeq(text, " ") {
		if last := len(lines) - 1; last >= 0 && uniseg.StringWidth(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
