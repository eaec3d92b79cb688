//go:build hosts && linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestRecallGoesByTheNumbersOfAReadFromAnOffset(t *testing.T) {
	forEach(t, append([]string{"claude"}, editing...), func(w *world) {
		var file strings.Builder
		for n := 1; n <= 500; n++ {
			fmt.Fprintf(&file, "rate_%d = 1\n", n)
		}
		w.write("project/rates.py", file.String())
		read := w.read(w, "read", "rates.py")
		read.Input.(object)["offset"], read.Input.(object)["limit"] = 101, 300
		w.turn("read the rates", read)
		w.imported("rate_150 ")
		match := gjson.Get(w.jevctx("grep", "--json", "rate_150 "), "0")
		recalled := w.lastOfTurn("again", w.callWith("recall", "recall", object{"id": match.Get("id").Str, "lines": "150"})).Results["recall"].Text
		if match.Get("line").Int() != 150 || !strings.HasSuffix(strings.TrimSpace(recalled), "rate_150 = 1") {
			w.Errorf("line 150 was found as %s and recalled as %q", match.Raw, recalled)
		}
	})
}

func TestRecallSearchFollowsClaudeThroughClear(t *testing.T) {
	forEach(t, []string{"claude"}, func(w *world) {
		w.writeBuild(5000)
		search := func(id string) step { return w.callWith(id, "recall_search", object{"pattern": "module_0777"}) }
		w.model.Script(w.shell("old", "make build"), step{Text: "Built."}, search("cleared"), w.shell("new", "make build"), search("again"))
		var prompts []object
		for _, text := range []string{"build it", "/clear", "look for it"} {
			prompts = append(prompts, object{"type": "user", "message": object{"role": "user", "content": text}})
		}
		ended := 0
		w.converse(installed("claude", "@anthropic-ai/claude-code-linux-ARCH/claude"), []string{"-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"},
			func(line gjson.Result) bool {
				if line.Get("type").Str == "result" {
					ended++
				}
				return ended == len(prompts)
			}, prompts...)
		requests := w.requests(false)
		results := requests[len(requests)-1].Results
		w.contains("the search after /clear", results["cleared"].Text, "no match")
		w.contains("the search after a new build", results["again"].Text, ":779: ")
	})
}

func TestCodexWithEveryFolderMoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex")
	w.must(os.Rename(w.home+"/.codex", w.root+"/kept"))
	w.must(os.Symlink(w.root+"/kept", w.home+"/.codex"))
	w.env = append(w.env, "CODEX_HOME="+w.home+"/.codex", "XDG_DATA_HOME="+w.root+"/data", "XDG_CONFIG_HOME="+w.root+"/config")
	w.install()
	w.trustCodexHooks()
	w.jevctx("config", "skills", "search")
	w.writeSkills()
	w.writeNotes("first")
	w.turn("read the notes", w.read(w, "old", "notes.txt"))
	w.contains("doctor", gjson.Get(w.jevctx("doctor", "--json"), `#(host=="codex").trusted.grade`).Str, "yes")
	id := gjson.Get(w.jevctx("grep", "--json", staleLine), "0.id").Str
	results := w.lastOfTurn("fetch it", w.callWith("recall", "recall", object{"id": id}), w.callWith("load", "skill_load", object{"names": []string{"kubernetes"}})).Results
	w.contains("recall", results["recall"].Text, staleLine)
	w.contains("skill_load", results["load"].Text, "The steps of kubernetes.")
}

func TestPluginsLoadFromMovedFolders(t *testing.T) {
	t.Parallel()
	for _, name := range editing {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, name)
			if name == "pi" {
				w.write("home/.pi/agent/settings.json", `{"sessionDir":"~/history"}`)
				w.must(os.Rename(w.home+"/.pi/agent", w.home+"/profile"))
				w.env = append(w.env, "PI_CODING_AGENT_DIR=~/profile")
			} else {
				w.must(os.Rename(w.home+"/.config/opencode", w.home+"/profile"))
				w.env = append(w.env, "OPENCODE_CONFIG_DIR="+w.home+"/profile")
			}
			w.install()
			w.contains("the tools", strings.Join(w.lastOfTurn("hello").Tools, " "), "recall_search")
			if name == "pi" {
				w.jevctx("import", "--store", w.root+"/second")
			}
		})
	}
}
