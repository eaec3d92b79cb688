//go:build hosts && linux

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// liveClaude is one process of Claude Code that takes turn after turn, as in a terminal.
type liveClaude struct {
	*claude
	pid    int
	stdin  io.Writer
	stdout *bufio.Reader
}

func (w *world) keepClaudeRunning() *liveClaude {
	command := w.command(claudeProgram, "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--debug-file", filepath.Join(w.root, "claude.log"))
	stdin, err := command.StdinPipe()
	w.must(err)
	stdout, err := command.StdoutPipe()
	w.must(err)
	w.must(command.Start())
	w.Cleanup(func() {
		_ = stdin.Close()
		_, _ = io.Copy(io.Discard, stdout)
		_ = command.Wait()
	})
	live := &liveClaude{w.driver.(*claude), command.Process.Pid, stdin, bufio.NewReader(stdout)}
	w.driver = live
	return live
}

func (c *liveClaude) send(text string) error {
	return json.NewEncoder(c.stdin).Encode(object{"type": "user", "message": object{"role": "user", "content": text}})
}

func (c *liveClaude) prompt(w *world, text string) {
	w.must(c.send(text))
	for c.result = (gjson.Result{}); c.result.Get("type").Str != "result"; {
		line, err := c.stdout.ReadString('\n')
		w.must(err)
		c.result = gjson.Parse(line)
	}
}

func (c *liveClaude) slash(w *world, line string) string {
	c.prompt(w, line)
	return c.result.Get("result").Str
}

func (c *liveClaude) compact(w *world) { c.prompt(w, "/compact") }

// overBudget makes a sweep due at the next prompt, whatever the state of the cache.
func (w *world) overBudget() { w.jevctx("config", "budget", "1k") }

// threshold makes the model print the variable with which the plugin makes the host compact.
func (w *world) threshold(id string) step {
	w.write("project/Makefile", "threshold:\n\t@echo threshold=$$CLAUDE_AUTOCOMPACT_PCT_OVERRIDE.\n")
	return w.shell(id, "make threshold")
}

// withoutSummary takes a turn in which the host must ask for no summary, and returns the turn's last request.
func (w *world) withoutSummary(prompt string, steps ...step) request {
	w.Helper()
	before := w.model.Bill().Requests
	last := w.lastOfTurn(prompt, steps...)
	if extra := w.model.Bill().Requests - before - len(steps) - 1; extra > 0 {
		w.Fatalf("turn %q called the model %d times more than it needed", prompt, extra)
	}
	return last
}

func TestClaudeKeepsWhatIsAttachedToARow(t *testing.T) {
	t.Parallel()
	for name, rewrite := range map[string]func(*world){"sweep": (*world).overBudget, "compaction": (*world).compact} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "claude-max")
			w.install()
			w.jevctx("config", "buffer", "1")
			w.write("project/.claude/settings.json", `{"hooks":{"PostToolUse":[{"matcher":"Read","hooks":[{"type":"command","command":"cat ../note.json"}]}]}}`)
			w.write("note.json", `{"hookSpecificOutput":{"hookEventName":"PostToolUse","additionalContext":"A note from a hook."}}`)
			w.write("project/sub/CLAUDE.md", "A rule of the subfolder.")
			w.write("project/sub/notes.txt", notes("first"))
			w.write("project/Makefile", "slow:\n\t@sleep 1; cat sub/notes.txt | head -n 300 | tr a-z A-Z\n")
			live := w.keepClaudeRunning()
			typing := w.shell("typing", "")
			typing.InputFrom = func(request) any {
				_ = live.send("A message typed during the turn.")
				return object{"command": "make slow"}
			}
			w.write("project/more.txt", notes("other"))
			before := w.lastOfTurn("read the notes", w.read(w, "old", "sub/notes.txt"), typing, w.read(w, "more", "more.txt"), w.shell("short", "echo short"))

			rewrite(w)
			after := w.withoutSummary("go on")
			w.shortened(after)
			w.contains("the result during which the user typed", after.Results["typing"].Text, "[jevctx")
			for _, attached := range []string{"A message typed during the turn.", "A rule of the subfolder.", "A note from a hook."} {
				if was, is := strings.Count(before.Body, attached), strings.Count(after.Body, attached); was == 0 || is != was {
					t.Errorf("%q was sent %d times before and %d times after", attached, was, is)
				}
			}
		})
	}
}

// Each sweep and restore starts from the original, although the host has only held the shortened text since the first.
func TestClaudeRewritesTurnAfterTurn(t *testing.T) {
	forEach(t, []string{"claude-max"}, func(w *world) {
		w.env = append(w.env, "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE=85")
		w.keepClaudeRunning()
		w.readEverything()
		w.overBudget()
		swept := w.withoutSummary("go on", w.threshold("threshold"))
		w.shortened(swept)
		w.contains("the user's threshold", swept.Results["threshold"].Text, "threshold=85.")
		for range 3 {
			w.slash("/jev off")
			w.whole(w.withoutSummary("with it off"))
			w.slash("/jev on")
			if again := w.withoutSummary("with it on"); again.Results["old"] != swept.Results["old"] {
				w.Errorf("the old result is now:\n%s", abridged(again.Results["old"].Text))
			}
		}
		w.lacks("the request", strings.ToLower(w.lastOfTurn("once more").Body), "thrash", "autocompact")
		w.graded(`["yes","yes","yes","yes"]`)
	})
}

func TestClaudeSweepsCanBeTurnedOff(t *testing.T) {
	forEach(t, []string{"claude", "claude-max"}, func(w *world) {
		w.jevctx("config", "sweeps", "off")
		w.readEverything()
		w.overBudget()
		w.writeBuild(5000)
		last := w.lastOfTurn("build it", w.shell("build", "make build"))
		w.whole(last)
		w.contains("the log", last.Results["build"].Text, "[jevctx")
		w.contains("/jev sweeps on", w.slash("/jev sweeps on"), "sweeps is on")
		w.shortened(w.lastOfTurn("go on"))
	})
}

// An older model does not bind its thinking, so a sweep need not wait for the end of the subagent's only turn.
func TestClaudeSweepsASubagent(t *testing.T) {
	forEach(t, []string{"claude-max"}, func(w *world) {
		w.env = append(w.env, "ANTHROPIC_MODEL=claude-opus-4-8")
		w.jevctx("config", "buffer", "1")
		w.overBudget()
		w.writeNotes("first")
		steps := []step{
			delegate("agent", "read it all", false),
			w.read(w, "old", "notes.txt"),
		}
		// The transcript lags, so each read comes after a pause.
		w.write("project/Makefile", "pause:\n\t@sleep 0.3\n")
		for i := range 7 {
			name := fmt.Sprint("part", i)
			w.write("project/"+name, notes(name))
			steps = append(steps, w.read(w, name, name), w.shell("pause"+name, "make pause"))
		}
		before := w.model.Bill().Requests
		requests := w.turn("delegate", append(steps, step{Text: "Read."})...)
		if w.model.Bill().Requests-before != len(requests) {
			w.Error("the host asked for a summary")
		}
		last := requests[len(steps)]
		w.shortened(last)
		w.lacks("the request", strings.ToLower(last.Body), "thrash", "autocompact")
		if last.Thinking != len(steps)-1 {
			w.Errorf("%d blocks of the running turn's thinking were sent, want %d", last.Thinking, len(steps)-1)
		}
		name := gjson.Get(w.jevctx("branch", "--json"), `#(source.agent).name`).Str
		w.contains("the subagent's diff", w.jevctx("diff", name, "--json"), `"call_id": "old"`)

		// The subagent's report is a list of parts, not a string.
		parent := gjson.Get(w.jevctx("branch", "--json"), `#(name!="`+name+`").name`).Str
		w.jevctx("hide", "--branch", parent, gjson.Get(w.jevctx("grep", "--json", "agentId", parent), `#(call_id=="agent").id`).Str)
		w.contains("the hidden report", w.lastOfTurn("go on").Results["agent"].Text, "[jevctx")
		w.graded(`["yes","yes","yes","yes"]`)
	})
}

func delegate(id, prompt string, background bool) step {
	return step{CallID: id, Tool: "Agent", Input: object{"description": id, "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": background}}
}

func inSubagent(r request) bool { return r.Header.Get("X-Claude-Code-Agent-Id") != "" }

func TestClaudeSweepsASubagentThatIsTakenUpAgain(t *testing.T) {
	forEach(t, []string{"claude-max"}, func(w *world) {
		w.keepClaudeRunning()
		w.jevctx("config", "buffer", "1")
		w.writeNotes("first")
		w.write("project/other", notes("other"))
		first := w.turn("delegate", delegate("agent", "read it", false), w.read(w, "old", "notes.txt"), w.read(w, "other", "other"), w.shell("short", "echo short"), step{Text: "Read."})
		w.whole(first[4])

		w.overBudget()
		w.model.Script(step{CallID: "more", Tool: "SendMessage", Input: object{"to": first[4].Header.Get("X-Claude-Code-Agent-Id"), "message": "go on", "summary": "go on"}})
		w.prompt(w, "ask it for more")
		w.eventually("the subagent goes on", func() bool {
			requests := slices.DeleteFunc(w.requests(false), func(r request) bool { return !inSubagent(r) })
			if len(requests) > 0 {
				w.shortened(requests[0])
			}
			return len(requests) > 0
		})
	})
}

// The threshold is the whole process's, so a subagent in the background may reach it during the main conversation's sweep.
func TestClaudeSweepSparesOtherConversations(t *testing.T) {
	forEach(t, []string{"claude-max"}, func(w *world) {
		// Another plugin holds up the prompt, with the threshold low, until the subagent has made a request.
		const other = "home/.claude/skills/other/"
		w.write(other+".claude-plugin/plugin.json", `{"name":"other"}`)
		w.write(other+"hooks/hooks.json", `{"modules":["./register.js"]}`)
		w.write(other+"hooks/register.js", `export const register = (on) => {
			on("session.append", { door: "prompt" }, async ($, e, next) => {
				const stored = await next(e);
				if (await $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")) await $.process.run(["make", "hold"]);
				return stored;
			});
		};`)
		w.write("project/Makefile", "wait:\n\t@timeout 60 sh -c 'until [ -e low ]; do sleep 0.1; done'\nhold:\n\t@touch low; until [ -e asked ]; do sleep 0.1; done\n")
		w.keepClaudeRunning()
		w.readEverything()
		waiting, asked := w.shell("wait", "make wait"), w.shell("asked", "echo asked")
		waiting.When, asked.When = inSubagent, func(r request) bool {
			return inSubagent(r) && os.WriteFile(filepath.Join(w.project, "asked"), nil, 0o600) == nil
		}
		w.model.Script(delegate("agent", "wait", true), waiting, asked)
		w.prompt(w, "delegate")
		w.overBudget()
		w.prompt(w, "go on")

		accepted, rejected := w.model.Take()
		if !w.exists("asked") || len(rejected) > 0 || slices.ContainsFunc(accepted, func(r request) bool { return r.Aside }) {
			w.Fatalf("want a request of the subagent during the sweep, and no summary; %d were rejected", len(rejected))
		}
		own := slices.DeleteFunc(accepted, inSubagent)
		w.shortened(own[len(own)-1])
		log, err := os.ReadFile(filepath.Join(w.root, "claude.log"))
		w.must(err)
		w.contains("the host's log", string(log), "jevctx was sweeping another conversation")
	})
}

// atSweep replaces jevctx by a script that runs a command in place of the sweep event alone.
func atSweep(command string) func(*world) (mend func()) {
	script := `[ "$1" = hook ] || exec JEVCTX "$@"; event=$(cat); case $event in *'"event":"sweep"'*) ` + command + `; exit;; esac; printf %s "$event" | JEVCTX "$@"`
	return replacedBy(strings.ReplaceAll(script, "JEVCTX", os.Getenv(builtVariable)))
}

// jevctx can fail after it has asked for a compaction, with or without having committed the sweep.
func TestClaudeSweepFailsWithoutASummary(t *testing.T) {
	forEach(t, []string{"claude-max"}, func(w *world) {
		w.readEverything()
		w.overBudget()
		for i, fault := range []string{"exit 2", `echo '{"view":{"drop_rows":1}}'`, `printf %s "$event" | JEVCTX "$@" >/dev/null; exit 1`} {
			mend := atSweep(fault)(w)
			id := fmt.Sprint("threshold", i)
			last := w.withoutSummary("while it fails", w.threshold(id))
			mend()
			w.whole(last)
			w.contains("the threshold", last.Results[id].Text, "threshold=.")
		}
		w.shortened(w.withoutSummary("once it is mended"))
	})
}

func TestClaudeStopsSweepsThatKeepFailing(t *testing.T) {
	forEach(t, []string{"claude-max"}, func(w *world) {
		w.keepClaudeRunning()
		w.readEverything()
		w.overBudget()
		mend := atSweep("exit 2")(w)
		for range 3 {
			w.withoutSummary("while it fails")
		}
		mend()
		w.whole(w.withoutSummary("once it is mended"))
		w.contains("/jev", w.slash("/jev"), "sweeps have stopped", "/compact")
		w.slash("/jev on")
		w.shortened(w.withoutSummary("once more"))
		w.lacks("/jev", w.slash("/jev"), "sweeps have stopped")
	})
}

func TestClaudeStopsSweepingWhereTheHostDoesNotCompact(t *testing.T) {
	forEach(t, []string{"claude-max"}, func(w *world) {
		w.env = append(w.env, "DISABLE_AUTO_COMPACT=1")
		w.readEverything()
		w.overBudget()
		last := w.withoutSummary("go on", w.threshold("threshold"))
		w.whole(last)
		w.contains("the threshold", last.Results["threshold"].Text, "threshold=.")
		w.contains("status", w.jevctx("status"), "0 results shortened", "sweeps have stopped", "/compact")
		w.contains("doctor", w.diagnosis().Get("applied").Raw, `"no"`, "sweeps have stopped", "/compact")

		w.compact()
		w.shortened(w.withoutSummary("after /compact"))
	})
}

func TestClaudeStopsSweepingWhereTheHostKeepsTheOldText(t *testing.T) {
	forEach(t, []string{"claude-max"}, func(w *world) {
		// This stands for a host that no longer lets a hook edit the copies.
		const plugin = "home/.claude/skills/jevctx/hooks/sweep.js"
		source, err := os.ReadFile(filepath.Join(w.root, plugin))
		w.must(err)
		w.write(plugin, strings.Replace(string(source), "new Editor(view)", "new Editor({})", 1))
		w.readEverything()
		w.overBudget()
		tried := w.withoutSummary("go on")
		w.whole(tried)
		w.contains("status", w.jevctx("status"), "0 results shortened", "sweeps have stopped", "/compact")

		w.extends(tried, w.withoutSummary("in a new process"))
		w.compact()
		if summaries := w.requests(true); len(summaries) != 1 {
			w.Errorf("/compact asked for %d summaries, want the host's own", len(summaries))
		}
	})
}

// The host holds rows that it makes up, and lets go of others, after each of these.
func TestClaudeSweepsAnUntidyHistory(t *testing.T) {
	t.Parallel()
	for name, upset := range map[string]func(w *world){
		"killed during a call": func(w *world) {
			w.write("project/Makefile", "slow:\n\t@sleep 0.5; touch started; sleep 60\n")
			w.model.Script(w.shell("slow", "make slow"))
			host := w.command(claudeProgram, "-p", "wait", "--resume", w.driver.(*claude).session)
			w.must(host.Start())
			w.eventually("the command runs", func() bool { return w.exists("started") })
			w.must(host.Cancel())
			_ = host.Wait()
		},
		"summarized": func(w *world) {
			w.prompt(w, "/compact mind the notes")
			w.write("project/later", notes("later"))
			w.model.Script(w.read(w, "later", "later"), w.shell("echo", "echo more"))
			w.prompt(w, "read more")
		},
		"parallel calls and an image": func(w *world) {
			var picture bytes.Buffer
			w.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
			w.write("project/picture.png", picture.String())
			both := w.read(w, "picture", "picture.png")
			both.Parallel = []step{w.read(w, "absent", "absent"), w.shell("echo", "echo beside")}
			w.turn("look", both)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "claude-max")
			w.install()
			w.write("project/.claude/settings.json", `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"echo A note at the start."}]}]}}`)
			w.readEverything()
			upset(w)
			// The host's own summary keeps thinking that is then refused, and the host tries again without.
			w.model.Take()
			w.overBudget()
			swept := w.withoutSummary("go on")
			w.contains("the request", swept.Body, "[jevctx hid")
			w.extends(swept, w.withoutSummary("once resumed"))
			w.slash("/jev off")
			w.lacks("the request with jevctx off", w.withoutSummary("with it off").Body, "[jevctx hid")
			w.lacks("status", w.jevctx("status"), "sweeps have stopped")
		})
	}
}
