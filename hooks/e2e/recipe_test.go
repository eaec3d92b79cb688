//go:build hosts && linux

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// recipe is an agent without a plugin: the script in docs/hosts.md.
type recipe struct{ plainTools }

func (recipe) configure(w *world) {
	page, err := os.ReadFile("../../docs/hosts.md")
	w.must(err)
	w.write("agent.mjs", string(regexp.MustCompile("(?s)```js\n(.*?)```").FindSubmatch(page)[1]))
	w.env = append(w.env, "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL="+w.model.URL)
}

func (recipe) prompt(w *world, text string) { w.run("node", "../agent.mjs", text) }

func (recipe) shell(id, command string) step {
	return step{CallID: id, Tool: "bash", Input: object{"command": command}}
}

func (r recipe) read(_ *world, id, file string) step { return r.shell(id, "cat "+file) }

func TestRecipeForAnyOtherAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "recipe")
	w.writeBuild(5000)
	pruned := w.lastOfTurn("build it", w.shell("build", "make build")).Results["build"].Text
	w.contains("the pruned log", pruned, earlyError)
	w.lacks("the pruned log", pruned, progress)

	swept := w.sweep()
	id := markerID(swept[0].Results["old"].Text)
	resumed := w.turn("fetch it", w.shell("recall", "jevctx show "+id))
	w.extends(swept[0], swept[1], resumed[0], resumed[1])
	if !strings.Contains(resumed[1].Results["recall"].Text, staleLine) {
		t.Errorf("the recalled text is:\n%s", abridged(resumed[1].Results["recall"].Text))
	}
	w.jevctx("restore", id)
	w.whole(w.lastOfTurn("once restored"))
}
