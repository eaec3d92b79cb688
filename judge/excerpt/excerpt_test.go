package excerpt

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/outline"
)

// In each example, the lines that start with "!" stay whatever the judge thinks. The judge keeps the line with "Here",
// which must bring just the lines that start with "?". A line "~" stands for twelve that are of no interest.
var examples = map[string]struct{ command, text string }{
	"a piped run that failed":    {"bun test | tail -30", "!bun test v1\n~\n!(fail) rounds the total\n~\n! 18 pass\n! 1 fail\n!Ran 19 tests."},
	"a run that logs errors":     {"pytest", "!collecting\n~\nERROR the card was declined\n~\n!tests/a.py ..\n!2 passed in 1s"},
	"a step that failed":         {"make; pytest", "!cc a.c\n~\n!a.c:3: error: no room\n~\n!tests/a.py ..\n!2 passed in 1s"},
	"labelled totals":            {"dotnet test", "!start\n~\n!Passed! - Failed: 0, Passed: 5, Total: 5\n~\n!Updates\n!are available"},
	"a history with totals":      {"git log --stat", "!a\n!b\n!c\n!d\n!e\n~\n 2 files changed\n~\n 4 files changed"},
	"several errors":             {"gh pr view", "!a: SUCCESS\n~\n!b: FAILURE\n~\nc: FAILURE\n~\n!d: FAILURE\n~\n!e: SUCCESS\n!f: SUCCESS"},
	"an early failing total":     {"cargo test", "!start\n~\n!test result: FAILED. 1 passed; 2 failed\n~\n!running\n!test result: ok. 3 passed; 0 failed"},
	"a verdict for each package": {"go test -v ./...", "!start\n~\n--- PASS: TestA\nPASS\n!ok  \ta\n~\n--- PASS: TestB\n!PASS\n!ok  \tb"},
	"a table of checks":          {"gh pr checks", "!a\tpass\n~\n!JOBS\n!b\tpass\t1m\nc\tpass\tafter a long while\n!lint\tfail\t1m\n!unit\tpending\t0\n~\n!y\tpass\n!z\tpass"},
	"a running command":          {"make", "!Wall time: 9 seconds\n!Process running with session ID 7\n!Output:\n!cc a\n~\n!cc b\n!cc c"},
	"a list":                     {"git tag", "!v9\n!v8\n!v7\n!v6\n!v5\n~\n?Here\n~"},
	"a list with a total":        {"git diff --stat", "! a | 1\n! b | 1\n! c | 1\n! d | 1\n! e | 1\n~\n! 17 files changed"},
	"functions":                  {"cat a.go", "~\n!func first() {\n\tcallSomethingElse()\n}\n\n// Second does more.\n!func second() {\n?\tif a {\n?\t\tHere()\n?\t}\n?\treturn b\n?}\n~"},
	"a class":                    {"cat a.py", "~\n!class A:\n!    def a(self):\n        return something_else\n\n    @cached\n!    def b(self):\n?        Here()\n?        return 1\n~"},
	"a struct":                   {"cat a.go", "~\n!type A struct {\n?\tB interface {\n?\t\tC()\n?\t}\n?\tHere int\n?}\n~"},
	"a string with no indent":    {"cat a.ts", "~\n!function a() {\n?  const b = `one\n?two\n?three`\n?  Here(b)\n?}\n~"},
	"a read from the middle":     {"sed -n 40,90p a.go", "?\t\ta()\n?\t} else {\n?\t\tb()\n?\t}\n?\n?\tHere()\n?}\n~"},
	"a diff": {"git diff", "!diff --git a/a b/a\nindex 1..2\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n?@@ -9,3 +9,3 @@\n? Here\n?-c\n?+d\n" +
		"!diff --git a/b b/b\n!deleted file mode 100644\n--- a/b\n+++ /dev/null\n@@ -1 +0 @@\n-e\n!done\n~"},
	"a diff without git": {"diff -u a b", "!--- a\n!+++ b\n@@ -1 +1 @@\n-something old\n+something new\n!--- c\n!+++ d\n@@ -1 +1 @@\n-something old\n!done\n~"},
	"a document":         {"cat a.md", "!# Guide\n\n~\n!## Use\n~\n!Never push to the main branch.\n~\n!### More\n~"},
	"a rule's list":      {"cat a.md", "!# Guide\n\n~\n\n!**Do not:**\n!- push\n!- merge\n~"},
	"a host's words": {"cat a.go", "!Exit code 1\n~\n!... [900 characters truncated] ...\n~\n![9 more lines in file. Use offset=40 to continue.]\n" +
		"!<system-reminder>\n!Keep amounts in cents.\n!</system-reminder>"},
	"a host's count of what it left out": {"cat a.go", "~\n![…526ln elided; re-read needed ranges]"},
	"a script's labels":                  {`ls; echo "Stale:"; ls a; printf '\nLog\n'; git log`, "!a\n!b\n!c\n!d\n!e\n~\n!Stale:\n!Log\n~"},
	"labels in a loop":                   {`for f in *; do echo "File $f"; cat $f; done`, "!File a\n!a\n!b\n!c\n~\n!File b\n~\n!y\n!z"},
	"a loop's words as labels":           {`for f in one two; do echo "$f"; ./show $f; done`, "!one\n!a\n~\n!two\n~\n!y\n!z"},
	"a short rule as a label":            {`for f in *; do echo "-- $f"; ./show $f; done`, "!-- a\n!a\n~\n!-- b\n~\n!y\n!z"},
	"headings that Python fills in":      {`python3 -c 'for f in files: print(f"\n--- {f}"); show(f)'`, "!--- a\n!a\n~\n!--- b\n~\n!y\n!z"},
	"headings that Node fills in":        {`node -e 'for (f of files) { console.log("===", f); show(f) }'`, "!=== a\n!a\n~\n!=== b\n~\n!y\n!z"},
	"several failed hooks":               {"git commit", "!start\n~\n!fmt.....Failed\n~\n!vet.....Failed\n~\nyaml.....Passed\n!test.....Failed\n~\n!y\n!z"},
	"an earlier call's labels":           {"", "!a\n~\n!== vet ==\n!== log ==\n~\n!y\n!z"},
	"a label after a body":               {"cat a.py; echo '  next'; cat b.py", "!def a():\n    return something_else\n!  next\n~"},
	"a label after a hunk":               {`git diff; echo "--- $b ---"`, "!diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n--- a\n!--- b ---\n~"},
	"a search of named files":            {"grep -n x b.go a.go", strings.Repeat("!a.go:1:x\n", 5) + "~\n!b.go:1:x\nb.go:2:x\n~"},
	"a search by pattern":                {"grep -n x b*.go a.go", strings.Repeat("!a.go:1:x\n", 5) + "~\n!b1.go:1:x\nb2.go:2:x\n~"},
	"a note after the end":               {"make", "!cc a\n~\n!cc b\n!Finished\n![This command modified 1 file you've previously read: a.c. Call Read before editing.]"},
	"a tool's own notice":                {"rg a", "!a\n!b\n!c\n!d\n!e\n~\n!Showing 20 of 39 files"},
	"an entry of a web search":           {"search a", "!Title: a\n## Heading\n~\n?Title: b\n~\n?Here\n~\n!Title: c\n~\n!y\n!z"},
	"a group with no name":               {"cat a.go", "~\nconst (\n\tsomething = iota\n)\n// func example() {\n//   more()\n~\n!func a() {}\n~"},
	"a merge conflict":                   {"cat -n a.go", "~\n!1\t<<<<<<< HEAD\n~\n!3\t=======\n~\n!5\t>>>>>>> topic\n~\n9\tend"},
	"a merge's diff":                     {"git diff", "!diff --cc a\n?@@@ -1,2 -1,2 +1,3 @@@\n?  a\n? +Here\n?+ c\n!done\n~"},
	"a status":                           {"git status", "!On branch a\n!Changes:\n  (use \"git add <file>...\" to update what will be committed)\n!\ta\n!\tb\n!\tc\n~"},
	"the sections of a status":           {"git status", "!On branch a\n!Changes to be committed:\n!\ta\n!\tb\n!\tc\n~\n!Untracked files:\n\td\n~"},
	"a script's own entries":             {"./threads", "!THREAD 1\n~\n?THREAD 2\n~\n?Here\n~\n!THREAD 3\n~\n!y\n!z"},
	"a step that was not done":           {"git push", "!Pushing\n~\n![hook] Warning: couldn't sync b\n~\nwarning: b is old\n~\n!To a\n!done"},
	"a count of matches":                 {"rg -c a", "!a:1\n!b:1\n!c:1\n!d:1\n!e:1\n~\n!Found 67 total occurrences across 41 files."},
	"an issue":                           {"gh issue view 1", "!title: a\n~\n!## Steps\n~\n!## Logs\n~\n!y\n!z"},
	"a brace of code":                    {"ls | xargs head", "!a\n!b\n!c\n!d\n!e\n~\n!==> A.cs <==\n~\n?record A\n?{\n?    Here;\n~"},
	"JSON under a heading":               {"./report", "!a\n~\n\n?After:\n?{\"Here\":1}\n\n~\n!y\n!z"},
	"a note after a numbered file":       {"cat -n a.go", "~\n13\tconst last = something\n!A hook has checked this file."},
	"a style":                            {"cat a.css", "~\n!#banner {\n  color: something-else;\n}\n~"},
	"packages without such tests":        {"go test -run A ./...", "!start\n~\n!ok  \ta\n" + strings.Repeat("ok  \tb [no tests to run]\n", 3) + "~\n!y\n!z"},
	"a struct with a hook":               {"cat a.go", "~\n!type A struct {\n?\thook func(a int) bool\n?\tHere int\n?}\n~"},
	"what follows a match":               {"grep -rn -A2 x", "!a\n!b\n!c\n!d\n!e\n~\n?a.go:8:x\na.go-9-something else\n?a.go-10-Here\n~"},
	"a hunk after a cut":                 {"cat a.go; git diff", "~\n!... [9 lines truncated] ...\n? a\n?-Here\n?+c\n?\n? d\n!diff --git a/b b/b\n~"},
	"braces on their own lines": {"cat A.cs", "~\n!class A\n!{\n!    void B()\n    {\n        SomethingElse();\n    }\n!    void C()\n?    {\n?        Here();\n?    }\n" +
		"    int somethingElse;\n}\n~"},
	"a label after a page":                  {"pdftotext a.pdf -; echo Next; make", "!a\n~\n!\fNext\n~\n!y\n!z"},
	"an error under a heading":              {"./check", "!== first\n~\n!== second\n! FAIL: a\n== the third and last\n~\n!== end\n!z"},
	"anything else":                         {"cat a.dat", "!one\n!two\n!three\n~\n~\n!nine\n!ten"},
	"a history after a run":                 {"git commit && git log --oneline", "!a\n!b\n!c\n!d\n!e\n~\n!0a1b2c3 new\n1a1b2c3 a commit between them\n!2a1b2c3 old\n!3a1b2c3 oldest"},
	"a graph after a list":                  {"ls; git log --graph", "!a\n!b\n!c\n!d\n!e\n~\n\n?Log:\n?* 0a1b2c3 new\n* 1a1b2c3 a commit between them\n?* 2a1b2c3 Here\n~"},
	"a short list":                          {"ps aux | grep a", strings.Repeat("!"+strings.Repeat("word ", 30)+"\n", 4) + "!last"},
	"exports":                               {"cat a.ts", "~\n!export const runtime = 1;\n!export type A =\n  | SomethingElse\n  | B;\n!function a() {\n  somethingElse(1, 2);\n}\n!export { a as GET };\n~"},
	"a class whose bases wrap":              {"cat a.py", "~\n!class A(\n!    B,\n!):\n!    def a(self):\n        return something_else\n!    def b(self):\n        return something_else\n~"},
	"a class whose brace follows its bases": {"cat a.ts", "~\n!class A\n!  extends B\n!{\n!  a() {\n    somethingElse(1, 2);\n  }\n}\n~"},
	"the tables of TOML":                    {"cat a.toml", "![a]\n!b = 1\n!c = 1\n~\n![dependencies]\n~\n![[bin]]\n~\n!y = 1\n!z = 1"},
	"the keys of YAML":                      {"cat a.yaml", "!a: 1\n!b: 1\n!c: 1\n~\n\n!jobs:\n  something_else:\n    d: 1\n\n~\n!y: 1\n!z: 1"},
	"the keys of JSON":                      {"cat a.json", "!{\n!  \"a\": 1,\n!  \"b\": 1,\n" + strings.Repeat("  \"c\": \"something else\",\n", 20) + "!  \"scripts\": {\n    \"something else\": {\n    }\n  },\n!  \"y\": 1,\n!  \"z\": 1\n!}"},
	"a program's own labels":                {`python -c 'show("data/a.json"); print("\nthe rest")'`, "!a\n~\n! data/a.json\n~\n!the rest\n~\nthe rest\n~\n!y\n!z"},
	"an earlier call's history":             {"", "!a\n~\n!== log ==\n!0a1b2c3 new\n1a1b2c3 a commit between them\n!2a1b2c3 old\n!3a1b2c3 oldest"},
	"a method whose arguments wrap":         {"cat A.cs", "~\n!class A\n!{\n!    A(int a,\n        int b)\n    {\n        SomethingElse();\n    }\n}\n~"},
	"checks that have since ended":          {"gh pr checks --watch", "!bot\tpending\t0\n~\n!JOBS\n!lint\tpass\t1m\nvet\tpass\tafter a long while\n!bot\tpass\t5m\nunit\tpass\tafter a long while\n~\n!y\n!z"},
	"a watched job that has since ended":    {"gh run watch", "!* a (ID 1)\n~\n\n!✓ a in 2m (ID 1)\n\n~\n!y\n!z"},
	"a list after a diff":                   {"git status; git diff; git diff --name-only", "!a\n!b\n!c\n!d\n!e\n!diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n!first.go\n~"},
	"types of one line":                     {"cat a.rs", "~\n!pub struct A { … }\n~\n!impl Error for A {}\n~\n!type B = u8;\n~\ntype = \"plain\"\n~"},
	"a script with no extension":            {"cat bin/release", "~\n!build() {\n\tmake something else\n}\n!publish() {\n\tmake something else\n}\n~"},
	"the states of a short status":          {"git status --short", strings.Repeat("! M a\n", 5) + "~\n! D b\n~\n!?? c\n~"},
	"the states of a long status":           {"git status", strings.Repeat("!\tmodified: a\n", 5) + strings.Repeat("\tmodified: b\n", 30) + "!\tdeleted: c\n\tdeleted: something else\n~"},
	"the states of changed files":           {"git diff --name-status", strings.Repeat("!M\ta\n", 5) + "~\n!D\tb\nD\tsomething else\n~"},
	"a formatter's hunk in colour":          {"cargo fmt --check", "!start\n~\n!Diff in a.rs:3:\n? a\n?\x1b[31m-b\n?\x1b[m\x0f\x1b[32m+c\n?\x1b[m\x0f Here\n~\n!y\n!z"},
	"a rule after a label":                  {"cat a.md", "!# Guide\n\n~\n!## Rules\n!- **Branches**: Do not push to the main branch\n- **Tags**: These name each of the releases\n~"},
	"a read that leaves lines out":          {"cat a.rs", "!    fn a() {\n?…\n?        Here();\n?    }\n!    fn b() {\n…\n        something_else();\n    }\n~"},
	"a read that opens with an ellipsis":    {"cat a.rs", "…\n        something_else();\n    }\n!    fn b() {\n        something_else();\n    }\n~"},
	"entries with ids":                      {"./comments", "!---\n!ID: 1\n~\n?ID: 2\n~\n?Here\n~\n!ID: 3\n~\n!y\n!z"},
	"the totals of several programs":        {"cargo test", "!start\n~\n?     Running tests/Here.rs\n~\ntest result: ok. 0 passed; 0 failed\n!     Running tests/b.rs\n~\n!test result: ok. 1 passed; 0 failed\n~\n!y\n!z"},
	"headings in bold":                      {"cat a.md", "!# Review\n\n~\n\n?**Findings**\n\n~\n\n?**Verification**\n?\n?Here\n\n~\n\n**Notes**\n\n~"},
	"source and a run":                      {"cat a.py && pytest", "~\n!def a():\n    error = something_failed()\n    return error\n~\n!FAILED test_a\n!1 failed"},
}

const filler = "some words of no interest to anybody\n"

func TestWhatStaysOfEachKind(t *testing.T) {
	for name, example := range examples {
		var text, want strings.Builder
		for line := range strings.SplitSeq(example.text, "\n") {
			switch {
			case line == "~":
				text.WriteString(strings.Repeat(filler, 12))
			case strings.HasPrefix(line, "!"), strings.HasPrefix(line, "?"):
				text.WriteString(line[1:] + "\n")
				want.WriteString(line[1:] + "\n")
			default:
				text.WriteString(line + "\n")
			}
		}
		made := call.Shell(example.command)
		result := made.Classify(text.String(), false)
		parts := divide(result)
		var chosen []judge.Span
		if at := strings.Index(result.Text, "Here"); at >= 0 {
			chosen = append(chosen, judge.Span{Start: at, End: at + 1})
		}
		if got := textOf(result.Text, parts.Complete(parts.Touching(chosen))); got != want.String() {
			t.Errorf("%s: got\n%swant\n%s", name, got, want.String())
		}
	}
}

func TestLabelsThatJavaScriptPrintsStay(t *testing.T) {
	made := call.Parse("exec", `const a = await tools.exec_command({cmd: "git status; git log"});
		text("status:\n" + a.output + "\nHISTORY\n" + b.output);
		text("check (exit " + c.exit_code + "):\n" + c.output);`+"text(`--- part ${n}\\n${d.output}`);")
	labels := []string{"status:\n", "HISTORY\n", "check (exit 1):\n", "--- part 4\n"}
	rows := strings.Repeat(filler, 12)
	text := rows + strings.Join(labels, rows) + rows
	kept := textOf(text, Least(made.Classify(text, false)).Kept)
	if want := strings.Repeat(filler, 5) + strings.Join(labels, ""); kept != want {
		t.Errorf("got\n%swant\n%s", kept, want)
	}
}

func divide(result call.Result) Parts {
	parts, _ := Divide(result, outline.Parse(result.Text, call.CodexHeader(result.Text)))
	return parts
}

func textOf(text string, spans []judge.Span) string {
	var kept strings.Builder
	for _, span := range spans {
		kept.WriteString(text[span.Start:span.End])
	}
	return kept.String()
}

func TestAnOutlineIsASmallShareOfItsFile(t *testing.T) {
	var text strings.Builder
	for n := range 300 {
		fmt.Fprintf(&text, "def handler_%d(request): return compute(request)\n", n)
	}
	made := call.Shell("cat a.py")
	kept := textOf(text.String(), Least(made.Classify(text.String(), false)).Kept)
	if kept == "" || len(kept) > text.Len()/8 || !strings.HasPrefix(text.String(), kept) {
		t.Errorf("kept %d of %d bytes", len(kept), text.Len())
	}
}

func TestWhatWouldSeemAbsentIsCounted(t *testing.T) {
	for _, c := range []struct{ command, text, want string }{
		{"make", "warning: a is old\nLaTeX Warning: Label b multiply defined.\nDone\n", "2 lines about warnings"},
		{"make", "warning: a is old\nwarning: b is old\nerror: no room\n", ""},
		{"grep -n -A1 x a.go", "1:x\n2-y\n--\n7:x\n8-y\n--\n20:x\n", "3 groups of matches"},
		{"oxlint", "  ! eslint(no-var): Use let\n  ! This name is unused.\n  ! done\n", "2 lines about warnings"},
		{"oxlint", "  x eslint(no-var): Use let\n  x Expected a comma\n  x = 1\n", "2 lines about errors"},
		{"cat a.toml", strings.Repeat("[[package]]\nname = 1\n", 20), "20 sections"},
		{"rg x", " 1|a\n*2|x\n...\n*9|x\n 10|b\n", "2 matches"},
		{"cat ci.yml", "# deny warnings\n# allow warnings\n", ""},
		{"grep -n x a.go", "1:x\n7:x\n", ""},
	} {
		made := call.Shell(c.command)
		got := ""
		for _, tally := range Least(made.Classify(strings.Repeat(filler, 12)+c.text, false)).Tallies {
			got += fmt.Sprintf("%d %s", len(tally.Starts), tally.Noun)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.command, got, c.want)
		}
	}
}

func TestChangesAreCountedInHunksAlone(t *testing.T) {
	const diff = "- a list\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n+c\n--- a/b\n+++ b/b\n@@ -1 +1 @@\n--- a comment\n d\ndone\n+ more\n"
	if added, removed := Changes(diff); added != 2 || removed != 2 {
		t.Errorf("got +%d -%d", added, removed)
	}
	if added, removed := Changes(" a\n+b\n" + diff); added+removed != 0 {
		t.Errorf("from the middle of a hunk, got +%d -%d", added, removed)
	}
}

func TestAHunkThatIsCutAtAnyLineIsKnown(t *testing.T) {
	for _, hunk := range []string{"@@ -1,3 +1,4 @@ func a() {\n a\n-b\n+c\n+d\n e\n", "@@ -0,0 +1,2 @@\n+a\n+b\n", "@@ -1 +0,0 @@\n-a\n"} {
		text := "@@ -1 +1 @@\n-a\n+b\n"
		whole := text + hunk
		for line := range strings.Lines(hunk) {
			text += line
			for _, after := range []string{"", "done\n"} {
				if got := EndsInsideHunk(text + after); got != (text != whole) {
					t.Errorf("got %t for %q", got, text+after)
				}
			}
		}
	}
}

func TestPartsCoverAnyTextAndDependOnlyOnEarlierOnes(t *testing.T) {
	pieces := []string{
		"\n", "\n", "\n", "\r\n", " ", "\t", "12→", "a.go:3:", "+", "-", "世界", "`", `"""`, `\n`, "\x1b[1m", "{", "}", "(", "@", "…",
		"\nfunc a() {\n", "\nclass A:\n", "\n    def b():\n", "\n## ", "\n// ", "\n@@ -1\n", "\ndiff --git ", "\n--- a\n+++ b\n", "\nindex ",
		"\ncommit ", "\nNever do:\n", "\n[3 lines truncated]\n", "\n<system-reminder>\n", "\n</system-reminder>\n", "truncated…",
		"\n[{\"a\":", "\n{\"a\":", `"},{"`, "\n== a ==\n", "\nExit code 1\n", "\n{\n", "[", "]", `"`, ":", "\nDiff in a:1:\n", "│ - ", "\nTitle: ", "A  STATUS",
		"1 failed", strings.Repeat("long ", 99),
	}
	commands := []string{"cat a.go", "cat a.md", "git diff", "ls", "make", "cat a", "cat a.go a.md; git diff; rg a; make"}
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 3000 {
		var text strings.Builder
		for range random.IntN(120) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		made := call.Parse("bash", `{"command":`+strconv.Quote(commands[n%len(commands)])+`}`)
		result := made.Classify(text.String(), n%5 == 0)
		at := 0
		for i, part := range divide(result) {
			if part.Start != at || part.End <= at || part.Parent >= i || part.Next <= i {
				t.Fatalf("part %d of %q is %+v", i, result.Text, part)
			}
			at = part.End
		}
		if at != len(result.Text) {
			t.Fatalf("the parts of %q end at %d", result.Text, at)
		}
	}
}
