package call

import (
	"slices"
	"strings"
)

// A label is a line that a script prints itself, to say which command the output below it comes from.
type label struct {
	text string
	// isStart says that the shell fills in the rest of the line.
	isStart bool
}

// addLabels notes the lines that a program such as echo prints.
func (c *Call) addLabels(program string, arguments []string) {
	switch program {
	case "echo", "write-host", "write-output":
		if len(arguments) > 0 && arguments[0] == "-e" {
			arguments = arguments[1:]
		}
		arguments = []string{strings.Join(arguments, " ")}
	case "printf":
	default:
		return
	}
	c.addPrinted(strings.ReplaceAll(strings.Join(arguments, "\n"), `\n`, "\n"))
}

// addPrinted notes the lines of a text that a script prints. A value takes the place of what follows "$" or "%".
func (c *Call) addPrinted(printed string) {
	const leastBytes = 3
	for line := range strings.SplitSeq(printed, "\n") {
		// A loop may print each of its words alone.
		for _, word := range c.loops[line] {
			c.labels = append(c.labels, label{text: word})
		}
		end := strings.IndexAny(line, "$%")
		if end >= 0 {
			line = line[:end]
		}
		if len(strings.TrimSpace(line)) >= leastBytes || end >= 0 && opensWithRule(line) {
			c.labels = append(c.labels, label{text: line, isStart: end >= 0})
		}
	}
}

// addPrintedHeadings notes the headings that a script in Python or JavaScript fills in, as print(f"### {name}") does.
func (c *Call) addPrintedHeadings(script string) {
	for _, printer := range []string{"print(", "console.log("} {
		for at := range occurrences(script, printer) {
			text := strings.TrimLeft(script[at+len(printer):], "f\"'`")
			text = strings.TrimPrefix(text, `\n`)
			end := strings.IndexAny(text, "\"'`{$%\\")
			if end >= 0 && opensWithRule(text[:end]) {
				c.labels = append(c.labels, label{text: text[:end], isStart: true})
			}
		}
	}
}

// opensWithRule reports whether a text starts as headings such as "## name" and "--- name" do.
func opensWithRule(text string) bool {
	const shortest = 3
	return len(text) >= shortest && strings.Trim(text[:2], "#=-") == ""
}

// labelsIn returns the lines that divide a result into the outputs of several commands.
func (c *Call) labelsIn(text string, kinds Kinds) []Span {
	// An earlier call may have started the script, and head and tail name each of several files, which a list may give them.
	mayShowSeveral := len(c.Files) > 1 || c.Does(List)
	mayHaveBanners := c.runs || len(c.labels) > 0 || mayShowSeveral
	if !mayHaveBanners {
		return nil
	}
	var quoted map[string]bool
	if kinds == CommandOutput {
		quoted = quotedIn(c.Command)
	}
	var spans []Span
	start := 0
	for line := range strings.Lines(text) {
		// A page that was converted to text ends in a form feed, which then starts the next line.
		body := strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\f")
		mayBeChange := kinds.Has(Patch) && strings.IndexByte("+- ", line[0]) >= 0
		matches := func(l label) bool {
			startsWithLabel := l.isStart && !mayBeChange && strings.HasPrefix(body, l.text)
			return body == l.text || startsWithLabel
		}
		words := strings.TrimSpace(body)
		isLabel := isBanner(body) || quoted[words] || slices.ContainsFunc(c.labels, matches)
		if isLabel && len(body) <= longestLabel {
			spans = append(spans, Span{start, start + len(line)})
			// A string that is printed again and again is data.
			delete(quoted, words)
		}
		start += len(line)
	}
	return spans
}

const longestLabel = 200

// quotedIn returns what stands between the quotes of a script. In any language, a line of output that is just that is a label.
func quotedIn(script string) map[string]bool {
	const leastBytes = 8
	quoted := map[string]bool{}
	for text := range strings.FieldsFuncSeq(script, func(r rune) bool { return r == '"' || r == '\'' }) {
		text = strings.TrimSpace(strings.ReplaceAll(text, `\n`, ""))
		if len(text) >= leastBytes {
			quoted[text] = true
		}
	}
	return quoted
}

// isBanner reports whether a line looks like "== status ==". Test runners draw longer rules around their own headings.
func isBanner(line string) bool {
	for _, ends := range [][2]string{{"== ", " =="}, {"=== ", " ==="}, {"--- ", " ---"}, {"==> ", " <=="}} {
		if strings.HasPrefix(line, ends[0]) && strings.HasSuffix(line, ends[1]) {
			return true
		}
	}
	return false
}
