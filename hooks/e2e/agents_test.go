//go:build hosts && linux

package e2e

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// A wrappedAgent is one that jevctx reaches only through wrap.
type wrappedAgent struct {
	// command is also the name of its folder among the hosts.
	command string
	// env and settings point it at the model, whose address is URL.
	env                    []string
	settingsFile, settings string
	// args come before the prompt, and resume before them from the second turn on.
	args, resume       []string
	readTool, pathName string
	// toolPrefix starts the names of jevctx's tools.
	toolPrefix string

	bare, started bool
	// stderr is what the last turn printed there.
	stderr strings.Builder
}

func init() {
	drivers["gemini"] = func() driver {
		return &wrappedAgent{
			command: "gemini",
			env: []string{
				"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=URL", "GEMINI_MODEL=gemini-4-argon",
				"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true",
			},
			settingsFile: ".gemini/settings.json",
			settings:     `{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}`,
			args:         []string{"-p"}, resume: []string{"--resume", "latest"},
			readTool: "read_file", pathName: "file_path", toolPrefix: "mcp_jevctx_",
		}
	}
	drivers["copilot"] = func() driver {
		return &wrappedAgent{
			command: "copilot",
			env: []string{
				"COPILOT_PROVIDER_BASE_URL=URL", "COPILOT_PROVIDER_TYPE=anthropic", "COPILOT_PROVIDER_API_KEY=dummy",
				"COPILOT_MODEL=" + modelName, "COPILOT_OFFLINE=true",
				// It does not know this model's window, and would summarize long before the end.
				"COPILOT_PROVIDER_MAX_PROMPT_TOKENS=1000000",
			},
			settingsFile: ".copilot/settings.json", settings: "{}",
			args: []string{"-p"}, resume: []string{"--continue"},
			readTool: "view", pathName: "path", toolPrefix: "jevctx-",
		}
	}
	drivers["qwen"] = func() driver {
		return &wrappedAgent{
			command:      "qwen",
			env:          []string{"OPENAI_API_KEY=dummy", "OPENAI_BASE_URL=URL/v1", "OPENAI_MODEL=qwen4-max"},
			settingsFile: ".qwen/settings.json",
			settings:     `{"privacy":{"usageStatisticsEnabled":false},"memory":{"enableManagedAutoMemory":false}}`,
			args:         []string{"-p"}, resume: []string{"--continue"},
			readTool: "read_file", pathName: "file_path", toolPrefix: "mcp__jevctx__",
		}
	}
}

func (a *wrappedAgent) configure(w *world) {
	for _, variable := range a.env {
		w.env = append(w.env, strings.Replace(variable, "=URL", "="+w.model.URL, 1))
	}
	w.write("home/"+a.settingsFile, a.settings)
}

func (a *wrappedAgent) prompt(w *world, text string) {
	args := []string{w.binary, "wrap", installed(a.command, ".bin/"+a.command)}
	if a.bare {
		args = args[2:]
	}
	if a.started {
		args = append(args, a.resume...)
	}
	a.started = true
	a.stderr.Reset()
	command := w.command(args[0], append(append(args[1:], a.args...), text)...)
	command.Stderr = &a.stderr
	if stdout, err := command.Output(); err != nil {
		w.Errorf("%s: %v\n%s\n%s", a.command, err, stdout, &a.stderr)
		w.requests(false)
		w.FailNow()
	}
}

func (*wrappedAgent) shell(string, string) step { panic("these agents are only made to read") }

func (a *wrappedAgent) read(w *world, id, file string) step {
	return step{CallID: id, Tool: a.readTool, Input: object{a.pathName: filepath.Join(w.project, file)}}
}

func (a *wrappedAgent) tool(id, name string, input func(request) any) step {
	return step{CallID: id, Tool: a.toolPrefix + name, InputFrom: input}
}

// recallsInOneRun has a budget force a sweep, and the model fetch what that hid.
func (w *world) recallsInOneRun() request {
	w.jevctx("config", "buffer", "1")
	w.jevctx("config", "budget", "2000")
	var steps []step
	for _, name := range []string{"old", "b", "c", "d"} {
		w.write("project/"+name, chapter(name))
		steps = append(steps, w.read(w, name, name))
	}
	last := w.lastOfTurn("read the files", append(steps, w.recall("old", ""))...)
	w.contains("the first file", last.Results["old"].Text, "[jevctx", "recall")
	w.contains("the recalled text", last.Results["recall"].Text, "paragraph 50 of old.")
	w.contains("the closing line", w.driver.(*wrappedAgent).stderr.String(), "jevctx: saved ")
	w.branches(1)
	w.gainCountsEachRequest()
	return last
}

func TestWrappedAgentsArePrunedAndRecall(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		agent, settings, path string
		env                   []string
	}{
		"gemini with no login selected": {
			agent: "gemini", settings: `{"privacy":{"usageStatisticsEnabled":false}}`,
			path: "/v1beta/models/gemini-4-argon:streamGenerateContent",
		},
		"copilot on azure": {
			agent: "copilot", env: []string{"COPILOT_PROVIDER_TYPE=azure", "COPILOT_MODEL=gpt-5.5"},
			path: "/openai/v1/chat/completions",
		},
		"qwen": {agent: "qwen", path: "/v1/chat/completions"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, c.agent)
			a := w.driver.(*wrappedAgent)
			a.env = c.env
			a.settings = cmp.Or(c.settings, a.settings)
			a.configure(w)
			if path := w.recallsInOneRun().Path; path != c.path {
				t.Errorf("the request went to %s", path)
			}
			left, _ := filepath.Glob(filepath.Join(w.home, filepath.Dir(a.settingsFile), "*", "*jevctx*"))
			if settings, _ := os.ReadFile(filepath.Join(w.home, a.settingsFile)); len(left) > 0 || strings.Contains(string(settings), "127.0.0.1") {
				t.Errorf("wrap left %q, and the settings %s", left, settings)
			}
		})
	}
}

func TestWrappedAgentsCostAQuarterLess(t *testing.T) {
	measureOnlyIfAsked(t)
	t.Parallel()
	for _, name := range []string{"gemini", "copilot"} {
		t.Run(name, func(t *testing.T) {
			var enabled *world
			w, share := withAndWithout(t, name, func(w *world) { enabled = w }, func(w *world) {
				w.driver.(*wrappedAgent).bare = w != enabled
				w.readFiles(10, 10)
			})
			gain := gjson.Get(w.jevctx("gain", "--json"), "total")
			claimed := gain.Get("net_usd").Float() / gain.Get("raw_cost_usd").Float()
			t.Logf("gain claims %.3f of the bill, and the model measured %.3f", claimed, 1-share)
			if share > 0.75 || math.Abs(claimed-(1-share)) > 0.03 {
				t.Error("want at least 0.25, and a claim within 0.03 of it")
			}
			w.branches(1)
			recalled := w.lastOfTurn("fetch it", w.recall("file-0-0", "")).Results["recall"].Text
			// Gemini CLI has itself cut so old a result to its first 2 KB.
			w.contains("the recalled text", recalled, "paragraph 10 of file-0-0.")
		})
	}
}
