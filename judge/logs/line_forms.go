package logs

import (
	"bytes"
	"unicode/utf8"

	"github.com/jevctx/jevctx/branch/linenumber"
)

// This file tells what a single line is. Each test is rough, since only the share of such lines in a text counts.

// declaredKind returns the kind that a text's first line gives away, if any.
func declaredKind(first []byte) Kind {
	switch {
	case startsWithAny(first, "diff --git ", "--- a/", "diff -", "Index: "):
		return Diff
	case startsWithAny(first, "#!/", "//", "/*", `"""`, "# Copyright", "<?php"),
		startsWithAny(first, "package ") && len(bytes.Fields(first)) == 2:
		return Source
	case startsWithAny(first, "<?xml", "<!DOCTYPE", "<!doctype", "<html", "<svg"),
		startsWithAny(first, "Usage:", "usage:", "%PDF", "apiVersion:"):
		return Document
	}
	return ""
}

func withoutLineNumber(text []byte) []byte {
	prefix, _ := linenumber.Parse(text)
	if prefix.Separator != '\t' && prefix.Separator != linenumber.Arrow {
		return text
	}
	return bytes.TrimLeft(text[prefix.Size:], "\t→ ")
}

var codeOpenings = []string{
	"//", "/*", "* @", "#include", "#define", `"""`, ")", "}",
	"def ", "class ", "import ", "from ", "return ", "if ", "elif ", "else", "for ", "while ", "try:", "except ",
	"raise ", "with ", "self.", "assert ", "func ", "fn ", "let ", "const ", "var ", "export ", "echo ",
}

func isCode(text []byte) bool {
	switch lastByte(text) {
	case '{', '}', ';', '(', ',', '[':
		return true
	case '>':
		return text[0] == '<'
	}
	closesBlock := string(text) == "end" || string(text) == "fi"
	return closesBlock || startsWithAny(text, codeOpenings...) || isAssignment(text)
}

func isAssignment(text []byte) bool {
	_, rest := cutField(text)
	return startsWithAny(bytes.TrimLeft(rest, " "), "= ", ":= ", "+= ")
}

// isYAML recognises a list's item, or a key.
func isYAML(text []byte) bool {
	first, _ := cutField(text)
	isKey := isLower(first[0]) && lastByte(first) == ':' && count(first, ":") == 1
	return isKey || string(first) == "-"
}

// isProse reports whether a line is long and mostly small letters, as sentences are.
func isProse(text []byte) bool {
	if len(text) < 50 {
		return false
	}
	letters := 0
	for _, c := range text {
		countIf(&letters, isLower(c) || c == ' ' || c >= utf8.RuneSelf)
	}
	return letters*100 >= len(text)*88
}

// isBuildStep recognises a step's number such as "#7", the echo of a command with many flags,
// and a counter such as "[12/80]" or "[ 45%]" at either end of a line.
func isBuildStep(text []byte) bool {
	isNumbered := len(text) > 2 && text[0] == '#' && isDigit(text[1])
	if isNumbered || count(text, " -") >= 6 || endsWithAny(text, "%]") {
		return true
	}
	counter, _, closed := bytes.Cut(text, []byte("]"))
	if text[0] != '[' || !closed {
		return false
	}
	return containsAny(counter, "/", "%") && madeOf(counter, "[ /%"+digits)
}

// startsWithLocation recognises a search hit or a linter's finding: "path:line:".
func startsWithLocation(text []byte) bool {
	name, rest, _ := bytes.Cut(text, []byte(":"))
	return isDigit(byteAt(rest, 0)) && !containsAny(name, " ")
}

// wideGaps counts the gaps of several spaces inside a line, which align columns.
func wideGaps(line []byte) int {
	for gaps := 0; ; gaps++ {
		_, rest, found := bytes.Cut(line, []byte("  "))
		if !found {
			return gaps
		}
		line = bytes.TrimLeft(rest, " ")
	}
}
