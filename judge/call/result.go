package call

import (
	"path"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/judge/outline"
)

// Kinds say what a result is. They are a set, since the result of "cat a.go && go test" is two things.
// The empty set is anything else.
type Kinds uint8

// The kinds.
const (
	CommandOutput Kinds = 1 << iota // what a program printed
	Rows                            // a list, a search or a history
	Source                          // program text
	Patch                           // a diff
	Document                        // a page, or a file of prose
	Brief                           // a confirmation, or too little to be worth a marker
)

// Has reports whether the set holds any of some kinds.
func (k Kinds) Has(kinds Kinds) bool { return k&kinds != 0 }

// BriefBytes is the size below which a result is [Brief].
const BriefBytes = 400

// A Result is what a call returned, and what that is.
type Result struct {
	Text   string
	Failed bool
	Kinds  Kinds
	// Host is the parts of the text that the host put there.
	Host []Span
	// Labels are the lines that divide the text into the outputs of several commands.
	Labels []Span
	// Searched are the files that a search names, and its patterns for files.
	Searched []string
	// Terms are the alternatives of a search for several things, such as "a|b".
	Terms []string
	// OnlySearchesFiles says that each line with a file's name and number is a match, and no error of a program or of a log.
	OnlySearchesFiles bool
	// FirstLine is the line of a file that follows the host's header, if the text is an unbroken stretch of that file, or else 0.
	FirstLine int
}

// Classify says what the call's result is. It goes by the call where that tells, and otherwise by the text.
func (c *Call) Classify(text string, failed bool) Result {
	r := Result{Text: text, Failed: failed, Host: HostText(text)}
	isFileAlone := c.FirstLine > 0 && !c.isJavaScript && !opensWithComplaint(text)
	if isFileAlone && r.isUnbroken() {
		r.FirstLine = c.FirstLine
	}
	if len(text) < BriefBytes || c.OnlyEdits() {
		r.Kinds = Brief
		return r
	}
	for _, file := range c.Files {
		// "git show REVISION:FILE" shows a file too.
		if c.Does(Read) || c.Does(Diff) && strings.Contains(file, ":") {
			r.Kinds |= kindOfFile(file)
		}
	}
	if (c.Does(Diff) || !r.Kinds.Has(Source)) && hasHunk(text) {
		r.Kinds |= Patch
	}
	if r.Kinds == 0 && !c.Does(List, Search, Check) {
		r.Kinds = kindOfText(text)
	}
	if c.Does(List, Search) {
		r.Kinds |= Rows
	}
	// The first matches in a log may all be of tests that passed.
	searchesLog := c.Does(Search) && slices.ContainsFunc(c.Files, isLog)
	if c.runs || failed || searchesLog {
		r.Kinds |= CommandOutput
	}
	if c.Does(Search) {
		r.Searched = slices.Concat(c.Files, c.globs)
		r.Terms = c.terms
		r.OnlySearchesFiles = !c.runs && !searchesLog
	}
	r.Labels = c.labelsIn(text, r.Kinds)
	return r
}

// opensWithComplaint reports whether the shell or a program may have printed a line ahead of the file that it shows.
func opensWithComplaint(text string) bool {
	first, _, _ := strings.Cut(text[CodexHeader(text):], "\n")
	return holdsAny(first, []string{"WARN", "arning: ", "ERROR", ": line ", "not found", "No such file", "not permitted", "denied"})
}

func kindOfFile(file string) Kinds {
	// Some read tools take lines after the name, as in "a.go:10-20".
	extension, _, _ := strings.Cut(path.Ext(file), ":")
	switch strings.ToLower(extension) {
	case ".md", ".mdx", ".mdc", ".markdown", ".txt", ".rst", ".adoc", ".org", ".feature", ".pdf", ".docx", ".tex":
		return Document
	case ".log", ".out", ".output", ".tap":
		return CommandOutput
	case ".go", ".rs", ".zig", ".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".mm", ".swift", ".cs", ".fs",
		".java", ".kt", ".kts", ".scala", ".groovy", ".dart", ".py", ".pyi", ".rb", ".php", ".pl", ".lua", ".r", ".jl",
		".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".css", ".scss",
		".ex", ".exs", ".erl", ".hs", ".ml", ".clj", ".sh", ".bash", ".zsh", ".bats", ".ps1", ".psm1",
		".sql", ".proto", ".graphql", ".tf", ".sol":
		return Source
	}
	return 0
}

// IsDocument reports whether a file's name says that it holds prose.
func IsDocument(file string) bool { return kindOfFile(file) == Document }

// hasHunk reports whether a text holds a diff's header at the start of a line, which may be numbered or escaped.
func hasHunk(text string) bool {
	for _, header := range []string{"diff --git ", "diff --cc ", "@@ -"} {
		for at := range occurrences(text, header) {
			before, _ := outline.CutNumber(text[lineAround(text, at).Start:at])
			if before == "" || strings.HasSuffix(before, `\n`) {
				return true
			}
		}
	}
	return false
}

// kindOfText tells a document by its headings and source by its definitions, from the start of a text.
func kindOfText(text string) Kinds {
	const sample, enough = 8 << 10, 2
	headings, definitions := 0, 0
	for line := range strings.Lines(text[:min(len(text), sample)]) {
		line, _ = outline.CutNumber(line)
		first, _, _ := strings.Cut(line, " ")
		switch first {
		case "##", "###":
			headings++
		case "func", "def", "fn", "function", "class", "pub", "export", "impl", "public":
			if strings.ContainsAny(line, "({") {
				definitions++
			}
		default:
			// A shell's functions have no keyword, and its scripts often no extension.
			if strings.HasSuffix(first, "()") && line == first+" {\n" {
				definitions++
			}
		}
	}
	switch {
	case headings >= enough, headings > 0 && strings.HasPrefix(text, "# "):
		return Document
	case definitions >= enough:
		return Source
	}
	return 0
}
