package skills

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/objects/testhome"
)

// newMachine makes a home and a repository, with a skill in each of the folders, and returns their root.
// A skill's description is its folder. ROOT in a file stands for the root.
func newMachine(t *testing.T, folders string, files map[string]string) string {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OPENCODE_") || slices.Contains([]string{"XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR"}, name) {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", filepath.Join(root, "home"))
	t.Setenv("USERPROFILE", filepath.Join(root, "home"))
	all := map[string]string{"repo/.git/HEAD": ""}
	for path, text := range files {
		all[path] = strings.ReplaceAll(text, "ROOT", filepath.ToSlash(root))
	}
	for folder := range strings.FieldsSeq(folders) {
		all[folder+"/SKILL.md"] = skillText(filepath.Base(folder), folder)
	}
	return write(t, root, all)
}

func TestEachHostHasItsOwnPlaces(t *testing.T) {
	root := newMachine(t, `repo/sub/.pi/skills/pi-near repo/.agents/skills/group/shared repo/.opencode/skill/oc-project repo/.claude/skills/both
		home/.claude/skills/both home/.claude/skills/muted home/.config/opencode/skills/oc-user home/.codex/skills/.system/bundled
		home/.agents/skills/node_modules/vendored .agents/skills/outside kit/skills/tool off/skills/tool`, map[string]string{
		"home/.claude/plugins/installed_plugins.json": `{"plugins":{"kit@m":[{"installPath":"ROOT/kit"}],"off@m":[{"installPath":"ROOT/off"}]}}`,
		"home/.claude/settings.json":                  `{"enabledPlugins":{"kit@m":true,"off@m":true},"skillOverrides":{"muted":"off"}}`,
		"repo/.claude/settings.local.json":            `{"enabledPlugins":{"off@m":false}}`,
		"home/.pi/agent/skills/loose.md":              "---\ndescription: d\n---\n",
		"home/.pi/agent/skills/README.md":             "About my skills.",
	})
	for host, want := range map[string]string{
		"pi":       "pi-near shared loose",
		"opencode": "oc-project oc-user shared both muted",
		"claude":   "both kit:tool",
		"codex":    "shared bundled",
		"":         "pi-near shared oc-project both loose oc-user kit:tool bundled",
	} {
		catalog := Find(host, filepath.Join(root, "repo", "sub"))
		if got := joinNames(catalog.Offered(), " "); got != want || len(catalog.Problems) > 0 {
			t.Errorf("%q: got %q, want %q; problems %v", host, got, want, catalog.Problems)
		}
		if skill, err := catalog.lookup("both"); err == nil && strings.HasPrefix(skill.Description, "home/") != (host == "claude") {
			t.Errorf("%q chose %s; only Claude Code prefers the user's skill", host, skill.Description)
		}
	}
}

func TestSettingsAndManifestsAddAndRemoveSkills(t *testing.T) {
	const installed = `{"plugins":{"kit@m":[{"installPath":"ROOT/kit"}]}}`
	for _, c := range []struct {
		host, folders string
		files         map[string]string
		want          string
	}{
		{"claude", "kit/skills/a kit/extra/b kit/more/c kit/unlisted/d outside/e", map[string]string{
			"home/.claude/plugins/installed_plugins.json": installed, "home/.claude/settings.json": "\uFEFF" + `{"enabledPlugins":{"kit@m":true}}`,
			"kit/.claude-plugin/plugin.json": `{"name":"k","skills":["./extra/b","./more/","../outside"]}`, "kit/commands/f.md": "Do it.",
		}, "k:a k:b k:c k:f"},
		{"claude", "home/.claude/skills/group/deep home/.claude/skills/p/skills/a", map[string]string{
			"home/.claude/skills/p/.claude-plugin/plugin.json": `{"name":"p"}`, "repo/.claude/commands/git/commit.md": "Commit.",
			"home/.claude/skills/folder/SKILL.md": skillText("other", "d"), "home/.claude/skills/later/SKILL.md": skillText("later", "d\npaths: src/**"),
		}, "folder git:commit p:a"},
		{"pi", "home/team/a home/team/b home/team/old-c home/team/old-d repo/mine/e home/.pi/agent/skills/f home/.agents/skills/g", map[string]string{
			"home/.pi/agent/settings.json": `{"skills":["~/team","!old-*","+~/team/old-d","-skills/f","one.md"]}`, "home/.pi/agent/one.md": skillText("one", "d"),
			"repo/.pi/settings.json": `{"skills":["../mine"]}`,
		}, "e a b old-d one g"},
		{"pi", "home/.pi/agent/npm/node_modules/@o/p/lib/a home/.pi/agent/git/example.com/o/r/skills/b local/skills/c local/skills/d none/skills/e", map[string]string{
			"home/.pi/agent/npm/node_modules/@o/p/package.json": `{"pi":{"skills":["./lib"]}}`,
			"home/.pi/agent/settings.json":                      `{"packages":["npm:@o/p@1.0","git:git@example.com:o/r.git@v1",{"source":"ROOT/local","skills":["!d"]},{"source":"ROOT/none","skills":[]}]}`,
		}, "a b c"},
		{"pi", "repo/.pi/skills/a repo/.agents/skills/b home/.agents/skills/c", map[string]string{"home/.pi/agent/settings.json": `{"defaultProjectTrust":"never"}`}, "c"},
		{"opencode", "home/team/a repo/docs/b", map[string]string{
			"home/.config/opencode/opencode.jsonc": "// mine\n" + `{"skills":{"paths":["~/team",]}}`, "repo/opencode.json": `{"skills":["docs","https://example.com"]}`,
		}, "b a"},
		{"codex", "home/.codex/skills/.system/a home/.codex/plugins/cache/m/k/1.9.0/skills/b home/.codex/plugins/cache/m/k/1.10.0/x/c home/.codex/plugins/cache/m/off/local/skills/d", map[string]string{
			"home/.codex/config.toml": "skills.bundled.enabled = false\n[plugins.'k@m']\nenabled = true\n[plugins.'off@m']\nenabled = false\n",
			"home/.codex/plugins/cache/m/k/1.10.0/.codex-plugin/plugin.json": `{"name":"k","skills":"./x/"}`,
		}, "k:c"},
		{"codex", "repo/.agents/skills/twin home/.agents/skills/twin", map[string]string{
			"home/.codex/config.toml": "[[skills.config]]\nenabled = false\npath = 'ROOT/repo/.agents/skills/twin/SKILL.md'",
		}, "twin"},
	} {
		catalog := Find(c.host, filepath.Join(newMachine(t, c.folders, c.files), "repo"))
		if got := joinNames(catalog.Offered(), " "); got != c.want || len(catalog.Problems) > 0 {
			t.Errorf("%s: got %q, want %q; problems %v", c.host, got, c.want, catalog.Problems)
		}
	}
}

func TestWhatTheUserDeniedCannotBeLoaded(t *testing.T) {
	const claude, openCode = "repo/.claude/settings.local.json", "repo/opencode.json"
	for _, c := range []struct{ host, file, text, want string }{
		{"claude", claude, `{"permissions":{"deny":["Skill(deploy)"],"allow":["Skill(deploy)"]}}`, "deploy-web review"},
		{"claude", "home/.claude/settings.json", `{"permissions":{"deny":["Bash(deploy)","Skill(/review)"]}}`, "deploy deploy-web"},
		{"claude", claude, `{"permissions":{"deny":["Skill(deploy *)"]}}`, "review"},
		{"claude", claude, `{"permissions":{"deny":["Skill(deploy:*)"]}}`, "review"},
		{"claude", claude, `{"permissions":{"deny":["Skill(skill:deploy-*)"],"ask":["Skill(review)"]}}`, "deploy"},
		{"claude", claude, `{"permissions":{"deny":["Skill"]}}`, ""},
		{"opencode", openCode, `{"permission":{"skill":{"*":"deny","deploy*":"allow","*-web":"ask"}}}`, "deploy"},
		{"opencode", openCode, `{"permission":{"skill":"deny"}}`, ""},
		{"opencode", openCode, `{"permission":"deny"}`, ""},
		{"opencode", openCode, `{"tools":{"skill":false}}`, ""},
		{"opencode", openCode, `{"permissions":[{"action":"*","resource":"*","effect":"ask"},{"action":"skill","resource":"deploy-???","effect":"deny"}]}`, "deploy review"},
		{"codex", "home/.codex/config.toml", "[[skills.config]]\nname = 'deploy'\nenabled = false", "deploy-web review"},
	} {
		kind := map[bool]string{true: "home/.agents/skills/", false: "home/.claude/skills/"}[c.host == "codex"]
		dir := filepath.Join(newMachine(t, kind+"deploy "+kind+"deploy-web "+kind+"review", map[string]string{c.file: c.text}), "repo")
		catalogs := []*Catalog{Find(c.host, dir), Find("", dir)}
		if c.host == "claude" {
			catalogs = append(catalogs, InSession(c.host, dir, []byte("- deploy: d\n- review: d")))
		}
		for _, catalog := range catalogs {
			loaded, _ := catalog.Load([]string{"DEPLOY", "deploy web", "review"}, Invocation{})
			var names []string
			for _, skill := range loaded {
				names = append(names, skill.Name)
			}
			if got := strings.Join(names, " "); got != c.want {
				t.Errorf("%s with %s: loaded %q, want %q", c.host, c.text, got, c.want)
			}
		}
	}
}

func TestClaudesListAddsOnlyWhatIsAllowed(t *testing.T) {
	root := newMachine(t, "", map[string]string{
		"home/.claude/settings.json":          `{"permissions":{"deny":["Skill(loop)","Skill(alias)"]}}`,
		"home/.claude/skills/later/SKILL.md":  skillText("later", "d\npaths: src/**"),
		"home/.claude/skills/folder/SKILL.md": skillText("alias", "d"),
	})
	catalog := InSession("claude", root, []byte("- later: d\n- folder (alias): d\n- loop: d\n- simplify: d"))
	if got := joinNames(catalog.Offered(), " "); got != "later simplify" {
		t.Errorf("got %q", got)
	}
}

func TestCodexDisablesASkillByAnyPathToIt(t *testing.T) {
	for _, named := range []string{"kept/s/SKILL.md", "kept/s", "home/.codex/skills/s/SKILL.md", "home/.codex/skills/s"} {
		root := newMachine(t, "kept/s home/.codex/skills/open", map[string]string{"home/.codex/config.toml": "[[skills.config]]\nenabled = false\npath = 'ROOT/" + named + "'"})
		testhome.Symlink(t, filepath.Join(root, "kept/s"), filepath.Join(root, "home/.codex/skills/s"))
		if got := joinNames(Find("codex", root).Offered(), " "); got != "open" {
			t.Errorf("with %s disabled, got %q", named, got)
		}
	}
}

func TestALinkedCommandIsNotQuoted(t *testing.T) {
	root := newMachine(t, "", map[string]string{"private/notes.md": "not for models", "repo/.claude/commands/own.md": "Mine.", "other/.claude/x": ""})
	for link, target := range map[string]string{"repo/.claude/commands/file.md": "private/notes.md", "repo/.claude/commands/folder": "private", "other/.claude/commands": "private"} {
		testhome.Symlink(t, filepath.Join(root, target), filepath.Join(root, link))
	}
	for folder, want := range map[string]string{"repo": "own", "other": ""} {
		if got := joinNames(Find("claude", filepath.Join(root, folder)).All(), " "); got != want {
			t.Errorf("%s: got %q", folder, got)
		}
	}
}

func TestPlaceholdersAreFilledInAsTheHostWould(t *testing.T) {
	for _, c := range []struct{ host, body, arguments, want string }{
		{"claude", "<$ARGUMENTS> $0 <$one>", "", "<> $0 <>"},
		{"claude", "$ARGUMENTS; $ARGUMENTS[1]; $0 $5 <$one> <$three>", `#7 "y z"`, `#7 "y z"; y z; #7 $5 <#7> <>`},
		{"claude", `\$1 $1x $HOME \$HOME ${HOME} $ARGUMENTS`, "$0 ${CLAUDE_SESSION_ID}", `$1 $1x $HOME \$HOME ${HOME} $0 ${CLAUDE_SESSION_ID}`},
		{"claude", "${CLAUDE_SKILL_DIR} ${CLAUDE_SESSION_ID} ${CLAUDE_PROJECT_DIR}", "x", "DIR id /work\n\nARGUMENTS: x"},
		{"opencode", "$ARGUMENTS ${CLAUDE_SKILL_DIR}", "", "$ARGUMENTS ${CLAUDE_SKILL_DIR}"},
	} {
		root := newMachine(t, "", map[string]string{"home/.claude/skills/s/SKILL.md": "---\ndescription: d\narguments: [one, two, three]\n---\n" + c.body})
		loaded, failed := Find(c.host, root).Load([]string{"s"}, Invocation{Arguments: c.arguments, Session: "id", Folder: "/work"})
		if want := strings.Replace(c.want, "DIR ", filepath.Join(root, "home/.claude/skills/s")+" ", 1); len(failed) > 0 || loaded[0].Content != want {
			t.Errorf("%q with %q: got %v, %v; want %q", c.body, c.arguments, loaded, failed, want)
		}
	}
}
