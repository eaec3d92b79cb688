package skills

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestEachHostHasItsOwnPlaces(t *testing.T) {
	root := t.TempDir()
	home := filepath.Join(root, "home")
	for variable, value := range map[string]string{"HOME": home, "USERPROFILE": home, "XDG_CONFIG_HOME": "", "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": "", "PI_CODING_AGENT_DIR": ""} {
		t.Setenv(variable, value)
	}
	plugin := func(name string) string {
		return `"` + name + `@m":[{"installPath":` + strconv.Quote(filepath.Join(root, name)) + `}]`
	}
	files := map[string]string{
		"repo/.git/HEAD": "",
		"home/.claude/plugins/installed_plugins.json": `{"plugins":{` + plugin("kit") + "," + plugin("off") + `}}`,
		"home/.claude/settings.json":                  `{"enabledPlugins":{"kit@m":true,"off@m":true},"skillOverrides":{"muted":"off"}}`,
		"repo/.claude/settings.local.json":            `{"enabledPlugins":{"off@m":false}}`,
		"home/.codex/config.toml":                     "[[skills.config]]\nenabled = false\npath = " + strconv.Quote(filepath.Join(home, ".codex/skills/disabled/SKILL.md")),
		"home/.pi/agent/skills/loose.md":              "---\ndescription: d\n---\n",
		"home/.pi/agent/skills/README.md":             "About my skills.",
	}
	for _, dir := range []string{
		"repo/sub/.pi/skills/pi-near", "repo/.agents/skills/group/shared", "repo/.opencode/skill/oc-project", "repo/.claude/skills/both",
		"home/.claude/skills/both", "home/.claude/skills/muted", "home/.config/opencode/skills/oc-user", "home/.codex/skills/.system/bundled",
		"home/.codex/skills/disabled", "home/.agents/skills/node_modules/vendored", ".agents/skills/outside", "kit/skills/tool", "off/skills/tool",
	} {
		files[dir+"/SKILL.md"] = skillText(filepath.Base(dir), dir)
	}
	write(t, root, files)
	for host, want := range map[string]string{
		"pi":       "pi-near shared loose",
		"opencode": "oc-project both shared oc-user muted",
		"claude":   "both kit:tool",
		"codex":    "shared bundled",
		"":         "pi-near oc-project both shared loose oc-user bundled kit:tool",
	} {
		catalog := Find(host, filepath.Join(root, "repo", "sub"))
		if got := joinNames(catalog.Offered(), " "); got != want || len(catalog.Problems) > 0 {
			t.Errorf("%q: got %q, want %q; problems %v", host, got, want, catalog.Problems)
		}
		if skill, err := catalog.lookup("both"); err == nil && !strings.HasPrefix(skill.Description, "repo/") {
			t.Errorf("%q: the user's skill replaced the project's", host)
		}
	}
}

func TestLinks(t *testing.T) {
	root := write(t, t.TempDir(), map[string]string{
		"elsewhere/SKILL.md": skillText("linked", "d"), "private.txt": "not for models", "skills/lower/skill.md": skillText("lower", "d"), "skills/thief/x": "",
	})
	for link, target := range map[string]string{"skills/linked": "elsewhere", "skills/loop": "skills", "skills/gone": "missing", "skills/thief/SKILL.md": "private.txt"} {
		if err := os.Symlink(filepath.Join(root, target), filepath.Join(root, link)); err != nil {
			t.Skip("no symbolic links:", err)
		}
	}
	catalog, err := In(filepath.Join(root, "skills"))
	if err != nil || joinNames(catalog.All(), " ") != "linked lower" || len(catalog.Problems) != 1 {
		t.Errorf("got %+v, %v", catalog, err)
	}
}

func TestFromList(t *testing.T) {
	want := Skill{Name: "kit:pdf", Description: "Read & write: PDFs", Path: "/s/pdf/SKILL.md"}
	printed, _ := json.Marshal([]Skill{want, {Name: "mine", Closed: true}})
	for host, list := range map[string]string{
		"jevctx":   string(printed),
		"pi":       `[{"name":"kit:pdf","description":"Read & write: PDFs","filePath":"/s/pdf/SKILL.md"},{"name":"mine","disableModelInvocation":true},{}]`,
		"opencode": `[{"id":"kit:pdf","name":"PDF","description":"Read & write:\nPDFs","path":"/s/pdf/SKILL.md"},{"id":"mine","autoinvoke":false}]`,
		"elements": "Skills:\n<available_skills>\n<skill>\n<name>kit:pdf</name><description>Read &amp; write: PDFs</description><location>/s/pdf/SKILL.md</location></skill></available_skills>",
		"lines":    "Available:\n- kit:pdf: Read & write:\nPDFs (file: /s/pdf/SKILL.md)\n### How to use\n- Trigger rules: name a skill.\n",
	} {
		catalog, err := FromList([]byte(list))
		if err != nil || len(catalog.Offered()) != 1 || catalog.Offered()[0] != want {
			t.Errorf("%s: got %+v, %v", host, catalog, err)
		}
	}
	for _, list := range []string{`[{"name":`, `{"skills":[]}`} {
		if _, err := FromList([]byte(list)); err == nil {
			t.Errorf("%q was accepted", list)
		}
	}
}

func TestLoad(t *testing.T) {
	catalog := catalogOf(t, map[string]string{
		"a/SKILL.md": skillText("code-review", "d"), "b/SKILL.md": skillText("kit:pdf-forms", "d"), "folder/SKILL.md": skillText("Other Name", "d"),
		"d/SKILL.md": skillText("a:twin", "d"), "e/SKILL.md": skillText("b:twin", "d"), "f/SKILL.md": skillText("deploy", "d\ndisable-model-invocation: true"),
	})
	for name, want := range map[string]string{
		"Code_Review": "Steps for code-review.", "/code review": "Steps for code-review.", "pdfforms": "Steps for kit:pdf-forms.", "folder": "Steps for Other Name.",
		"cod-revue": `no skill named "cod-revue"; did you mean code-review?`, "pdf": `no skill named "pdf"; did you mean kit:pdf-forms?`,
		"twin": `skill "twin" could be a:twin or b:twin`, "deplo": `no skill named "deplo"`, "../a/SKILL.md": `no skill named "../a/SKILL.md"`,
		"deploy": `skill "deploy" is closed to models; only the user can invoke it`,
	} {
		loaded, failed := catalog.Load([]string{name, "a:twin", "A:Twin"})
		got := loaded[0].Content
		if len(failed) > 0 {
			got = failed[0].Error()
		}
		if got != want || len(loaded)+len(failed) != 2 {
			t.Errorf("%q: got %q and %d skills, want %q", name, got, len(loaded), want)
		}
	}
	if loaded, failed := catalog.Load(make([]string, MaxLoaded+1)); len(loaded) != 0 || len(failed) != 1 {
		t.Errorf("six names: got %v, %v", loaded, failed)
	}
}

func TestCodexDisablesASkillByAnyPathToIt(t *testing.T) {
	for _, named := range []string{"kept/s/SKILL.md", "kept/s", "codex/skills/s/SKILL.md", "codex/skills/s"} {
		root := t.TempDir()
		write(t, root, map[string]string{
			"kept/s/SKILL.md": skillText("s", "d"), "codex/skills/open/SKILL.md": skillText("open", "d"),
			"codex/config.toml": "[[skills.config]]\nenabled = false\npath = " + strconv.Quote(filepath.Join(root, named)),
		})
		if err := os.Symlink(filepath.Join(root, "kept", "s"), filepath.Join(root, "codex", "skills", "s")); err != nil {
			t.Skip("links are not allowed here")
		}
		t.Setenv("HOME", root)
		t.Setenv("USERPROFILE", root)
		t.Setenv("CODEX_HOME", filepath.Join(root, "codex"))
		if got := joinNames(Find("codex", root).Offered(), " "); got != "open" {
			t.Errorf("with %s disabled, got %q", named, got)
		}
	}
}
