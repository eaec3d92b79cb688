package hosts

import (
	"maps"
	"path/filepath"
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
	return Skills{
		Sources:    sources,
		Permission: claudePermission(settings),
		PluginIn:   func(folder string) []SkillSource { return pluginAmongSkills(config, folder, enabled) },
	}
}

// claudeSettings returns Claude Code's settings files, each overriding those before it.
func claudeSettings(config, managed string, project []string) (settings []gjson.Result) {
	paths := []string{under(config, "settings.json")}
	for _, folder := range slices.Backward(project) {
		paths = append(paths, under(folder, ".claude", "settings.json"))
		paths = append(paths, under(folder, ".claude", "settings.local.json"))
	}
	parts, _ := filepath.Glob(under(managed, "managed-settings.d", "*.json"))
	for _, path := range slices.Concat(paths, []string{under(managed, "managed-settings.json")}, parts) {
		settings = append(settings, readJSON(path))
	}
	return settings
}

// merged returns the members of an object that several files may set, with the later files' winning.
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
		denied = append(denied, texts(file.Get("permissions.deny"))...)
		asked = append(asked, texts(file.Get("permissions.ask"))...)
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
