package hosts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
)

// newHome makes a home with files in it. Their paths and HOME within them are relative to it.
func newHome(t *testing.T, files map[string]string) string {
	t.Helper()
	home := realPath(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	for name, text := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "HOME", filepath.ToSlash(home))), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

// sourcesIn lists a host's sources that lie in the home and exist, in order.
func sourcesIn(home string, skills Skills) (paths []string) {
	for _, source := range skills.Sources {
		if path, ok := strings.CutPrefix(source.Path, home); ok && exists(source.Path) {
			paths = append(paths, filepath.ToSlash(path[1:]))
		}
	}
	return slices.Compact(paths)
}

func TestAVariableMovesEachHostsSettings(t *testing.T) {
	home := newHome(t, nil)
	for host, usual := range map[*Host]string{Pi: ".pi/agent", OpenCode: ".config/opencode", Claude: ".claude", Codex: ".codex"} {
		if got, err := host.ConfigDir(); err != nil || got != filepath.Join(home, usual) {
			t.Errorf("%s: got %q, %v", host.Name, got, err)
		}
		t.Setenv(host.configVariable, filepath.Join(home, "moved"))
		if got, _ := host.ConfigDir(); got != filepath.Join(home, "moved") {
			t.Errorf("%s, moved: got %q", host.Name, got)
		}
	}
}

func TestNothingIsLookedForWithoutAHome(t *testing.T) {
	t.Setenv("HOME", "")
	t.Setenv("USERPROFILE", "")
	t.Setenv("XDG_CONFIG_HOME", "")
	for _, host := range All {
		if dir, err := host.ConfigDir(); err == nil {
			t.Errorf("%s: got %q", host.Name, dir)
		}
		for _, source := range host.Skills(t.TempDir()).Sources {
			if !filepath.IsAbs(source.Path) {
				t.Errorf("%s would read %q, relative to wherever jevctx runs", host.Name, source.Path)
			}
		}
	}
	if _, err := Sessions("", nil); err == nil {
		t.Error("sessions were listed")
	}
}

func TestOnlyAProjectsOwnSubfolderIsOpened(t *testing.T) {
	newHome(t, map[string]string{
		".claude/projects/-src-my-app/own.jsonl":       "",
		".claude/projects/-src-other/other.jsonl":      "",
		".pi/agent/sessions/--src-my.app--/own.jsonl":  "",
		".pi/agent/sessions/--src-other--/other.jsonl": "",
		".codex/sessions/2026/03/02/own.jsonl":         "",
	})
	found, err := Sessions("/src/my.app", func(path string, _ transcript.Format) (transcript.Meta, bool) {
		if filepath.Base(path) != "own.jsonl" {
			t.Errorf("%s was opened", path)
		}
		return transcript.Meta{Folder: "/src/my.app"}, true
	})
	if err != nil || len(found) != 3 {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestSkillSourcesAreInEachHostsOrder(t *testing.T) {
	home := newHome(t, map[string]string{
		"repo/.git/HEAD":                        "",
		"repo/.agents/skills/a/SKILL.md":        "",
		"repo/app/.claude/skills/a/b.md":        "",
		".claude/skills/a/SKILL.md":             "",
		".claude/settings.json":                 `{"enabledPlugins": {"on@shop": true, "off@shop": false}}`,
		"plugins/on/skills/a/SKILL.md":          "",
		"plugins/off/skills/a/SKILL.md":         "",
		"plugins/on/.claude-plugin/plugin.json": `{"skills": "../off/skills"}`,
		".claude/plugins/installed_plugins.json": `{"plugins": {
			"on@shop": [{"installPath": "HOME/plugins/on"}], "off@shop": [{"installPath": "HOME/plugins/off"}]}}`,
		".codex/config.toml":                               "\uFEFF[plugins.\"p@shop\"]\n",
		".codex/plugins/cache/shop/p/1.9.0/skills/a.md":    "",
		".codex/plugins/cache/shop/p/1.10.0/skills/a.md":   "",
		".pi/agent/settings.json":                          `{"packages": ["npm:@org/kit@2", "git:git@example.com:org/tools.git"]}`,
		".pi/agent/npm/node_modules/@org/kit/skills/a.md":  "",
		".pi/agent/git/example.com/org/tools/package.json": `{"pi": {"skills": ["own"]}}`,
		".pi/agent/git/example.com/org/tools/own/a.md":     "",
		".config/opencode/opencode.jsonc":                  `{"skills": ["~/plugins/on/skills"], /* a comment */}`,
	})
	for host, want := range map[*Host][]string{
		Claude: {".claude/skills", "repo/app/.claude/skills", "plugins/on/skills"},
		Codex:  {"repo/.agents/skills", ".codex/plugins/cache/shop/p/1.10.0/skills"},
		Pi: {
			"repo/.agents/skills", ".pi/agent/npm/node_modules/@org/kit/skills", ".pi/agent/git/example.com/org/tools/own",
		},
		OpenCode: {"plugins/on/skills", "repo/.agents/skills", "repo/app/.claude/skills", ".claude/skills"},
	} {
		if got := sourcesIn(home, host.Skills(filepath.Join(home, "repo", "app"))); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", host.Name, got, want)
		}
	}
}

func TestEachHostsRulesGiveAPermission(t *testing.T) {
	home := newHome(t, map[string]string{
		".claude/settings.json":          `{"permissions": {"deny": ["Skill(deploy:*)"], "ask": ["Skill(/review)"]}}`,
		".config/opencode/opencode.json": `{"permission": {"*": "ask", "skill": {"deploy*": "deny", "review": "ask"}}}`,
		".codex/config.toml":             "[[skills.config]]\nname = \"deploy-web\"\nenabled = false\n",
	})
	for host, want := range map[*Host][]Permission{
		Claude: {Deny, Ask, Allow}, OpenCode: {Deny, Ask, Allow}, Codex: {Deny, Allow, Allow}, Pi: {Allow, Allow, Allow},
	} {
		permission := host.Skills(home).Permission
		if got := []Permission{permission("deploy-web"), permission("review"), permission("other")}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", host.Name, got, want)
		}
	}
}

func TestPisPatternsApplyInOrderOfStrength(t *testing.T) {
	base := t.TempDir()
	for patterns, wantOff := range map[string]bool{
		"skills/*": false, "other/*": true, "!lint": true, "!other": false,
		"+skills/lint !lint": false, "+skills/lint other/*": false, "-skills/lint +skills/lint/SKILL.md": true,
	} {
		if off := piFilter(base, strings.Fields(patterns))(filepath.Join(base, "skills", "lint", "SKILL.md")); off != wantOff {
			t.Errorf("%s: got %v", patterns, off)
		}
	}
}
