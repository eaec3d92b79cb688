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
	// flexible columns lose their middle so that rows fit the terminal.
	flexible bool
	// cuts columns lose their end instead, which suits text that says most at its start.
	cuts bool
	// widest, if set, limits the width.
	widest int
	// wraps is for a last column that must be read whole. On a terminal it continues on further lines.
	wraps bool
}

func (c column) canNarrow() bool { return c.flexible || c.cuts || c.wraps }

const columnGap = "  "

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
				line.WriteString(layout[i].format(cell, widths[i], indent) + columnGap)
				indent += widths[i] + len(columnGap)
			}
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}

func (c column) format(cell string, width, indent int) string {
	var padding string
	if c.wraps {
		cell = strings.Join(wrapText(cell, width), "\n"+strings.Repeat(" ", indent))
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

// narrow reduces the widths until a row fits the terminal. In a pipe, flexible columns get a fixed limit.
func narrow(layout []column, widths []int) {
	const widestInPipe = 60
	available, terminal := columns()
	needed := -len(columnGap)
	for i, column := range layout {
		if !terminal && column.flexible {
			widths[i] = min(widths[i], widestInPipe)
		}
		if column.widest > 0 {
			widths[i] = min(widths[i], column.widest)
		}
		if widths[i] > 0 {
			needed += widths[i] + len(columnGap)
		}
	}
	if !terminal {
		return
	}
	for range needed - available {
		widest, found := widestToNarrow(layout, widths)
		if !found {
			return
		}
		widths[widest]--
	}
}

// widestToNarrow finds the widest column that can lose a cell and still be read.
func widestToNarrow(layout []column, widths []int) (index int, found bool) {
	const narrowest = 10
	most := narrowest
	for i, width := range widths {
		if layout[i].canNarrow() && width > most {
			index = i
			most = width
		}
	}
	return index, most > narrowest
}

func wrapText(text string, width int) []string {
	var lines []string
	for word := range strings.SplitSeq(text, " ") {
		last := len(lines) - 1
		if last >= 0 && uniseg.StringWidth(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
