// Package marker writes the lines that stand in for hidden text. Each starts with "[jevctx".
package marker

import (
	"fmt"
	"strconv"

	"github.com/jevctx/jevctx/objects"
)

// Gap stands for hidden text whose place needs no numbers: a part of a line, or lines between others that carry their own.
// A context can hold thousands of gaps, so their markers explain nothing.
const Gap = "[jevctx…]"

// Lines stands for whole hidden lines, by the numbers that recall takes.
func Lines(first, last int) string {
	if first == last {
		return "[jevctx " + strconv.Itoa(first) + "]"
	}
	return "[jevctx " + strconv.Itoa(first) + "-" + strconv.Itoa(last) + "]"
}

// Before stands for hidden lines of a file, where recall would count them otherwise. It gives the file's number for the next line.
func Before(line int) string { return fmt.Sprintf("[jevctx…L%d]", line) }

// Changes stands for hidden hunks of a diff, with the lines that they add and remove.
func Changes(added, removed int) string { return fmt.Sprintf("[jevctx +%d -%d]", added, removed) }

// SomeChanges stands for hunks of which the last is cut short, so that the whole change may be larger.
func SomeChanges(added, removed int) string {
	return fmt.Sprintf("[jevctx +%d -%d or more]", added, removed)
}

// NoRecall stands for a host that has no way to fetch hidden text. The id is then for the user, and for the program around the model.
const NoRecall = "no recall"

// Advice says how to get the rest of a text. Every host has the recall tool, which needs no permission as a command would.
func Advice(host string, id objects.ID) string {
	if host == NoRecall {
		return "run the tool again (id " + id.Short() + ")"
	}
	if host != "" {
		return "recall " + id.Short()
	}
	return "jevctx show " + id.Short()
}

// Hid says once for each result what went, such as "12 of 40 lines", and gives the [Advice].
func Hid(what, advice string) string { return fmt.Sprintf("[jevctx hid %s: %s]", what, advice) }

// LogLines stands for hidden lines of a log, or for a gap that starts or ends inside a line. People read logs too, so it is spelled out.
func LogLines(first, last int, partial bool) string {
	lines := fmt.Sprintf("lines %d-%d", first, last)
	if first == last {
		lines = fmt.Sprintf("line %d", first)
	}
	if partial {
		lines = "part of " + lines
	}
	return Note(lines + " hidden")
}

// Note says something about the text around it.
func Note(text string) string { return "[jevctx: " + text + "]" }
