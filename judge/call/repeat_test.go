package call

import (
	"strconv"
	"strings"
	"testing"
)

func TestOnlyWhatIsKnownToReadIsSafeToRepeat(t *testing.T) {
	safe := []string{"cat a.go", "sed -n '1,80p' a.go", "rg -n x | head", "git -C app log -5", "find . -name a", "go test ./...", "npm test"}
	unsafe := []string{
		"terraform apply", "./migrate up", "make", "make test deploy", "rm -rv build", "git stash pop", "git tag v1",
		"git branch -D a", "curl -X POST localhost", "gh pr merge 7", "sed -i s/a/b/ a.go", "sed -n 1p -i a.go",
		"find . -delete", "ls | xargs rm", "cat a >> b", "cat a | tee b", "cat a | sh", "echo $(./charge)",
		"eslint --fix .", "kubectl delete pod get", "npm run deploy", "awk -f a.awk",
	}
	wrappers := []string{"%", "cd /w && % 2>&1", "timeout 9 % 2>/dev/null", `bash -c "%"`, "ls; %; ls", "for i in 1; do %; done"}
	for _, wrapper := range wrappers {
		for want, commands := range map[bool][]string{true: safe, false: unsafe} {
			for _, command := range commands {
				script := strings.Replace(wrapper, "%", command, 1)
				made := Parse("bash", `{"command":`+strconv.Quote(script)+`}`)
				if made.SafeToRepeat() != want {
					t.Errorf("%q: want %v", script, want)
				}
			}
		}
	}
}

func TestAToolIsSafeToRepeatOnlyIfItReads(t *testing.T) {
	for _, c := range []struct {
		tool, arguments string
		want            bool
	}{
		{"read_file", `{"path":"a"}`, true},
		{"Grep", `{"pattern":"a"}`, true},
		{"fetch", `{"url":"https://example.com","method":"get"}`, true},
		{"fetch", `{"url":"https://example.com","method":"POST"}`, false},
		{"charge_card", `{"command":"cat a"}`, false},
		{"mcp__shop__list", `{}`, false},
		{"write_stdin", `{"session_id":1,"chars":"y\n"}`, false},
		{"exec", `await tools.exec_command({cmd:"ls"}); await tools.send_email({})`, false},
		{"edit", `{"path":"a"}`, false},
	} {
		made := Parse(c.tool, c.arguments)
		if made.SafeToRepeat() != c.want {
			t.Errorf("%s %s: want %v", c.tool, c.arguments, c.want)
		}
	}
}
