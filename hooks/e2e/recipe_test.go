//go:build hosts && linux

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// A recipe is a loop around one of the examples in docs/proxy.md. Each turn is a new process, which keeps its history in a file.
type recipe struct {
	plainTools
	program, file string
}

var loops = map[string]string{
	"js": `
const [fs, processes] = [await import("node:fs"), await import("node:child_process")];
const messages = fs.existsSync("history.json") ? JSON.parse(fs.readFileSync("history.json")) : [];
for (let content = process.argv[2]; content.length > 0; ) {
  messages.push({ role: "user", content });
  const reply = await send({ model: "claude-opus-5-6", max_tokens: 4096, tools: [{ name: "bash", input_schema: { type: "object" } }], messages });
  messages.push({ role: "assistant", content: reply.content });
  content = reply.content.filter((block) => block.type === "tool_use").map(({ id, input }) => (
    { type: "tool_result", tool_use_id: id, content: processes.execSync(input.command, { encoding: "utf8" }) }));
}
fs.writeFileSync("history.json", JSON.stringify(messages));
`,
	"python": `
import sys
messages = json.load(open("history.json")) if os.path.exists("history.json") else []
content = sys.argv[1]
while content:
    messages.append({"role": "user", "content": content})
    reply = send({"model": "claude-opus-5-6", "max_tokens": 4096, "tools": [{"name": "bash", "input_schema": {"type": "object"}}], "messages": messages})
    messages.append({"role": "assistant", "content": reply["content"]})
    content = [{"type": "tool_result", "tool_use_id": block["id"], "content": subprocess.getoutput(block["input"]["command"])}
               for block in reply["content"] if block["type"] == "tool_use"]
with open("history.json", "w") as file:
    json.dump(messages, file)
`,
}

func (*recipe) configure(w *world) { w.useSDKs() }

func (r *recipe) prompt(w *world, text string) { w.run(r.program, "../"+r.file, text) }

func (*recipe) shell(id, command string) step {
	return step{CallID: id, Tool: "bash", Input: object{"command": command}}
}

func (r *recipe) read(_ *world, id, file string) step { return r.shell(id, "cat "+file) }

func TestTheExamplesForYourOwnLoop(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/proxy.md")
	examples := regexp.MustCompile("(?s)```(js|python)\n(.*?)(?:(?://|#) At the end: (.*?))?```").FindAllStringSubmatch(string(page), -1)
	if len(examples) != 2 {
		t.Fatalf("the page has %d examples: %v", len(examples), err)
	}
	for _, example := range examples {
		language, code, ending := example[1], example[2], example[3]
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			w, agent := newWorld(t, "recipe"), map[string]*recipe{"js": {program: "node", file: "agent.mjs"}, "python": {program: "/usr/bin/python3", file: "agent.py"}}[language]
			w.driver = agent
			w.write(agent.file, strings.ReplaceAll(code, "https://api.anthropic.com", w.model.URL)+loops[language]+ending)

			w.writeBuild(5000)
			pruned := w.lastOfTurn("build it", w.shell("build", "make build")).Results["build"].Text
			w.contains("the pruned log", pruned, earlyError, "run the tool again")
			w.lacks("the pruned log", pruned, progress, "recall")

			swept := w.sweep()
			id := markerID(swept[0].Results["old"].Text)
			w.extends(swept[0], swept[1], w.lastOfTurn("go on"))
			if bill := w.model.Bill(); bill.CacheRead == 0 {
				t.Errorf("nothing was read from the cache: %+v", bill)
			}
			w.contains("the stored text", w.jevctx("show", id), staleLine)
			w.jevctx("restore", id)
			w.whole(w.lastOfTurn("once restored"))
			w.branches(1)
		})
	}
}
