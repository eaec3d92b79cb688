package hosts

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

func installedPlugins(config string, project []string, enabled map[string]gjson.Result) (sources []SkillSource) {
	markets := readJSON(under(config, "plugins", "known_marketplaces.json")).Map()
	installed := readJSON(under(config, "plugins", "installed_plugins.json")).Get("plugins")
	for id, installs := range installed.ForEach {
		if !enabled[id.Str].Bool() {
			continue
		}
		_, market, _ := strings.Cut(id.Str, "@")
		for _, install := range installs.Array() {
			if only := install.Get("projectPath").Str; only != "" && !slices.Contains(project, only) {
				continue
			}
			root := install.Get("installPath").Str
			entry := install.Get("entryDeclarations")
			// The plugins of a marketplace on this machine are read where they are.
			if markets[market].Get("source.source").Str == "directory" {
				location := markets[market].Get("installLocation").Str
				root = cmp.Or(inPlugin(location, entry.Get("relativeSource").Str), root)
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
	id := name + "@skills-dir"
	isTurnedOff := enabled[id].Exists() && !enabled[id].Bool()
	if name == "" || isTurnedOff {
		return nil
	}
	return claudePlugin(config, id, root, gjson.Result{})
}

func claudeManifest(root string) gjson.Result {
	return readJSON(under(root, ".claude-plugin", "plugin.json"))
}

// claudePlugin returns a plugin's sources. entry is what its marketplace says of it.
func claudePlugin(config, id, root string, entry gjson.Result) (sources []SkillSource) {
	manifest := claudeManifest(root)
	name, _, _ := strings.Cut(id, "@")
	name = cmp.Or(manifest.Get("name").Str, name)
	variables := map[string]string{
		"CLAUDE_PLUGIN_ROOT": root,
		"CLAUDE_PLUGIN_DATA": under(config, "plugins", "data", regexp.MustCompile(`[^\w-]`).ReplaceAllString(id, "-")),
	}
	add := func(layout Layout, paths ...string) {
		for _, path := range paths {
			source := SkillSource{Path: inPlugin(root, path), Layout: layout, Plugin: name, Variables: variables}
			sources = append(sources, source)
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
	add(Commands, declared("commands")...)
	if !manifest.Get("commands").Exists() {
		add(Commands, "commands")
	}
	return sources
}
