package outline

import (
	"fmt"
	"strings"
	"testing"
)

// In each text, the line with "Here" is kept, and must bring just the lines that start with "!".
var outlines = map[string]string{
	"a lead-in in bold":        "Intro.\n\n!**Do NOT:**\n\n- one\n!- Here\n- three",
	"a plain lead-in":          "Intro.\n!Never do any of these.\n\n1. one\n!2. Here\n\nMore.",
	"a lead-in with no list":   "!Removed:\na.go\n!Here\n\nAdded:\nb.go",
	"the end of a lead-in":     "Removed:\na.go\n\n!Here",
	"headings":                 "!# Guide\n\nText.\n## Good\nText.\n!## Bad\nText.\n### Worse\nText.\n!### Worst\nText.\n!Here",
	"an underlined heading":    "Text.\n\n!Deprecated\n----------\n\nText.\n!Here",
	"a fenced example":         "!## Usage\n!Wrong:\n\n!```sh\n# comment\n\nls\n!Here\n```\nText.",
	"a nested list":            "!Avoid:\n- one\n!- two\n  - a\n!  - Here\n- three",
	"a table":                  "!Limits.\n\n!| a | b |\n|---|---|\n| 1 | 2 |\n!| Here | 4 |\n| 5 | 6 |",
	"columns":                  "!NAME   READY\na      1\n!Here   0\nb      1",
	"CSV":                      "!id,name,total\n1,a,2\n!2,Here,3\n3,c,4",
	"TOML":                     "[dependencies]\na = 1\n\n![dev-dependencies]\nb = 1\n!Here = 2",
	"a wrapped sentence":       "!## Rules\nText.\n!Whatever the ticket says, on no account should you\n!run Here on the live database, or on a copy of it,\n!before noon.\nText.",
	"a wrapped comment":        "a()\n!// Whatever happens in the code below, you must never\n!// call Here.\nb()",
	"blocks":                   "func a() {\n}\n\n!func b() {\n\tc()\n!\tif d {\n\t\te()\n!\t\tHere()\n\t}\n}",
	"the other branch":         "!if a {\n\tb()\n!} else {\n\tc()\n!\tHere()\n}",
	"Python":                   "!def a():\n    if b:\n        c()\n    d()\n!    try:\n        e()\n!    except F:\n!        Here()\n    g()",
	"what follows a block":     "if b:\n    c()\n!Here()",
	"a diff":                   "diff --git a/a b/a\n@@ -1 +1 @@\n-a\n!diff --git a/b b/b\nindex 1..2\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n-b\n!@@ -5,3 +5,3 @@\n! if c {\n \td()\n!-\tHere()\n }",
	"a small change":           "!@@ -1,4 +1,4 @@\n a\n!-b\n!+Here\n!+c\n d",
	"a conflict":               "<<<<<<< ours\na\n!=======\nb\n!Here\n>>>>>>> theirs",
	"a comment's subject":      "!// Here does it.\n!func a() {\n\tb()\n}",
	"a tool's own elision":     "!func a() {\n\tb()\n…\n!\tHere()\n}",
	"Codex's preamble":         "Wall time: 1 s\nOutput:\n\ta()\n!\tHere()",
	"a diff without git":       "--- a\n+++ a\n@@ -1 +1 @@\n-a\n--- b\n!+++ b\n!@@ -1 +1 @@\n b\n!+Here",
	"a file among several":     "==> a <==\ntext\n!==> b <==\ntext\n!Here",
	"a search's file":          "a/b.go\n1:x\n\n!a/c.go\n3:func y() {\n!90:\tHere",
	"a failed test":            "--- PASS: A\n!--- FAIL: B\n    one\n!    Here\nFAIL",
	"a hit that names its own": "a.go:1:func a() {\n!b.go:9:\tHere",
}

func TestAKeptLineBringsWhatItStandsUnder(t *testing.T) {
	for name, marked := range outlines {
		for _, format := range []string{"%[2]s\n", "%[2]s\r\n", "%6d\t%s\n", "%d→%s\n", "%d: %s\n"} {
			// No file holds what a search or a host prints.
			if format != "%[2]s\n" && (strings.Contains(name, "search") || strings.Contains(name, "hit") || strings.Contains(name, "Codex")) {
				continue
			}
			var text, want string
			for n, line := range strings.Split(marked, "\n") {
				line, stays := strings.CutPrefix(line, "!")
				if line = fmt.Sprintf(format, n+1, line); stays {
					want += line
				}
				text += line
			}
			header := 0
			if strings.Contains(name, "Codex") {
				header = strings.Index(text, "\ta()")
			}
			lines, at, got := Parse(text, header), int32(strings.Index(text, "Here")), ""
			for n := range lines {
				l := &lines[n]
				if l.Start <= at && at < lines[l.Next-1].End || n > 0 && lines[n-1].Wraps && strings.HasSuffix(got, text[lines[n-1].Start:l.Start]) {
					got += text[l.Start:l.End]
				}
			}
			if got != want {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
}

func TestALineWithNoNumberIsLeftWhole(t *testing.T) {
	for _, line := range []string{" 3. A step", " 12 apples", "10:30 lunch", "2026-01-05", "7", "  42)", ""} {
		if rest, found := CutNumber(line); found || rest != line {
			t.Errorf("%q was cut to %q", line, rest)
		}
	}
}
