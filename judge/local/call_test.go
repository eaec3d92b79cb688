package local

import (
	"slices"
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
		{"TodoWrite", `{}`, Standing, nil},
		{"mcp__linear__issue", `{"id":7}`, Other, nil},
	} {
		if call := ParseCall(c.tool, c.arguments); call.Action != c.action || !slices.Equal(call.Files, c.files) {
			t.Errorf("%s %s: got action %d on %q, want %d on %q", c.tool, c.arguments, call.Action, call.Files, c.action, c.files)
		}
	}
}

func TestIdentityIgnoresOnlyWhatDoesNotChangeTheOutput(t *testing.T) {
	identity := func(arguments string) string { return ParseCall("Bash", arguments).Identity }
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
