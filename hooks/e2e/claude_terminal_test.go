//go:build hosts && linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// terminalClaude is Claude Code in a private tmux, whose screen can be read as a user would.
type terminalClaude struct {
	*claude
	w *world
}

// openTerminal starts Claude Code's own interface, in the session so far if there is one.
func (w *world) openTerminal() *terminalClaude {
	if _, err := exec.LookPath("tmux"); err != nil {
		w.Skip("tmux is not installed")
	}
	w.write("home/.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding":true,"customApiKeyResponses":{"approved":["dummy"]},
		"projects":{%q:{"hasTrustDialogAccepted":true}}}`, w.project))
	// Otherwise the host offers auto mode in a dialog.
	w.write("project/.claude/settings.local.json", `{"permissions":{"disableAutoMode":"disable"}}`)
	w.env = append(w.env, "LANG=C.UTF-8", "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION=0")
	c := &terminalClaude{w.driver.(*claude), w}
	w.driver = c
	c.tmux("new-session", "-d", "-x", "200", "-y", "150", "sh")
	w.Cleanup(func() { c.tmux("kill-server") })
	c.start()
	return c
}

func (c *terminalClaude) tmux(args ...string) string {
	return c.w.run("tmux", append([]string{"-S", filepath.Join(c.w.root, "tmux"), "-f", os.DevNull}, args...)...)
}

func (c *terminalClaude) screen() string { return c.tmux("capture-pane", "-p") }

func (c *terminalClaude) shows(text string) {
	c.w.Helper()
	c.w.eventually("the screen shows "+text, func() bool {
		screen := c.screen()
		c.w.write("screen", screen)
		return strings.Contains(screen, text)
	})
}

func (c *terminalClaude) start() {
	line := fmt.Sprintf("clear; '%s' --permission-mode acceptEdits", claudeProgram)
	if paths := c.w.transcriptPaths(); len(paths) > 0 {
		line += " --resume " + strings.TrimSuffix(filepath.Base(paths[0]), ".jsonl")
	}
	c.tmux("send-keys", line+"; echo the host has $(echo ended)", "Enter")
	c.w.eventually("the host is ready", func() bool {
		screen := c.screen()
		return strings.Contains(screen, "accept edits on") && !strings.Contains(screen, "the host has ended")
	})
}

func (c *terminalClaude) restart() {
	c.send("/exit")
	c.shows("the host has ended")
	c.start()
}

// press pauses after a key, since the host takes keys that come together for a paste.
func (c *terminalClaude) press(key ...string) {
	c.tmux(append([]string{"send-keys"}, key...)...)
	time.Sleep(400 * time.Millisecond)
}

func (c *terminalClaude) send(text string) {
	c.tmux("send-keys", "-l", text)
	// What has been drawn has been read, so Enter will not come together with it.
	typed := regexp.MustCompile(`(?m)^❯.` + regexp.QuoteMeta(text[:min(len(text), 40)]))
	c.w.eventually("the screen shows what was typed", func() bool {
		screen := c.screen()
		c.w.write("screen", screen)
		lastPrompt := max(strings.LastIndex(screen, "\n❯"), 0)
		return typed.MatchString(screen[lastPrompt:])
	})
	c.press("Enter")
}

// awaitEnd waits for the line with which the host closes the turn of a reply.
func (c *terminalClaude) awaitEnd(reply string) {
	c.w.Helper()
	c.w.eventually("the turn has ended", func() bool {
		_, after, _ := strings.Cut(c.screen(), reply)
		return strings.Contains(after, "· done")
	})
}

// take has the model take the steps, and returns the turn's last request.
func (c *terminalClaude) take(prompt string, steps ...step) request {
	c.w.Helper()
	c.w.model.Script(append(steps, step{Text: "Finished " + prompt})...)
	c.send(prompt)
	c.awaitEnd("Finished " + prompt)
	requests := c.w.requests(false)
	return requests[len(requests)-1]
}

// work edits a file and reads enough for a sweep, in two turns.
func (c *terminalClaude) work() {
	w := c.w
	w.jevctx("config", "buffer", "1")
	w.writeNotes("first")
	w.write("project/other", notes("other"))
	c.take("reading", w.read(w, "old", "notes.txt"), w.read(w, "other", "other"))
	write := object{"file_path": filepath.Join(w.project, "made"), "content": "a line of the diff\n"}
	c.take("editing", step{CallID: "edit", Tool: "Write", Input: write})
}

// rewindTo restores code and conversation to before a prompt, by the entry that offers code.
func (c *terminalClaude) rewindTo(prompt string) {
	c.w.Helper()
	c.send("/rewind")
	c.shows("Restore the code")
	chosen := regexp.MustCompile(`❯ ` + prompt + ` *\n\s*made`)
	c.w.eventually("an entry offers to restore the code", func() bool {
		c.press("Up")
		_, list, _ := strings.Cut(c.screen(), "Restore the code")
		return chosen.MatchString(list)
	})
	c.press("Enter")
	c.shows("Restore code and conversation")
	c.press("Enter")
	c.w.eventually("the file is gone", func() bool { return !c.w.exists("made") })
	// The host puts the prompt back for editing.
	c.shows("─\n❯\u00a0" + prompt)
	c.press("C-u")
}

func TestClaudeKeepsItsCheckpointsByDefault(t *testing.T) {
	forEach(t, []string{"claude", "claude-pro"}, func(w *world) {
		c := w.openTerminal()
		c.work()
		w.overBudget()
		if last := c.take("later"); c.plan == "" {
			w.shortened(last)
			c.shows("jevctx ")
		}
		c.restart()
		c.rewindTo("editing")
		c.take("afresh")
	})
}

func TestClaudeSweepsInATerminal(t *testing.T) {
	forEach(t, []string{"claude-max"}, func(w *world) {
		w.write("project/.claude/settings.json", `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"echo House $(echo rules); date +%N"}]}]}}`)
		c := w.openTerminal()
		c.work()
		w.overBudget()
		swept := c.take("later")
		w.shortened(swept)
		if copies := strings.Count(swept.Body, "House rules"); copies != 1 {
			w.Errorf("the context of the user's SessionStart hook was sent %d times", copies)
		}
		_, redrawn, _ := strings.Cut(c.screen(), "sweeping")
		w.contains("the screen after the first notice", redrawn, "Finished reading", "because")
		w.lacks("the confirmation of an edit", swept.Results["edit"].Text, "[jevctx")

		// The model refuses thinking that was signed over the whole results.
		c.rewindTo("editing")
		c.take("afresh")
		c.send("/jev observe")
		c.shows("mode is observe for this session.")
	})
}

func TestClaudeTakesTypingDuringASweep(t *testing.T) {
	forEach(t, []string{"claude-max"}, func(w *world) {
		// Another plugin holds up the first copy until a second prompt has been typed.
		const other = "home/.claude/skills/other/"
		w.write(other+".claude-plugin/plugin.json", `{"name":"other"}`)
		w.write(other+"hooks/hooks.json", `{"modules":["./register.js"]}`)
		w.write(other+"hooks/register.js", `export const register = (on) => {
			on("session.append", { door: "compaction" }, async ($, e, next) => {
				await $.process.run(["make", "hold"]);
				return next(e);
			});
		};`)
		w.write("project/Makefile", "hold:\n\t@touch sweeping; until [ -e typed ]; do sleep 0.1; done\n")
		c := w.openTerminal()
		c.work()
		w.overBudget()
		w.model.Script(step{Text: "Finished both", When: func(r request) bool { return strings.Contains(r.Body, "and this too") }})
		c.send("later")
		w.eventually("the sweep starts", func() bool { return w.exists("sweeping") })
		c.send("and this too")
		w.write("project/typed", "")
		c.awaitEnd("Finished both")
		c.send("/jev off")
		c.shows("mode is off")
		w.whole(c.take("with it off"))
		w.lacks("the screen", c.screen(), "sweeps have stopped")
	})
}

func TestClaudeCompactInATerminalClaimsNoCutBeforeItComes(t *testing.T) {
	forEach(t, []string{"claude-max", "claude-pro"}, func(w *world) {
		c := w.openTerminal()
		c.work()
		c.send("/compact")
		if c.sweeps == "" {
			w.eventually("the host summarizes", func() bool { return len(w.requests(true)) > 0 })
			return
		}
		c.shows("will sweep with your next prompt")
		w.lacks("the screen", c.screen(), "Compacted", "jevctx saved")
		w.shortened(c.take("later"))
	})
}

func TestClaudeOffersASweepOnceAfterABreak(t *testing.T) {
	forEach(t, []string{"claude-pro"}, func(w *world) {
		const offer = "now is the time for /jev sweep"
		w.readEverything()
		w.jevctx("config", "cache-ttl", "1s")
		c := w.openTerminal()
		c.shows(offer)
		w.whole(c.take("later"))
		c.restart()
		w.whole(c.take("later still"))
		if offers := strings.Count(c.screen(), offer); offers > 1 {
			w.Errorf("the screen has %d offers", offers)
		}
	})
}

func TestInstallAsksAboutSweepsOnce(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]string{"y": "on", "c": "cold", "": "auto"} {
		w := newWorld(t, "claude-pro")
		install := func() string {
			command := w.command("script", "--quiet", "--command", "jevctx install claude", os.DevNull)
			command.Stdin = strings.NewReader(answer + "\n")
			screen, err := command.Output()
			w.must(err)
			return string(screen)
		}
		w.contains("the first install", install(), "/rewind", "Sweep that way?", "Route ")
		w.contains("the setting", w.jevctx("config", "sweeps"), want)
		w.lacks("the second install", install(), "Sweep that way?")
	}
}
