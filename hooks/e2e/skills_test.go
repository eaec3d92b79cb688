//go:build hosts && linux

package e2e

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Each skill's description says where it is kept, so a request shows which of them the host found and chose.
func TestSkillsListIsWhatTheHostOffers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		folders string
		files   map[string]string
	}{
		"claude": {
			`home/.claude/skills/both project/.claude/skills/both project/.claude/skills/own home/.claude/skills/group/deep home/.agents/skills/foreign
			home/.claude/skills/p/skills/inner market/kit/skills/usual market/kit/extra/listed market/kit/unlisted/x market/skills/picked market/skills/unpicked market/solo`,
			map[string]string{
				"home/.claude/skills/p/.claude-plugin/plugin.json": `{"name":"p"}`,
				"home/.claude/commands/git/commit.md":              "kept-in:commands;",
				"market/kit/.claude-plugin/plugin.json":            `{"name":"kit","skills":"./extra/"}`,
				"market/.claude-plugin/marketplace.json": `{"name":"m","owner":{"name":"o"},"plugins":[{"name":"kit","source":"./kit"},{"name":"solo","source":"./solo"},
					{"name":"pick","source":"./","strict":false,"skills":["./skills/picked"]}]}`,
			},
		},
		"pi": {
			`home/.pi/agent/skills/both project/.pi/skills/both home/.agents/skills/shared project/.agents/skills/shared home/.claude/skills/foreign
			home/team/listed home/team/old-one home/team/old-kept home/.pi/agent/skills/listed home/.pi/agent/skills/off home/pack/lib/packed home/pack/lib/left`,
			map[string]string{
				"home/pack/package.json":       `{"pi":{"skills":["./lib"]}}`,
				"home/.pi/agent/settings.json": `{"skills":["~/team","!old-*","+~/team/old-kept","-skills/off"],"packages":[{"source":"~/pack","skills":["!left"]}]}`,
			},
		},
		"opencode": {
			`home/.config/opencode/skills/both project/.opencode/skills/both home/.config/opencode/skills/mixed project/.claude/skills/mixed
			home/.agents/skills/shared project/.claude/skills/shared home/team/listed project/.opencode/skills/listed home/team/denied home/.pi/agent/skills/foreign`,
			map[string]string{"project/opencode.jsonc": `{"skills":["~/team"],"permissions":[{"action":"skill","resource":"den*","effect":"deny"}]}`},
		},
		"opencode-v1": {
			`home/.config/opencode/skills/user project/.opencode/skill/own project/.claude/skills/shared home/team/listed home/team/denied`,
			map[string]string{"project/opencode.jsonc": `{"skills":{"paths":["~/team"]},"permission":{"skill":{"den*":"deny"}}}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, name)
			for folder := range strings.FieldsSeq(c.folders) {
				w.write(folder+"/SKILL.md", "---\nname: "+filepath.Base(folder)+"\ndescription: kept-in:"+folder+";\n---\nSteps.\n")
			}
			for path, text := range c.files {
				w.write(path, text)
			}
			if name == "claude" {
				program := installed("claude", "@anthropic-ai/claude-code-linux-ARCH/claude")
				w.run(program, "plugin", "marketplace", "add", filepath.Join(w.root, "market"))
				for _, plugin := range []string{"kit@m", "solo@m", "pick@m"} {
					w.run(program, "plugin", "install", plugin)
				}
			}
			places := func(text string) []string {
				return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`kept-in:[^;]+`).FindAllString(text, -1))))
			}
			offered, listed := places(w.lastOfTurn("hello").Body), places(w.jevctx("skills", "list", "--json", "--host", w.host()))
			if len(offered) == 0 || !slices.Equal(offered, listed) {
				t.Errorf("the host offers\n%v\nand jevctx lists\n%v", offered, listed)
			}
		})
	}
}

func TestClaudesRulesAndPlaceholdersHoldForSkillLoad(t *testing.T) {
	forEach(t, []string{"claude"}, func(w *world) {
		w.writeSkills()
		w.write("project/.claude/settings.json", `{"permissions":{"deny":["Skill(kubernetes)"]}}`)
		w.write("home/.claude/skills/fix/SKILL.md", "---\ndescription: d\n---\nFix <$ARGUMENTS> with ${CLAUDE_SKILL_DIR}/run.\n")
		w.jevctx("config", "skills", "search")
		results := w.lastOfTurn("hello",
			w.callWith("search", "skill_search", object{"task": "a pod keeps crashing"}),
			w.callWith("load", "skill_load", object{"names": []string{"kubernetes", "fix"}, "arguments": "#12"})).Results
		w.lacks("the tools' results", results["search"].Text+results["load"].Text, "Helm", "The steps of kubernetes.")
		w.contains("skill_load", results["load"].Text, "Fix <#12> with "+w.home+"/.claude/skills/fix/run.")
	})
}
