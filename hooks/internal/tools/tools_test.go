package tools

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/adrg/xdg"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// newCaller returns a session of Pi in an empty home.
func newCaller(t *testing.T) Caller {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "PI_CODING_AGENT_DIR", "CLAUDE_CONFIG_DIR"} {
		t.Setenv(name, home)
	}
	xdg.Reload()
	return Caller{
		Repo: &branch.Repo{Store: objects.Memory()},
		Host: "pi", Session: "mine", Folder: filepath.Join(home, "project"),
	}
}

func run(t *testing.T, caller Caller, name, arguments string) string {
	t.Helper()
	text, failed := Run(t.Context(), caller, name, []byte(arguments))
	if failed {
		return "failed: " + text
	}
	return text
}

func store(t *testing.T, caller Caller, text string) string {
	t.Helper()
	var batch objects.Batch
	id := batch.Put(objects.Text, []byte(text))
	if err := caller.Repo.Write(t.Context(), &batch); err != nil {
		t.Fatal(err)
	}
	return id.Short()
}

// addSession imports a session with two results, and hides the first.
func addSession(t *testing.T, caller Caller, id, folder, hidden string, own map[string]string) {
	t.Helper()
	s := transcripttest.New(transcripttest.Options{Dialect: transcripttest.Pi, ID: id, Folder: folder})
	s.Prompt("go")
	s.Reply("", transcripttest.Call{Tool: "bash", Result: hidden}, transcripttest.Call{Tool: "bash", Result: "visible words"})
	s.Reply("done")
	outcome, err := caller.manager().Record(t.Context(), sessions.Update{Input: &branch.Input{Data: s.Bytes()}, Set: own})
	if err == nil {
		_, _, err = caller.manager().Choose(t.Context(), outcome.Session.Name, branch.OpHide, plan.Hide([]string{objects.Sum(objects.Text, []byte(hidden)).Short()}))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhichToolsAreOn(t *testing.T) {
	for want, config := range map[string]settings.Settings{
		"recall recall_search":                                              {Skills: settings.SkillsHint, Mode: settings.ModeOff},
		"recall recall_search skill_search skill_load":                      {Skills: settings.SkillsSearch},
		"recall recall_search jev_rerank jev_search jev_supervise jev_pick": {Judge: settings.JudgeJev},
	} {
		var names []string
		for _, tool := range For(config) {
			if names = append(names, tool.Name); !json.Valid(tool.Schema) || len(tool.Description) > 250 {
				t.Errorf("%s has a broken schema or a long description", tool.Name)
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSearchFindsThisFoldersOutputWithoutASession(t *testing.T) {
	caller := newCaller(t)
	for text, folder := range map[string]string{"needle here": caller.Folder, "needle elsewhere": caller.Folder + "-other"} {
		var batch objects.Batch
		if err := branch.SaveOutput(t.Context(), caller.Repo.Store, &batch, branch.Output{ID: batch.Put(objects.Text, []byte(text)), Folder: folder}); err != nil {
			t.Fatal(err)
		}
	}
	for _, caller.Session = range []string{"", "not imported yet"} {
		if got := run(t, caller, "recall_search", `{"pattern":"needle"}`); !strings.Contains(got, "needle here") || strings.Contains(got, "elsewhere") {
			t.Errorf("got %q", got)
		}
	}
}

func TestRecall(t *testing.T) {
	caller := newCaller(t)
	id := store(t, caller, "one\ntwo\nthree\n")
	for arguments, want := range map[string]string{
		`{"id":"ID"}`:                           "one\ntwo\nthree\n",
		`{"id":"jevctx show ID","lines":"2-9"}`: "two\nthree\n",
		`{"id":"recall ID","lines":"3"}`:        "three\n",
		`{"id":"ID","lines":"9"}`:               "failed: ID ends at line 3",
		`{"id":"ID","lines":"3-1"}`:             "failed: lines: ",
		`{"id":"ID","lines":2}`:                 "failed: lines: type: 2 has type",
		`{"id":"ID","offset":99}`:               "failed: offset: ",
		`{"id":"ffffffffffff"}`:                 "failed: id: nothing stored",
		`{"id":"` + id[:4] + `"}`:               "failed: id: ",
		`{}`:                                    "failed: the arguments: required",
	} {
		if got := run(t, caller, "recall", strings.ReplaceAll(arguments, "ID", id)); !strings.HasPrefix(got, strings.ReplaceAll(want, "ID", id)) {
			t.Errorf("%s: got %q, want %q", arguments, got, want)
		}
	}
}

func TestRecallAndSearchGoByTheNumbersInView(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, read := range map[string]struct{ head, line, tail string }{
		"cat -n":      {"", "%6[1]d\t%[2]s\n", ""},
		"Claude Code": {"", "%[1]d→%[2]s\n", "\n<system-reminder>\nA note.\n</system-reminder>"},
		"OpenCode":    {"<path>a.py</path>\n<type>file</type>\n<content>\n", "%[1]d: %[2]s\n", "\n(End of file)\n</content>"},
		"padded":      {"<file>\n", "%05[1]d| %[2]s\n", "</file>"},
		"Codex":       {"Exit code: 0\nWall time: 0 seconds\nOutput:\n", "%6[1]d\t%[2]s\r\n", ""},
		"grep -n":     {"", "%[1]d-%[2]s\n", ""},
		"Pi":          {"", "%[2]s\n", "\n[9 more lines in file. Use offset=NEXT to continue.]"},
	} {
		for _, start := range []int{1, 2 + random.IntN(50), 1000 + random.IntN(9000)} {
			const count = 60
			line := func(n int) string { return fmt.Sprintf(read.line, n, fmt.Sprint("rate_", n, " = 1")) }
			lines := func(first, last int) (text string) {
				for n := first; n <= last; n++ {
					text += line(n)
				}
				return text
			}
			text := read.head + lines(start, start+count-1) + strings.Replace(read.tail, "NEXT", strconv.Itoa(start+count), 1)
			caller, id := newCaller(t), objects.Sum(objects.Text, []byte(text)).Short()
			addSession(t, caller, "mine", caller.Folder, text, nil)
			first := start + 1 + random.IntN(count/2)
			last := first + random.IntN(count/3)
			if got := run(t, caller, "recall", fmt.Sprintf(`{"id":%q,"lines":"%d-%d"}`, id, first, last)); got != lines(first, last) {
				t.Errorf("%s from %d: lines %d-%d are %q", name, start, first, last, got)
			}
			for _, within := range []string{"", id} {
				if got := run(t, caller, "recall_search", fmt.Sprintf(`{"pattern":"rate_%d ","id":%q}`, last, within)); !strings.HasPrefix(got, fmt.Sprintf("%s:%d: ", id, last)) {
					t.Errorf("%s from %d: line %d was found as %q", name, start, last, got)
				}
			}
		}
	}
}

func TestRecallOfUnusualNumbers(t *testing.T) {
	for _, c := range []struct{ text, lines, want string }{
		{"12:00:01 a\n12:00:02 b\n12:00:03 c\n", "2", "12:00:02 b\n"},
		{"2026-03-01 a\n2026-03-02 b\n", "2-", "2026-03-02 b\n"},
		{"7\ta\n8\tb\n9\tc\n8\tx\n9\ty\n10\tz\n", "9", "9\tc\n9\ty\n"},
		{"70\ta\n71\tb\n72\tc\n", "1-2", "70\ta\n71\tb\n"},
		{"70\ta\n71\tb\n72\tc\n", "80", "its lines are numbered from 70 to 72"},
	} {
		caller := newCaller(t)
		addSession(t, caller, "mine", caller.Folder, c.text, nil)
		got := run(t, caller, "recall", fmt.Sprintf(`{"id":%q,"lines":%q}`, objects.Sum(objects.Text, []byte(c.text)).Short(), c.lines))
		if _, hint, _ := strings.Cut(got, "; "); got != c.want && hint != c.want {
			t.Errorf("lines %s of %q are %q", c.lines, c.text, got)
		}
	}
}

func TestPagesAddUpToTheText(t *testing.T) {
	caller, random := newCaller(t), rand.New(rand.NewPCG(1, 2))
	next := regexp.MustCompile(`(?:\n\[jevctx: the line goes on|\[jevctx: more follows); recall id=\w+ lines=(\S+?)(?: offset=(\d+))?\]$`)
	for round := range 30 {
		lines := make([]string, 1+random.IntN(12))
		for i := range lines {
			lines[i] = strings.Repeat([]string{"a", "é", "漢", "🙂"}[random.IntN(4)], []int{0, 9, 5000, pageBytes - 1, pageBytes, 30_000}[random.IntN(6)]) + "\n"
		}
		first := random.IntN(len(lines))
		last := first + 1 + random.IntN(len(lines)-first)
		id, wanted, offset := store(t, caller, strings.Join(lines, "")), fmt.Sprintf("%d-%d", first+1, last), 0
		// Two rounds in three are of numbered results: one file, or two whose numbers overlap.
		if round%3 > 0 && len(lines) > 3 {
			for i := range lines {
				lines[i] = fmt.Sprint(101+i%[]int{0, 99, 4}[round%3], "\t", lines[i])
			}
			addSession(t, caller, fmt.Sprint("s", round), caller.Folder, strings.Join(lines, ""), nil)
			id, wanted, first, last = objects.Sum(objects.Text, []byte(strings.Join(lines, ""))).Short(), "101-", 0, len(lines)
		}
		var whole strings.Builder
		for more := true; more; {
			page := run(t, caller, "recall", fmt.Sprintf(`{"id":%q,"lines":%q,"offset":%d}`, id, wanted, offset))
			marker := next.FindStringSubmatch(page[max(0, len(page)-100):])
			if more = marker != nil; more {
				page, wanted = strings.TrimSuffix(page, marker[0]), marker[1]
				offset, _ = strconv.Atoi(marker[2])
			}
			if whole.WriteString(page); len(page) > pageBytes || strings.ToValidUTF8(page, "") != page {
				t.Fatalf("a page of %d bytes is too long or cuts a character", len(page))
			}
		}
		if whole.String() != strings.Join(lines[first:last], "") {
			t.Fatalf("lines %d-%d came back changed", first+1, last)
		}
	}
}

func TestSearchKeepsToTheSessionOrProject(t *testing.T) {
	caller := newCaller(t)
	addSession(t, caller, "mine", caller.Folder, "first\nPanic in parse(a+b)\n"+strings.Repeat("filler\n", 99)+strings.Repeat("é", 500)+"needle", nil)
	addSession(t, caller, "sibling", caller.Folder, "panic next door", nil)
	addSession(t, caller, "parent", filepath.Dir(caller.Folder), "panic upstairs", nil)
	for arguments, want := range map[string]string{
		`{"pattern":"panic"}`:                                     `^\w{12}:2: Panic in parse\(a\+b\)\n\[jevctx`,
		`{"pattern":"parse(a+b)"}`:                                `^\w{12}:2: Panic`,
		`{"pattern":"parse("}`:                                    `^\w{12}:2: Panic`,
		`{"pattern":"^fir.t$"}`:                                   `^\w{12}:1: first`,
		`{"pattern":"needle"}`:                                    `^\w{12}:102: …é{40}needle\n`,
		`{"pattern":"filler"}`:                                    `the first 40 matches`,
		`{"pattern":"visible"}`:                                   `^\[jevctx: no match .* in view: 1\]$`,
		`{"pattern":"panic","project":true}`:                      `^\w{12}:2: Panic.*\n\w{12}:1: panic next door\n\[jevctx`,
		`{"pattern":"b","id":"` + store(t, caller, "a\nb") + `"}`: `^\w{12}:2: b\n`,
	} {
		if got := run(t, caller, "recall_search", arguments); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: got %.300q, want %q", arguments, got, want)
		}
	}
	stranger := Caller{Repo: caller.Repo, Folder: filepath.Join(caller.Folder, "below")}
	if got := run(t, stranger, "recall_search", `{"pattern":"panic","project":true}`); !strings.HasPrefix(got, "[jevctx: no match") {
		t.Errorf("another folder found %q", got)
	}
}

func TestSearchFindsOutputThatIsNotYetImported(t *testing.T) {
	caller := newCaller(t)
	addSession(t, caller, "mine", caller.Folder, "old", nil)
	id, err := caller.Repo.FindID(store(t, caller, "fresh log"))
	if err == nil {
		_, err = caller.manager().LinkOutput(t.Context(), sessions.Update{Branch: caller.branchName()},
			branch.CallOutput{CallID: "pending", ID: id, Replaced: true})
	}
	if got := run(t, caller, "recall_search", `{"pattern":"fresh"}`); err != nil || !strings.HasPrefix(got, id.Short()+":1: fresh log") {
		t.Errorf("got %q, %v", got, err)
	}
}

func addSkill(t *testing.T, caller Caller, folder, name, description string) {
	t.Helper()
	dir := filepath.Join(caller.Folder, folder, "skills", name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte("---\ndescription: "+description+"\n---\nSteps for "+name), 0o600); err != nil {
		t.Fatal(err)
	}
}

func withJev(t *testing.T, caller *Caller) *jevtest.Server {
	server := jevtest.New(t)
	server.RequireKey("")
	caller.Layers.User = map[string]string{"judge": "jev", "jev-url": server.URL, "skills": "search"}
	return server
}

func TestSkillTools(t *testing.T) {
	caller := newCaller(t)
	addSkill(t, caller, ".pi", "sheets", "Edit Excel workbooks")
	addSkill(t, caller, ".pi", "charts", "Draw charts")
	const task = `{"task":"edit an Excel workbook","limit":1}`
	if got := run(t, caller, "skill_search", task); !strings.Contains(got, "- sheets (") || !strings.Contains(got, "ranked by words") || strings.Contains(got, "Steps") {
		t.Errorf("without Jev: %s", got)
	}
	if got := run(t, caller, "skill_load", `{"names":["SHEETS","chart"]}`); !strings.Contains(got, "Steps for sheets\n</skill>") || !strings.Contains(got, "did you mean charts?") {
		t.Errorf("load: %s", got)
	}
	withJev(t, &caller).Answer(func(jevtest.Question) jevtest.Answer { return jevtest.Answer{Score: 1.8} })
	if got := run(t, caller, "skill_search", task); !strings.Contains(got, "Steps for charts") || !strings.Contains(got, "- sheets (1.80)") {
		t.Errorf("with Jev: %s", got)
	}
}

func TestHostsOwnList(t *testing.T) {
	caller := newCaller(t)
	addSkill(t, caller, ".pi", "untrusted", "d")
	addSkill(t, caller, ".claude", "sheets", "d")
	for _, c := range []struct{ host, list, name, want string }{
		{"pi", `[]`, "untrusted", "no skill named"},
		{"opencode", `[{"id":"inline","path":"/builtin/SKILL.md","content":"Built in"}]`, "inline", "Built in"},
		{"claude", "- sheets: d\n- simplify: d", "sheets", "Steps for sheets"},
		{"claude", "- sheets: d\n- simplify: d", "simplify", "the host's own skill tool"},
	} {
		caller.Host = c.host
		if err := UseSkillList(caller, []byte(c.list)); err != nil {
			t.Fatal(err)
		}
		if got := run(t, caller, "skill_load", `{"names":["`+c.name+`"]}`); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	if got := CatalogBytes(caller); got != len("sheets"+"d"+"simplify"+"d") {
		t.Errorf("the list takes %d bytes", got)
	}
}

func TestHintFollowsTheSettings(t *testing.T) {
	caller := newCaller(t)
	addSkill(t, caller, ".pi", "sheets", "Edit Excel workbooks")
	for user, want := range map[[2]string]bool{{"off", "on"}: false, {"hint", "on"}: true, {"search", "on"}: true, {"hint", "observe"}: false} {
		caller.Layers.User = map[string]string{"skills": user[0], "mode": user[1]}
		if got := Hint(t.Context(), caller, "edit this Excel workbook"); strings.Contains(got, "sheets") != want {
			t.Errorf("%v: got %q", user, got)
		}
	}
	withJev(t, &caller).Fail(jevtest.Hang)
	if got := Hint(t.Context(), caller, "edit this Excel workbook"); !strings.Contains(got, "sheets") {
		t.Errorf("while Jev hangs: got %q", got)
	}
}

func TestOnlyTheUserOrTheBranchChoosesJev(t *testing.T) {
	caller := newCaller(t)
	server := withJev(t, &caller)
	const options = `{"question":"q","options":[{"id":"a"},{"id":"b"}]}`
	byProject := caller
	byProject.Layers = settings.Layers{Env: caller.Layers.User}
	private := caller
	private.Session = "private"
	addSession(t, private, "private", caller.Folder, "text", map[string]string{"judge": "local"})
	for _, c := range []Caller{byProject, private} {
		if got := run(t, c, "jev_pick", options); !strings.HasPrefix(got, "failed: pick needs Jev") || len(server.Requests()) > 0 {
			t.Errorf("got %q after %d requests", got, len(server.Requests()))
		}
	}
	if got := run(t, caller, "jev_pick", options); !strings.Contains(got, `"choice":"a"`) {
		t.Errorf("got %q", got)
	}
}
