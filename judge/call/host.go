package call

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/judge/outline"
)

// A Span is a range of a text's bytes.
type Span struct{ Start, End int }

// HostText returns the parts of a result that the host put there, in order: a header with the command's status,
// reminders and rules, and notices that the output was cut or that the command is still running.
// Each is whole lines, but for a notice in the middle of a long line.
func HostText(text string) []Span {
	spans := slices.Concat(opening(text), closing(text), reminders(text), cutNotices(text))
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Span
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, span.End)
		} else if span.Start < span.End {
			merged = append(merged, span)
		}
	}
	return merged
}

// OnlyDescribesResult reports whether some of the host's text is all status lines, notices and tags.
// Those mean nothing without their result, unlike a reminder or a folder's rules.
func OnlyDescribesResult(hostText string) bool {
	for line := range strings.Lines(hostText) {
		line = strings.TrimSpace(line)
		if line != "" && !isHostLine(line) {
			return false
		}
	}
	return true
}

// SaysCut reports whether a line may say that a tool has left something out, as "Showing 30 of 112" and "… and 9 more" do.
func SaysCut(line string) bool {
	countsRest := holdsAny(line, []string{" more", "Showing ", "showing "}) && strings.ContainsAny(line, "123456789")
	return countsRest || holdsAny(line, []string{"truncated", "Truncated", "TRUNCATED", "omitted", "Skipped "})
}

// isUnbroken reports whether the host has cut nothing from the start or the middle of a result, as far as its notices show.
func (r *Result) isUnbroken() bool {
	return !slices.ContainsFunc(r.Host, func(span Span) bool {
		if span.End == len(r.Text) {
			// Pi keeps the end of a long output and says where the whole is. Some read tools leave out the bodies of functions.
			return holdsAny(r.Text[span.Start:], []string{"Full output", "elided"})
		}
		return span.End != CodexHeader(r.Text)
	})
}

// IsCutAt reports whether the host cut the result at an offset, so that what comes before may have gone on.
func (r *Result) IsCutAt(offset int) bool {
	return slices.ContainsFunc(r.Host, func(span Span) bool {
		notice := r.Text[span.Start:span.End]
		return span.Start == offset && (SaysCut(notice) || strings.Contains(notice, "</persisted-output>"))
	})
}

// CodexHeader returns the length of the timings and counts that Codex puts before a command's output, or 0.
func CodexHeader(text string) int {
	const timing, end, longest = "Wall time", "\nOutput:\n", 400
	start := text[:min(len(text), longest)]
	// The timing is much the quicker to rule out.
	if !strings.Contains(start, timing) {
		return 0
	}
	before, _, found := strings.Cut(start, end)
	if !found || !strings.Contains(before, timing) {
		return 0
	}
	return len(before) + len(end)
}

// opening returns the host's lines at the start of a result. A script in Codex may print a second header.
func opening(text string) []Span {
	end := 0
	for {
		rest := strings.TrimLeft(text[end:], "\r\n")
		line, _, _ := strings.Cut(rest, "\n")
		length := CodexHeader(rest)
		if length == 0 && isHostLine(line) {
			length = min(len(rest), len(line)+1)
		}
		if length == 0 {
			return []Span{{0, end}}
		}
		end = len(text) - len(rest) + length
	}
}

// closing returns the host's lines at the end of a result.
func closing(text string) []Span {
	start := len(text)
	for {
		rest := strings.TrimRight(text[:start], " \r\n")
		lineStart := strings.LastIndexByte(rest, '\n') + 1
		line := rest[lineStart:]
		switch block := blockStart(rest, line); {
		case block > 0:
			start = block
		case isHostLine(line):
			start = lineStart
		default:
			return []Span{{start, len(text)}}
		}
	}
}

// blockStart returns where the block that a text's last line closes was opened, if its tag is such as hosts append.
func blockStart(text, last string) int {
	tag, closes := strings.CutPrefix(last, "</")
	name := strings.TrimSuffix(tag, ">")
	if !closes || !strings.ContainsAny(name, "-_") || slices.Contains(wrapperTags, name) {
		return 0
	}
	return strings.LastIndex(text, "\n<"+name) + 1
}

// wrapperTags are those in which hosts put a result's own text, or one fact about it.
var wrapperTags = []string{
	"persisted-output", "tool_use_error", "path", "type", "content", "file", "entries", "output", "stdout", "stderr",
	"retrieval_status", "task_id", "task_type", "status", "exit_code", "returncode",
}

// hostPhrases start the lines in which hosts say how a command ended, or where the rest of its output is.
var hostPhrases = []string{
	"Exit code", "Command exited with", "Command timed out", "Command aborted", "Command running in background",
	"Command was manually backgrounded", "Command did not complete", "Process exited with", "Process running with",
	"Script running with", "Script error:", "Shell cwd was reset", "Wall time", "Output too large", "Preview (first",
	"Full output saved to", "Warning: truncated output", "Total output lines", "Exited with code",
}

// noticeWords mark a line in brackets as a host's notice.
var noticeWords = []string{
	"jevctx", "truncated", "omitted", "elided", "showing ", "more lines", "more entries", "offset", "limit reached", "end of file",
	"full output", "still running", "exit code", "exited with", "interrupted", "previously read",
}

func isHostLine(line string) bool {
	const longest = 600
	line = strings.TrimRight(line, " \r")
	if line == "" || len(line) > longest {
		return false
	}
	if tag, isTag := strings.CutPrefix(line, "<"); isTag {
		name, _, _ := strings.Cut(strings.TrimPrefix(tag, "/"), ">")
		return slices.Contains(wrapperTags, name)
	}
	return isNotice(line) || slices.ContainsFunc(hostPhrases, func(phrase string) bool { return strings.HasPrefix(line, phrase) })
}

// isNotice reports whether a line is a remark in brackets or between dots, such as "... [9 lines omitted] ...".
func isNotice(line string) bool {
	inner := strings.Trim(line, ".… ")
	isBracketed := strings.IndexAny(inner, "[(<") == 0 && strings.LastIndexAny(inner, "])>") == len(inner)-1
	if !isBracketed && strings.IndexAny(line, ".…") != 0 {
		return false
	}
	lower := strings.ToLower(inner)
	return slices.ContainsFunc(noticeWords, func(word string) bool { return strings.Contains(lower, word) })
}

// reminders returns the blocks in which a host speaks to the model, wherever they stand.
func reminders(text string) []Span {
	const openTag, closeTag = "<system-reminder>", "</system-reminder>"
	var spans []Span
	for at := range occurrences(text, openTag) {
		line := lineAround(text, at)
		length := strings.Index(text[at:], closeTag)
		if length < 0 {
			break
		}
		// Source that only mentions the tag has something before it.
		if line.Start == at {
			spans = append(spans, Span{at, lineAround(text, at+length).End})
		}
	}
	return spans
}

// cutNotices returns the notices that stand where a host cut the middle out of a result.
func cutNotices(text string) []Span {
	var spans []Span
	start := 0
	for line := range strings.Lines(text) {
		mayBeNotice := strings.IndexByte(".[(", line[0]) >= 0 || strings.HasPrefix(line, "Warning")
		saysCut := mayBeNotice && (strings.Contains(line, "truncated") || strings.Contains(line, "omitted"))
		if saysCut && isHostLine(strings.TrimSuffix(line, "\n")) {
			spans = append(spans, Span{start, start + len(line)})
		}
		start += len(line)
	}
	// Codex cuts in the middle of a line.
	const word = "truncated"
	for at := range occurrences(text, "…") {
		if !strings.HasSuffix(text[:at], word) {
			continue
		}
		notice := lineAround(text, at)
		if notice.End-notice.Start > outline.LongLine {
			notice = Span{at - len(word), at}
		}
		spans = append(spans, notice)
	}
	return spans
}

// occurrences yields each offset at which a text holds a word.
func occurrences(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; {
			at := strings.Index(text[from:], word)
			if at < 0 || !yield(from+at) {
				return
			}
			from += at + len(word)
		}
	}
}

// lineAround returns the line that holds an offset, or as much of it as shows that it is a long one.
func lineAround(text string, at int) Span {
	const reach = 2 * outline.LongLine
	line := Span{max(0, at-reach), min(len(text), at+reach)}
	line.Start += strings.LastIndexByte(text[line.Start:at], '\n') + 1
	if length := strings.IndexByte(text[at:line.End], '\n'); length >= 0 {
		line.End = at + length + 1
	}
	return line
}

// MayReferBack reports whether a tool's name leaves it possible that [Call.RefersBack] is true of its result.
func MayReferBack(tool string) bool {
	action := ToolAction(tool)
	return action == Read || action == Edit || action == Other
}

// RefersBack reports whether a short result tells the model that it already has a text, from an earlier result.
func (c *Call) RefersBack(result string) bool {
	phrases := []string{"unchanged", "not changed"}
	if c.Action == Edit {
		phrases = []string{"in your context", "no need to read"}
	}
	lower := strings.ToLower(result)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
}
