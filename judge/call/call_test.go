package call

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestCallsAreKnownByWhatTheyDo(t *testing.T) {
	for _, c := range []struct {
		tool, arguments string
		action          Action
		files           []string
	}{
		{"Read", `{"file_path":"/w/a.go"}`, Read, []string{"/w/a.go"}},
		{"read", `{"filePath":"a.go","offset":10}`, Read, []string{"a.go"}},
		{"bash", `{"command":"cd /w && sed -n '1,80p' src/a.go"}`, Read, []string{"src/a.go"}},
		{"exec_command", `{"cmd":"nl -ba a.rs | sed -n 1,9p"}`, Read, []string{"a.rs"}},
		{"shell", `{"command":["bash","-lc","cat a.py"]}`, Read, []string{"a.py"}},
		{"exec", `await tools.exec_command({cmd:"rg -n parse lib.rs\nls"})`, Search, []string{"lib.rs"}},
		{"Bash", `{"command":"go test ./... | tail -20"}`, Check, nil},
		{"Bash", `{"command":"git diff HEAD"}`, Diff, nil},
		{"Bash", `{"command":"git diff --stat"}`, List, nil},
		{"Bash", `{"command":"cat > a.sh <<EOF\nrg x\nEOF"}`, Run, nil},
		{"Bash", `{"command":"CI=1 /opt/jevctx show 0123abcd --lines 4-9"}`, Recall, nil},
		{"Bash", `{"command":"jevctx status"}`, Run, nil},
		{"mcp__jevctx__recall", `{"id":"0123abcd"}`, Recall, nil},
		{"apply_patch", "*** Begin Patch\n*** Update File: a/b.go\n-x\n+y\n*** End Patch", Edit, []string{"a/b.go"}},
		{"str_replace_editor", `{"command":"view","path":"a.py"}`, Read, []string{"a.py"}},
		{"TodoWrite", `{}`, Plan, nil},
		{"mcp__todoist__search", `{"query":"a"}`, Other, nil},
		{"recall_memory", `{}`, Other, nil},
		{"mcp__memory__recall", `{}`, Other, nil},
		{"mcp__plugin_jevctx_jevctx__recall_search", `{}`, Recall, nil},
		{"mcp__jevctx__skill_load", `{"name":"a"}`, Skill, nil},
		{"mcp__filesystem__read_text_file", `{"path":"a.md"}`, Read, []string{"a.md"}},
		{"mcp__conductor__AskUserQuestion", `{}`, Question, nil},
		{"ExitPlanMode", `{}`, Question, nil},
		{"WebFetch", `{"url":"https://example.com/a.html"}`, Fetch, nil},
		{"Agent", `{"prompt":"cat a.go"}`, Report, nil},
		{"wait", `{"ids":["a"]}`, Report, nil},
		{"wait", `{"cell_id":"7"}`, Run, nil},
		{"exec", "const w = await tools.wait_agent({timeout_ms: 3}); text(w)", Report, nil},
		{"exec", "const cmd = `cd x\ncat 'my a.go'`; await tools.exec_command({cmd, workdir})", Read, []string{"my a.go"}},
		{"exec", `for (const cmd of ["git diff a.go", "ls -l"]) text(await tools.exec_command({cmd}))`, Diff, []string{"a.go"}},
		{"exec", `const p = "*** Begin Patch\n*** Add File: a.go\n+x\n*** End Patch"; await tools.apply_patch(p)`, Edit, []string{"a.go"}},
		{"exec", `{"command":"cat a.go"}`, Read, []string{"a.go"}},
		{"Bash", `{"command":"git commit -m 'show; cat a.go'"}`, Run, nil},
		{"Bash", `{"command":"rg os.Exit main.go"}`, Search, []string{"main.go"}},
		{"PowerShell", `{"command":"if ($x) { Get-Content src\\a.cs }"}`, Read, []string{`src\a.cs`}},
		{"Bash", `{"command":"for f in AGENTS.md a/b.go; do echo $f; sed -n 1,9p \"$f\"; done"}`, Read, []string{"AGENTS.md", "a/b.go"}},
		{"Bash", `{"command":"for f in a.md *.md; do cat ${f}; done"}`, Read, []string{"a.md"}},
		{"Bash", `{"command":"for f in a.py; do python $f; done; cat out.log"}`, Read, []string{"out.log"}},
		{"mcp__linear__issue", `{"id":7}`, Other, nil},
	} {
		if call := Parse(c.tool, c.arguments); call.Action != c.action || !slices.Equal(call.Files, c.files) {
			t.Errorf("%s %s: got action %d on %q, want %d on %q", c.tool, c.arguments, call.Action, call.Files, c.action, c.files)
		}
	}
}

func TestIdentityIgnoresOnlyWhatDoesNotChangeTheOutput(t *testing.T) {
	identity := func(arguments string) string { return Parse("Bash", arguments).Identity }
	if identity(`{"command":"ls","description":"List"}`) != identity(`{"command":"ls","timeout":5}`) {
		t.Error("a description or a timeout made another call")
	}
	if identity(`{"command":"ls"}`) == identity(`{"command":"ls a"}`) {
		t.Error("different commands are the same call")
	}
}

func TestRelativeAndAbsolutePathsNameOneFile(t *testing.T) {
	call := Call{Files: []string{"/w/src/main.go"}}
	for file, same := range map[string]bool{"src/main.go": true, "./main.go": true, "ain.go": false, "cmd/main.go": false} {
		if call.Names(file) != same {
			t.Errorf("%s: want %v", file, same)
		}
	}
}

func TestWrappersChangeNothing(t *testing.T) {
	for _, command := range []string{"cat a.go", "rg -n x a.go", "go test -v ./...", "git -C app diff a.go", "jevctx show 12ab", "sed -n 5,9p a.go"} {
		want := Shell(command)
		for _, wrapper := range []string{
			"timeout 60 %", "bash -lc '%'", `sudo -u me env A=1 sh -c "%"`, "cd /w && % 2>&1", "(%)", "time %", "for i in 1; do %; done", "uv run %",
			"cat > b.txt <<EOF\nrg y\nEOF\n%", "x=$(cat b.go); %", "# cat b.go\n%",
		} {
			script := strings.Replace(wrapper, "%", command, 1)
			for tool, arguments := range map[string]string{
				"Bash":  `{"command":` + strconv.Quote(script) + `}`,
				"shell": `{"command":["bash","-lc",` + strconv.Quote(script) + `]}`,
				"exec":  `// @exec: {"cmd": "ls -l"}` + "\nconst r = await tools.exec_command({cmd: " + strconv.Quote(script) + "}); text(r.output)",
			} {
				got := Parse(tool, arguments)
				if got.Action != want.Action || !slices.Equal(got.Files, want.Files) || got.MayLog != want.MayLog || got.FirstLine != want.FirstLine || got.Command != script {
					t.Errorf("%s %s: got %+v, want %+v", tool, arguments, got, want)
				}
			}
		}
	}
}

func TestLogsAreToldFromWhatWasChosen(t *testing.T) {
	for command, want := range map[string][2]bool{
		"":                               {true, false},
		"ls && go test -v ./...":         {true, false},
		"npm test 2>&1 | tee a | tail":   {true, false},
		"gh run view 7 --log":            {true, false},
		"cat a.go && go test":            {true, true},
		"go test -v | grep -v RUN":       {false, true},
		"(make; make test) | grep error": {false, true},
		"make > log 2>&1; tail -50 log":  {false, true},
		"jevctx run -- make":             {false, true},
		"cd app; echo log; git log":      {false, false},
		"go vet; go test -v | grep PASS": {false, true},
		"make; cat build.log":            {false, true},
		"kubectl -n shop get pods":       {false, false},
		"go test --help":                 {false, false},
	} {
		if c := Shell(command); [2]bool{c.MayLog, c.Shows} != want {
			t.Errorf("%q: may log %v, shows %v", command, c.MayLog, c.Shows)
		}
	}
}

func TestFirstLineOfARead(t *testing.T) {
	for command, want := range map[string]int{
		"cat a.go": 1, "sed -n '120,180p' a.go": 120, "nl -ba a.go | sed -n 7,9p": 7, "tail -n +30 a.go | head": 30, "head -90 a.php | tail -n +5": 5,
		"tail -30 a.go": 0, "sed -n '1,5p;9,12p' a.go": 0, "cat a.go b.go": 0, "cat a.go | grep x": 0, "ls; sed -n 5,9p a.go": 0,
	} {
		if got := Shell(command).FirstLine; got != want {
			t.Errorf("%q starts at %d, want %d", command, got, want)
		}
	}
	for arguments, want := range map[string]int{
		`{"path":"a"}`: 1, `{"path":"a","offset":600,"limit":20}`: 600, `{"limit":5,"offset":"12","path":"a"}`: 12, `{"path":"a","view_range":[4,90]}`: 4,
	} {
		if got := Parse("read", arguments).FirstLine; got != want {
			t.Errorf("%s starts at %d, want %d", arguments, got, want)
		}
	}
}

func TestDisplay(t *testing.T) {
	for _, c := range [][3]string{
		{"Bash", `{"description":"Test","command":"cd /w && go test\nls"}`, "go test; ls"},
		{"exec", `const r = await tools.exec_command({cmd:"cat /w/a.go"}); text(r.output)`, "cat a.go"},
		{"exec", `const r = await tools.write_stdin({session_id:42, chars:""}); text(r.output)`, "more output of 42"},
		{"exec", `const r = await tools.list_agents({}); text(r)`, "list_agents({})"},
		{"shell", `{"command":["bash","-lc","ls"]}`, "ls"},
		{"apply_patch", "*** Begin Patch\n*** Update File: /w/a.go\n", "a.go"},
		{"Grep", `{"path":"/w","pattern":"a\u001b[2Jb"}`, "a [2Jb"},
	} {
		if got := Display(c[0], c[1], "/w"); got != c[2] {
			t.Errorf("%s: got %q, want %q", c[1], got, c[2])
		}
	}
}

func TestAnyScriptIsClassified(t *testing.T) {
	pieces := strings.Split("cat |a.go| |'|\"|`|$(|)|{|}|<<E\n|\n|;|&&|\\|>|<|bash -c |await |tools.|cmd:|=|,|/*|\xff|sudo -u|\x00|\r\n|${|$((", "|")
	pieces = append(pieces, "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var script strings.Builder
		for range random.IntN(12) {
			script.WriteString(pieces[random.IntN(len(pieces))])
		}
		if c := Parse("exec", script.String()); !c.Does(Run) || !c.Does(c.Action) {
			t.Fatalf("%q: %+v", script.String(), c)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		Parse("Bash", `{"command":"cd /w && sed -n '1,80p' src/a.go && go test ./... 2>&1 | tail -20","description":"Test"}`)
	}
}
