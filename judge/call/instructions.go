package call

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jevctx/jevctx/judge/outline"
)

// openingBytes is how much of a result's start says whether it passes on the user's words or a subagent's.
const openingBytes = 300

// IsMessage reports whether a result is somebody's word to the agent: a user's answer or refusal, or a subagent's report.
func (c *Call) IsMessage(text string) bool {
	start := text[:min(len(text), openingBytes)]
	// Claude Code returns a background command's log through the same tool as a subagent's report.
	isReport := c.Does(Report) && !strings.Contains(start, "<task_type>local_bash<")
	return isReport || speaksForTheUser(start)
}

// speaksForTheUser looks for a refusal or an answer, which hosts word in their own ways.
func speaksForTheUser(text string) bool {
	text = strings.ToLower(text)
	speakers := []string{"user", "hook", "action"}
	if !slices.ContainsFunc(speakers, func(speaker string) bool { return strings.Contains(text, speaker) }) {
		return false
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' && r != '_' })
	for i, word := range words {
		near := words[max(0, i-3):min(len(words), i+4)]
		if slices.Contains(speakers, word) && containsAny(near, verbsOfTheUser) {
			return true
		}
	}
	return false
}

var verbsOfTheUser = strings.Fields(`declined rejected denied refused blocked doesn't cancelled canceled aborted interrupted
	dismissed said answered replied responded responses selected chose approved feedback`)

// Instructs reports whether a result is a text to obey, by its file's name or by what it says.
// An agent follows those without quoting them, so nothing would prompt it to recall them.
func (c *Call) Instructs(text string) bool {
	if c.Does(Read) && slices.ContainsFunc(c.Files, isInstructionFile) {
		return true
	}
	notSource := func(file string) bool { return kindOfFile(file) != Source }
	onlySource := c.Does(Read) && len(c.Files) > 0 && !slices.ContainsFunc(c.Files, notSource)
	return !onlySource && readsAsInstructions(text)
}

// A document is one to follow or carry out if its name is among instructionNames,
// or its name or folder has one of instructionWords.
var (
	instructionNames = strings.Fields("agents claude gemini skill contributing todo memory")
	instructionWords = strings.Fields(`rules instructions guidelines conventions constitution
		plan plans spec specs tasks commands prompts steps workflows`)
)

func isInstructionFile(file string) bool {
	file = strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
	name := path.Base(file)
	stem, _, _ := strings.Cut(name, ".")
	if stem == "" {
		// Such as .cursorrules.
		return strings.HasSuffix(name, "rules")
	}
	words := strings.FieldsFunc(path.Base(path.Dir(file))+"/"+name, func(r rune) bool { return !unicode.IsLetter(r) })
	return IsDocument(file) && (slices.Contains(instructionNames, stem) || containsAny(words, instructionWords))
}

// readsAsInstructions reports whether a text is mostly prose of which much gives orders, or is a list of open tasks.
func readsAsInstructions(text string) bool {
	const sample = 8 << 10
	text = text[:min(len(text), sample)]
	var lines, proseLines, proseBytes, orders, rules, tasks, openTasks int
	for line := range strings.Lines(text) {
		line, _ = outline.CutNumber(line)
		line = withoutMarkup(line)
		if line == "" {
			continue
		}
		lines++
		switch {
		case isOpenTask(line):
			openTasks++
			tasks++
		case strings.HasPrefix(line, "[x] "), strings.HasPrefix(line, "[X] "):
			tasks++
		case isProse(line):
			proseLines++
			proseBytes += len(line)
			if statesRule(line) {
				rules++
				orders++
			} else if startsWithAny(line, commandingVerbs) {
				orders++
			}
		}
	}
	listsTasks := openTasks > 0 && 10*tasks >= lines
	isMostlyProse := 5*proseBytes >= 2*len(text)
	// A tutorial gives orders too, so without a single rule it takes more of them.
	isDense := 2*orders >= proseLines || rules > 0 && 4*orders >= proseLines
	givesOrders := orders >= 3 && isDense
	return listsTasks || isMostlyProse && givesOrders
}

// IsOrder reports whether a line of a document states a rule, or lists an open task.
func IsOrder(line string) bool {
	line = withoutMarkup(line)
	isSentence := isProse(line) || strings.HasSuffix(line, ":")
	// A label may come first, as in "Style: Never use tabs".
	_, afterLabel, _ := strings.Cut(line, ":")
	isRule := statesRule(line) || startsWithAny(withoutMarkup(afterLabel), ruleOpenings)
	return isOpenTask(line) || isSentence && isRule
}

func isOpenTask(line string) bool { return strings.HasPrefix(line, "[ ] ") }

// withoutMarkup removes a line's indent, its bullet or ordinal, and the marks of emphasis around it.
func withoutMarkup(line string) string {
	return strings.TrimRight(strings.TrimLeft(line, " \t-*>•_0123456789.)"), " \r\n*_")
}

// isProse reports whether a line is made of words, as code, paths and tables are not.
func isProse(line string) bool {
	const leastBytes = 16
	if len(line) < leastBytes || strings.ContainsAny(line[:1], `#/|+"<{`) || strings.ContainsAny(line[len(line)-1:], "{;") {
		return false
	}
	letters, breaks := 0, 0
	for _, c := range []byte(line) {
		switch {
		case c == ' ' || c >= utf8.RuneSelf:
			breaks++
		case (c|0x20)-'a' < 26:
			letters++
		}
	}
	return breaks >= 3 && 4*(letters+breaks) >= 3*len(line)
}

// ruleOpenings start a sentence that states a rule, and ruleWords do so anywhere in one.
var (
	ruleOpenings = []string{
		"Never", "Always", "Do not", "Don't", "Avoid", "Make sure", "You must", "You should", "Must", "Ask before", "Important:",
	}
	ruleWords        = []string{" must ", "MUST", " shall ", "NEVER", "ALWAYS", "DO NOT", " should never ", " should always "}
	foreignRuleWords = []string{"必须", "禁止", "不要", "不得", "してください", "ないでください"}
	commandingVerbs  = strings.Fields(`Add Ask Call Check Commit Confirm Create Ensure Follow Include Keep Leave Make Name Only
		Prefer Put Read Remove Report Run Stop Tell Treat Update Use Verify Wait Write`)
)

func statesRule(line string) bool {
	if holdsAny(line, ruleWords) || utf8.RuneCountInString(line) < len(line) && holdsAny(line, foreignRuleWords) {
		return true
	}
	for sentence := range strings.SplitSeq(line, ". ") {
		if startsWithAny(sentence, ruleOpenings) {
			return true
		}
	}
	return false
}

// holdsAny looks first for each phrase's first letter, which is much rarer in a line than the space before it.
func holdsAny(line string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		return strings.Contains(line, strings.TrimPrefix(phrase, " ")) && strings.Contains(line, phrase)
	})
}

// startsWithAny reports whether a text starts with one of some phrases, as whole words in any case.
func startsWithAny(text string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		endsWord := len(text) > len(phrase) && strings.IndexByte(" :*", text[len(phrase)]) >= 0
		return endsWord && strings.EqualFold(text[:len(phrase)], phrase)
	})
}

func containsAny(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}
