//go:build hosts && linux

package e2e

import "testing"

func (w *world) callWith(id, name string, input object) step {
	return w.tool(id, name, func(request) any { return input })
}

func TestCodexIsGivenOnlyItsOwnSkills(t *testing.T) {
	forEach(t, []string{"codex"}, func(w *world) {
		w.jevctx("config", "skills", "search")
		w.write("home/.codex/skills/origami/SKILL.md", "---\ndescription: Fold paper cranes.\n---\nCrease the diagonal first.\n")
		w.write("home/.claude/skills/kirigami/SKILL.md", "---\ndescription: Cut and fold paper.\n---\n")
		results := w.lastOfTurn("begin",
			w.callWith("search", "skill_search", object{"task": "fold a paper crane"}),
			w.callWith("load", "skill_load", object{"names": []string{"Origami"}}),
			w.callWith("malformed", "skill_load", object{"names": []string{" "}})).Results
		w.contains("skill_search", results["search"].Text, "- origami (")
		w.lacks("skill_search", results["search"].Text, "kirigami")
		w.contains("skill_load", results["load"].Text, "Crease the diagonal first.")
		w.contains("a malformed call", results["malformed"].Text, "names[]")
	})
}

func TestRecallSearchFindsWhatThisTurnHid(t *testing.T) {
	forEach(t, append([]string{"claude"}, editing...), func(w *world) {
		w.writeBuild(5000)
		results := w.lastOfTurn("build it", w.shell("build", "make build"), w.callWith("search", "recall_search", object{"pattern": "module_0777"})).Results
		w.contains("recall_search", results["search"].Text, markerID(results["build"].Text)+":779: ")
	})
}
