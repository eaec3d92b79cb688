package hosts

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// ClaudeSession returns the session that a running Claude Code has open, or "" if pid is not one.
// What it put in its servers' environment goes out of date with /clear and /resume.
func ClaudeSession(pid int) string {
	return readJSON(under(Claude.configDir(), "sessions", strconv.Itoa(pid)+".json")).Get("sessionId").Str
}

func claudeSkills(config string, project []string) Skills {
	managed := forSystem("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
	settings := claudeSettings(config, managed, project)
	var sources []SkillSource
	for _, kind := range []SkillSource{{Path: "skills", Layout: Flat}, {Path: "commands", Layout: Commands}} {
		sources = append(sources,
			SkillSource{Path: under(managed, ".claude", kind.Path), Layout: kind.Layout},
			SkillSource{Path: under(config, kind.Path), Layout: kind.Layout})
		sources = append(sources, inProject(project, kind.Layout, ".claude", kind.Path)...)
	}
	enabled := merged(settings, "enabledPlugins")
	sources = append(sources, installedPlugins(config, project, enabled)...)
	return Skills{Sources: sources, Permission: claudePermission(settings), PluginIn: func(folder string) []SkillSource { return pluginAmongSkills(config, folder, enabled) }}
}

// claudeSettings returns Claude Code's settings files, each overriding those before it.
func claudeSettings(config, managed string, project []string) (settings []gjson.Result) {
	paths := []string{under(config, "settings.json")}
	for _, folder := range slices.Backward(project) {
		paths = append(paths, under(folder, ".claude", "settings.json"), under(folder, ".claude", "settings.local.json"))
	}
	parts, _ := filepath.Glob(under(managed, "managed-settings.d", "*.json"))
	for _, path := range slices.Concat(paths, []string{under(managed, "managed-settings.json")}, parts) {
		settings = append(settings, readJSON(path))
	}
	return settings
}

func merged(settings []gjson.Result, key string) map[string]gjson.Result {
	values := map[string]gjson.Result{}
	for _, file := range settings {
		maps.Copy(values, file.Get(key).Map())
	}
	return values
}

// claudePermission pools the rules of all files, since none can take back another's.
func claudePermission(settings []gjson.Result) func(string) Permission {
	overrides := merged(settings, "skillOverrides")
	var denied, asked []string
	for _, file := range settings {
		denied, asked = append(denied, texts(file.Get("permissions.deny"))...), append(asked, texts(file.Get("permissions.ask"))...)
	}
	return func(name string) Permission {
		covers := func(rule string) bool { return claudeRuleCovers(rule, name) }
		switch state := overrides[name].Str; {
		case state == "off", state == "user-invocable-only", slices.ContainsFunc(denied, covers):
			return Deny
		case slices.ContainsFunc(asked, covers):
			return Ask
		}
		return Allow
	}
}

// claudeRuleCovers reads Skill, Skill(name), Skill(/name), Skill(prefix *), Skill(prefix:*) and Skill(skill:pattern).
func claudeRuleCovers(rule, name string) bool {
	tool, pattern, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(rule), ")"), "(")
	if !wildcardMatch(tool, "Skill") {
		return false
	}
	pattern = strings.TrimPrefix(pattern, "/")
	if value, ok := strings.CutPrefix(pattern, "skill:"); ok && wildcardMatch(value, name) {
		return true
	}
	if strings.HasSuffix(pattern, " *") || strings.HasSuffix(pattern, ":*") {
		return strings.HasPrefix(name, pattern[:len(pattern)-2])
	}
	return pattern == "" || pattern == "*" || pattern == name
}

func installedPlugins(config string, project []string, enabled map[string]gjson.Result) (sources []SkillSource) {
	markets := readJSON(under(config, "plugins", "known_marketplaces.json")).Map()
	for id, installs := range readJSON(under(config, "plugins", "installed_plugins.json")).Get("plugins").ForEach {
		if !enabled[id.Str].Bool() {
			continue
		}
		_, market, _ := strings.Cut(id.Str, "@")
		for _, install := range installs.Array() {
			if only := install.Get("projectPath").Str; only != "" && !slices.Contains(project, only) {
				continue
			}
			root, entry := install.Get("installPath").Str, install.Get("entryDeclarations")
			// The plugins of a marketplace on this machine are read where they are.
			if markets[market].Get("source.source").Str == "directory" {
				root = cmp.Or(inPlugin(markets[market].Get("installLocation").Str, entry.Get("relativeSource").Str), root)
			}
			sources = append(sources, claudePlugin(config, id.Str, root, entry)...)
		}
	}
	return sources
}

// pluginAmongSkills reads a plugin that was put in the user's skills folder, as jevctx's own is.
func pluginAmongSkills(config, root string, enabled map[string]gjson.Result) []SkillSource {
	if filepath.Dir(root) != under(config, "skills") {
		return nil
	}
	name := claudeManifest(root).Get("name").Str
	if state := enabled[name+"@skills-dir"]; name == "" || state.Exists() && !state.Bool() {
		return nil
	}
	return claudePlugin(config, name+"@skills-dir", root, gjson.Result{})
}

func claudeManifest(root string) gjson.Result {
	return readJSON(under(root, ".claude-plugin", "plugin.json"))
}

// claudePlugin returns a plugin's sources. entry is what its marketplace says of it.
func claudePlugin(config, id, root string, entry gjson.Result) (sources []SkillSource) {
	manifest := claudeManifest(root)
	name, _, _ := strings.Cut(id, "@")
	variables := map[string]string{
		"CLAUDE_PLUGIN_ROOT": root,
		"CLAUDE_PLUGIN_DATA": under(config, "plugins", "data", regexp.MustCompile(`[^\w-]`).ReplaceAllString(id, "-")),
	}
	add := func(layout Layout, paths ...string) {
		for _, path := range paths {
			sources = append(sources, SkillSource{Path: inPlugin(root, path), Layout: layout, Plugin: cmp.Or(manifest.Get("name").Str, name), Variables: variables})
		}
	}
	declared := func(key string) []string { return slices.Concat(texts(manifest.Get(key)), texts(entry.Get(key))) }
	switch {
	case entry.Get("skills").Exists() && filepath.Clean(entry.Get("relativeSource").Str) == ".":
		// Several plugins share the marketplace's folder, and each has only the skills that it lists.
	case !exists(under(root, "skills")) && len(declared("skills")) == 0 && exists(under(root, "SKILL.md")):
		add(Flat, ".")
	default:
		add(Flat, "skills")
	}
	add(Flat, declared("skills")...)
	if add(Commands, declared("commands")...); !manifest.Get("commands").Exists() {
		add(Commands, "commands")
	}
	return sources
}
