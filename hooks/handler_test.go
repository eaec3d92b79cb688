package hooks_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/adrg/xdg"
	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/hooks"
	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/codex"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/install"
	"github.com/jevctx/jevctx/hooks/internal/opencode"
	"github.com/jevctx/jevctx/hooks/internal/pi"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

type object = map[string]any

// A caller plays a host's plugin.
type caller struct {
	*testing.T
	host  *install.Host
	setup install.Setup
	path  string
}

func newCaller(t *testing.T, host *install.Host) caller {
	home, setup := newHome(t, nil)
	for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"} {
		t.Setenv(variable, home)
	}
	xdg.Reload()
	return caller{t, host, setup, filepath.Join(home, "s.jsonl")}
}

func (c caller) sendRaw(input string) gjson.Result {
	c.Helper()
	var out bytes.Buffer
	repo := &branch.Repo{Store: objects.Open(c.setup.Store)}
	defer repo.Store.Close()
	defer repo.Close()
	check(c.T, hooks.Serve(c.Context(), c.host.Name, repo, strings.NewReader(input), &out))
	return gjson.ParseBytes(out.Bytes())
}

func (c caller) send(event object) gjson.Result {
	c.Helper()
	event["path"], event["transcript_path"], event["session"], event["session_id"] = c.path, c.path, "s", "s"
	data, err := json.Marshal(event)
	check(c.T, err)
	return c.sendRaw(string(data))
}

func buildLog(name string) string {
	var log strings.Builder
	for i := range 900 {
		fmt.Fprintf(&log, "[%3d%%] Compiling %s_%04d.o\n", i/9, name, i)
	}
	return log.String()
}

// built returns a session whose last result is a long log.
func built(dialect transcripttest.Dialect) *transcripttest.Session {
	session := transcripttest.New(transcripttest.Options{Dialect: dialect, ID: "s"})
	session.Prompt("build it")
	session.Reply("", transcripttest.Call{Tool: "bash", Arguments: object{"command": "make"}, Result: buildLog("first")})
	return session
}

func TestBadInputIsAnsweredAndLogged(t *testing.T) {
	for _, input := range []string{
		"", "\x00\xff", "[]", "null", "{}", `{"event":7}`, `{"event":"dance"}`, `{"event":"request"`, strings.Repeat("[", 100_000),
		`{"event":"request"}`, `{"event":"request"} not a transcript`, `{"event":"request","path":"."}`, `{"event":"output","text":"x"}`,
	} {
		c := newCaller(t, pi.Host)
		answer := c.sendRaw(input)
		if _, logged := health.LastFailure(c.setup.Store); answer.Get("error").Str == "" || answer.Get("view").Exists() || !logged {
			t.Errorf("%.40q was answered with %s; logged: %v", input, answer.Raw, logged)
		}
	}
}

func TestTranscriptMayFollowTheEvent(t *testing.T) {
	for _, dialect := range []transcripttest.Dialect{transcripttest.OpenCodeV1, transcripttest.OpenCodeV2} {
		answer := newCaller(t, opencode.Host).sendRaw("{\n  \"event\": \"request\"\n}\n" + string(built(dialect).Bytes()))
		if len(answer.Get("view.results").Map()) != 1 {
			t.Errorf("%s: the answer is %s", dialect, answer.Raw)
		}
	}
}

func TestReusedCallIDsGetKeysOfTheirOwn(t *testing.T) {
	c := newCaller(t, pi.Host)
	var text strings.Builder
	text.WriteString(`{"type":"session","version":3,"id":"s"}` + "\n")
	messages := []object{{"role": "user", "content": "go"}}
	for _, result := range []string{"short", buildLog("second")} {
		messages = append(messages,
			object{"role": "assistant", "content": []object{{"type": "toolCall", "id": "call_0", "name": "bash", "arguments": object{"command": "make"}}}},
			object{"role": "toolResult", "toolCallId": "call_0", "toolName": "bash", "content": []object{{"type": "text", "text": result}}})
	}
	var parent any
	for i, message := range messages {
		check(t, json.NewEncoder(&text).Encode(object{"type": "message", "id": fmt.Sprint(i), "parentId": parent, "message": message}))
		parent = fmt.Sprint(i)
	}
	write(t, c.path, text.String())
	if keys := c.send(object{"event": "request"}).Get("view.results.@keys").Raw; keys != `["call_0#1"]` {
		t.Errorf("the edits are for %s", keys)
	}
}

func TestRequestsNeverAskJev(t *testing.T) {
	c, jev := newCaller(t, pi.Host), jevtest.New(t)
	check(t, settings.ChooseJev(jev.Config()))
	session := transcripttest.New(transcripttest.Options{Dialect: transcripttest.Pi, ID: "s", Seed: 1})
	for range 12 {
		session.Turn()
	}
	session.Pause(2 * time.Hour)
	session.Prompt("go on")
	write(t, c.path, string(session.Bytes()))
	if answer := c.send(object{"event": "request"}); !answer.Get("view.results").Exists() || len(jev.Requests()) > 0 {
		t.Errorf("a sweep made %d requests of Jev, and answered %.200s", len(jev.Requests()), answer.Raw)
	}
}

func TestAProjectsVariablesCannotChooseJev(t *testing.T) {
	c, jev := newCaller(t, pi.Host), jevtest.New(t)
	for _, assignment := range append(jev.Env(), "JEVCTX_JUDGE=jev", "JEVCTX_JEV_URL="+jev.URL, "JEVCTX_BUFFER=0") {
		name, value, _ := strings.Cut(assignment, "=")
		t.Setenv(name, value)
	}
	write(t, c.path, string(transcripttest.Generate(transcripttest.Options{Dialect: transcripttest.Pi, ID: "s", Seed: 2}, 60)))
	for _, event := range []object{{"event": "request"}, {"event": "compact"}, {"event": "command", "name": "rejev"}} {
		if answer := c.send(event); answer.Get("error").Exists() || len(jev.Requests()) > 0 {
			t.Errorf("%s made %d requests of Jev, and answered %.200s", event["event"], len(jev.Requests()), answer.Raw)
		}
	}
}

func TestCommandMistakesAreNotFailures(t *testing.T) {
	c := newCaller(t, pi.Host)
	for args, want := range map[string]string{
		"threshold 7": "from 0 to 1", "buffer": "usage", "restore": "usage", "restore --to x": "usage", "on off": "usage", "dance": "usage",
	} {
		if answer := c.send(object{"event": "command", "name": "jev", "text": args}); !answer.Get("failed").Bool() || !strings.Contains(answer.Get("text").Str, want) {
			t.Errorf("/jev %s was answered with %s", args, answer.Raw)
		}
	}
	if failure, logged := health.LastFailure(c.setup.Store); logged {
		t.Errorf("logged %+v", failure)
	}
}

func TestCommandsReportAndRestoreByFileName(t *testing.T) {
	c, session := newCaller(t, pi.Host), transcripttest.New(transcripttest.Options{Dialect: transcripttest.Pi})
	session.Prompt("look")
	session.Reply("", transcripttest.Call{Tool: "read", Arguments: object{"path": "src/notes.txt"}, Result: "a note"})
	write(t, c.path, string(session.Bytes()))
	for _, step := range []struct {
		args, want string
		failed     bool
	}{
		{"status", "0 results shortened", false},
		{"diff", "Nothing is hidden.", false},
		{"restore notes.txt", "[pi/", false},
		{"restore other.txt", `shows a file named "other.txt"`, true},
	} {
		answer := c.send(object{"event": "command", "name": "jev", "text": step.args})
		text := answer.Get("text").Str
		// Pi puts "Error:" before a failure by itself.
		if !strings.Contains(text, step.want) || answer.Get("failed").Bool() != step.failed || strings.HasPrefix(text, "error") {
			t.Errorf("/jev %s was answered with %s", step.args, answer.Raw)
		}
	}
}

func TestCommandHooksHaveNoSayInPermissions(t *testing.T) {
	for _, host := range []*install.Host{claude.Host, codex.Host} {
		for _, name := range []string{"PreToolUse", "PermissionRequest", "PostToolUseFailure", "SessionStart", "Stop", "PreCompact", "NotYetInvented"} {
			event := object{"hook_event_name": name, "tool_name": "Bash", "tool_input": object{"command": "git push --force"}, "error": buildLog("x")}
			if answer := newCaller(t, host).send(event); answer.Raw != "" {
				t.Errorf("%s %s was answered with %s", host.Name, name, answer.Raw)
			}
		}
	}
}

func TestDoctorSeesAReplacementThatTheHostIgnored(t *testing.T) {
	c, session := newCaller(t, claude.Host), built(transcripttest.Claude)
	count(t, claude.Host.Install, c.setup, false)
	callID := gjson.GetBytes(session.Bytes(), `..#.message.content|@flatten|#(type=="tool_use").id`).Str
	answer := c.send(object{"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": callID, "tool_response": object{"stdout": buildLog("first")}})
	if !strings.Contains(answer.Get("hookSpecificOutput.updatedToolOutput.stdout").Str, "[jevctx") {
		t.Fatalf("the answer is %.200s", answer.Raw)
	}
	write(t, c.path, string(session.Bytes()))
	c.send(object{"hook_event_name": "Stop"})
	if d := hooks.DiagnoseWith(claude.Host, c.setup); d.Firing.Grade != hooks.Good || d.Applied.Grade != hooks.Bad {
		t.Errorf("doctor gives %+v", d)
	}
}

func TestDoctorSeesRequestsThatFellBack(t *testing.T) {
	c := newCaller(t, pi.Host)
	count(t, pi.Host.Install, c.setup, false)
	write(t, c.path, string(built(transcripttest.Pi).Bytes()))
	c.send(object{"event": "turn", "fell_back_to": 0})
	if d := hooks.DiagnoseWith(pi.Host, c.setup); d.Healthy() {
		t.Errorf("doctor gives %+v", d)
	}
}

func TestOnlyTheSessionsOwnOutputFilesAreRead(t *testing.T) {
	c := newCaller(t, claude.Host)
	own := filepath.Join(strings.TrimSuffix(c.path, ".jsonl"), "tool-results")
	check(t, os.MkdirAll(own, 0o700))
	for path, read := range map[string]bool{filepath.Join(own, "a.txt"): true, filepath.Join(filepath.Dir(c.path), "b.txt"): false, own + "/../c.txt": false} {
		write(t, path, buildLog("saved"))
		preview := "<persisted-output>\nOutput too large (30KB). Full output saved to: " + path + "\n\nPreview (first 2KB):\nx\n</persisted-output>"
		if answer := c.send(object{"event": "output", "name": "Bash", "call_id": "a", "text": preview}); strings.Contains(answer.Raw, "saved_0000") != read {
			t.Errorf("a preview of %s was answered with %.200s", path, answer.Raw)
		}
	}
}

func TestForgetRemovesTheLastAnswer(t *testing.T) {
	store := t.TempDir()
	path := filepath.Join(store, "hooks", "pi", "session-a_b.json")
	write(t, path, "{}")
	for range 2 {
		check(t, hooks.Forget(store, branch.Source{Host: "pi", Session: "a/b"}))
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("the file is still there")
	}
}

func TestOutputThatIsFetchedAgainStaysWhole(t *testing.T) {
	c := newCaller(t, claude.Host)
	for i, call := range []struct {
		command, log string
		pruned       bool
	}{{"make", "same", true}, {"make", "same", false}, {"make", "other", true}, {"jevctx show 0123abcd", "shown", false}} {
		answer := c.send(object{"event": "output", "name": "Bash", "call_id": fmt.Sprint(i), "arguments": object{"command": call.command}, "text": buildLog(call.log)})
		if answer.Get("text").Exists() != call.pruned {
			t.Errorf("call %d was answered with %.200s", i, answer.Raw)
		}
	}
}

func TestUnreadableHistoryKeepsTheView(t *testing.T) {
	c := newCaller(t, opencode.Host)
	const event = `{"event":"request","session":"s"}`
	before := c.sendRaw(event + string(built(transcripttest.OpenCodeV2).Bytes())).Get("view")
	after := c.sendRaw(event + `{"info":{"id":"s","location":{"directory":"/"}},"messages":[]}`)
	if view := after.Get("view"); !before.Get("results").Exists() || view.Exists() && view.Raw != before.Raw {
		t.Errorf("the view %.200s became %.200s", before.Raw, after.Raw)
	}
}

func TestACompactionSweepsOnlyWhileItsTranscriptIsThere(t *testing.T) {
	session := built(transcripttest.Pi)
	for n := range 12 {
		file := fmt.Sprintf("f%d.txt", n)
		session.Reply("", transcripttest.Call{Tool: "read", Arguments: object{"path": file}, Result: buildLog(file)})
	}
	session.Reply("Done.")
	for _, isThere := range []bool{true, false} {
		c := newCaller(t, pi.Host)
		check(t, os.WriteFile(c.path, session.Bytes(), 0o600))
		c.send(object{"event": "turn"})
		if !isThere {
			check(t, os.Remove(c.path))
		}
		answer := c.send(object{"event": "compact"})
		if swept := len(answer.Get("view.results").Map()) > 0; swept != isThere {
			t.Errorf("the transcript is there: %v, and the answer is %.200s", isThere, answer.Raw)
		}
	}
}
