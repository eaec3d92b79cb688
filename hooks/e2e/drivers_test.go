//go:build hosts && linux

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"github.com/tidwall/gjson"
)

// The scripted model signs thinking as this one does.
const modelName = "claude-opus-5-6"

// An operator is a driver that can also do what a user does between turns.
type operator interface {
	// slash runs a command such as "/jev off", and returns what the user is shown.
	slash(w *world, line string) string
	compact(w *world)
	// fork goes on in a copy of the session.
	fork(w *world)
}

func (w *world) slash(line string) string { return w.driver.(operator).slash(w, line) }
func (w *world) compact()                 { w.driver.(operator).compact(w) }
func (w *world) fork()                    { w.driver.(operator).fork(w) }

type plainTools struct{}

func (plainTools) tool(id, name string, input func(request) any) step {
	return step{CallID: id, Tool: name, InputFrom: input}
}

// converse sends JSON lines to a program and returns the first line of its output that done accepts.
func (w *world) converse(program string, args []string, done func(line gjson.Result) bool, lines ...object) gjson.Result {
	w.Helper()
	command := w.command(program, args...)
	stdin, err := command.StdinPipe()
	w.must(err)
	stdout, err := command.StdoutPipe()
	w.must(err)
	w.must(command.Start())
	defer func() {
		_ = stdin.Close()
		_, _ = io.Copy(io.Discard, stdout)
		_ = command.Wait()
	}()
	for _, line := range lines {
		w.must(json.NewEncoder(stdin).Encode(line))
	}
	for reader := bufio.NewReader(stdout); ; {
		line, err := reader.ReadString('\n')
		w.must(err)
		if parsed := gjson.Parse(line); done(parsed) {
			return parsed
		}
	}
}

type pi struct {
	plainTools
	session, forkOf string
}

var piProgram = installed("pi", ".bin/pi")

func (*pi) configure(w *world) {
	w.env = append(w.env, "PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1")
	w.write("home/.pi/agent/models.json", fmt.Sprintf(`{"providers":{"mock":{"baseUrl":%q,"api":"anthropic-messages","apiKey":"dummy",
		"models":[{"id":%q,"contextWindow":1000000,"maxTokens":4096,"promptCache":{"short":300,"long":3600},
		"cost":{"input":4,"output":20,"cacheRead":0.2,"cacheWrite":5}}]}}}`, w.model.URL, modelName))
	w.write("home/.pi/agent/settings.json", `{"retry":{"enabled":false},"compaction":{"keepRecentTokens":10}}`)
}

func (p *pi) args(more ...string) []string {
	args := []string{"--model", "mock/" + modelName, "-a", "--session-id", p.session}
	if p.forkOf != "" {
		args, p.forkOf = append(args, "--fork", p.forkOf), ""
	}
	return append(args, more...)
}

func (p *pi) prompt(w *world, text string) { w.run(piProgram, p.args("-p", text)...) }
func (p *pi) fork(*world)                  { p.session, p.forkOf = "second", p.session }

func (*pi) shell(id, command string) step {
	return step{CallID: id, Tool: "bash", Input: object{"command": command}}
}

func (*pi) read(_ *world, id, file string) step {
	return step{CallID: id, Tool: "read", Input: object{"path": file}}
}

// slash also returns the status line, on a line of its own.
func (p *pi) slash(w *world, line string) (shown string) {
	w.converse(piProgram, p.args("--mode", "rpc"), func(event gjson.Result) bool {
		if event.Get("type").Str == "extension_ui_request" {
			shown += event.Get("message").Str + event.Get("statusText").Str + "\n"
		}
		return event.Get("type").Str == "response"
	}, object{"type": "prompt", "message": line})
	return shown
}

func (p *pi) compact(w *world) {
	response := w.converse(piProgram, p.args("--mode", "rpc"), func(event gjson.Result) bool { return event.Get("type").Str == "response" }, object{"type": "compact"})
	w.contains("the response to compact", response.Raw, `"success":true`)
}

type claude struct {
	// plan is the subscription, or nothing for an API key. sweeps is the user's choice, if they have made one.
	plan, sweeps     string
	session          string
	forking, wrapped bool
	// result is what the latest run reported.
	result gjson.Result
}

var claudeProgram = installed("claude", "@anthropic-ai/claude-code-linux-ARCH/claude")

func (c *claude) configure(w *world) {
	if c.plan == "" {
		w.env = append(w.env, "ANTHROPIC_API_KEY=dummy")
	} else {
		w.env = append(w.env, "CLAUDE_CODE_OAUTH_TOKEN=dummy", "CLAUDE_CODE_SUBSCRIPTION_TYPE="+c.plan)
	}
	if c.sweeps != "" {
		w.jevctx("config", "sweeps", c.sweeps)
	}
	w.env = append(w.env, "CLAUDE_CODE_TMPDIR="+filepath.Join(w.root, "tmp"), "ANTHROPIC_BASE_URL="+w.model.URL,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1")
	w.write("home/.claude/settings.json", `{"permissions":{"defaultMode":"default","allow":["Bash(make *)"]}}`)
}

func (c *claude) prompt(w *world, text string) {
	args := []string{"-p", text, "--output-format", "json", "--debug-file", filepath.Join(w.root, "claude.log")}
	if c.session != "" {
		args = append(args, "--resume", c.session)
	}
	if c.forking {
		args, c.forking = append(args, "--fork-session"), false
	}
	program := claudeProgram
	if c.wrapped {
		program, args = w.binary, append([]string{"wrap", "--", program}, args...)
	}
	c.result = gjson.Parse(w.run(program, args...))
	c.session = c.result.Get("session_id").Str
}

func (c *claude) slash(w *world, line string) string {
	c.prompt(w, line)
	return c.result.Get("result").Str
}

func (c *claude) compact(w *world) { c.prompt(w, "/compact") }
func (c *claude) fork(*world)      { c.forking = true }

func (*claude) shell(id, command string) step {
	return step{CallID: id, Tool: "Bash", Input: object{"command": command}}
}

func (*claude) read(w *world, id, file string) step {
	return step{CallID: id, Tool: "Read", Input: object{"file_path": filepath.Join(w.project, file)}}
}

func (*claude) tool(id, name string, input func(request) any) step {
	return step{CallID: id, Tool: "mcp__plugin_jevctx_jevctx__" + name, InputFrom: input}
}

type codex struct{ started bool }

var codexProgram = installed("codex", ".bin/codex")

const offlineCodex = `sandbox_mode = "workspace-write"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features = { apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false }
`

func (*codex) configure(w *world) {
	w.env = append(w.env, "MOCK_KEY=dummy")
	w.write("home/.codex/config.toml", offlineCodex+fmt.Sprintf(`model_provider = "mock"
model_providers.mock = { name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY", wire_api = "responses" }
`, w.model.URL))
}

func (c *codex) prompt(w *world, text string) {
	args := []string{"exec", "--json", text}
	if c.started {
		args = []string{"exec", "--json", "resume", "--last", text}
	}
	c.started = true
	w.run(codexProgram, args...)
}

func (*codex) shell(id, command string) step {
	return step{CallID: id, Tool: "exec", Input: fmt.Sprintf("text((await tools.exec_command({cmd:%q})).output)", command)}
}

func (c *codex) read(_ *world, id, file string) step { return c.shell(id, "cat "+file) }

func (*codex) tool(id, name string, input func(request) any) step {
	return step{CallID: id, Tool: "exec", InputFrom: func(r request) any {
		arguments, _ := json.Marshal(input(r))
		return fmt.Sprintf("text(await tools.mcp__jevctx__%s(%s))", name, arguments)
	}}
}
