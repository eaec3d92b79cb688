package hosts

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/semver"
)

// codexSettings is the part of config.toml that bears on skills. Codex takes none of it from a project.
type codexSettings struct {
	Features struct{ Plugins *bool }
	Plugins  map[string]struct{ Enabled *bool }
	Skills   struct {
		Bundled struct{ Enabled *bool }
		Config  []struct {
			Name, Path string
			Enabled    *bool
		}
	}
}

func isOff(setting *bool) bool { return setting != nil && !*setting }

func codexSkills(config string, project []string) Skills {
	var settings codexSettings
	// Codex reports its own broken settings, and does not start with them.
	_ = toml.Unmarshal(readSettings(under(config, "config.toml")), &settings)
	var sources []SkillSource
	for i := range project {
		sources = slices.Concat(sources, inProject(project[i:i+1], Nested, ".agents", "skills"), inProject(project[i:i+1], Nested, ".codex", "skills"))
	}
	sources = append(sources, SkillSource{Path: inHome(".agents", "skills")}, SkillSource{Path: under(config, "skills")})
	if !isOff(settings.Skills.Bundled.Enabled) {
		sources = append(sources, SkillSource{Path: under(config, "skills", ".system")})
	}
	system := forSystem("/etc/codex", "/etc/codex", under(os.Getenv("ProgramData"), "OpenAI", "Codex"))
	sources = append(sources, SkillSource{Path: under(system, "skills")})
	for _, id := range slices.Sorted(maps.Keys(settings.Plugins)) {
		if !isOff(settings.Features.Plugins) && !isOff(settings.Plugins[id].Enabled) {
			sources = append(sources, codexPlugin(config, id)...)
		}
	}

	names, paths := map[string]Permission{}, map[string]bool{}
	for _, entry := range settings.Skills.Config {
		if entry.Path != "" {
			paths[realPath(resolve(config, entry.Path))] = isOff(entry.Enabled)
		} else if names[entry.Name] = Allow; isOff(entry.Enabled) {
			names[entry.Name] = Deny
		}
	}
	if len(paths) > 0 {
		disabling(func(path string) bool { return paths[realPath(path)] || paths[realPath(filepath.Dir(path))] }, sources...)
	}
	return Skills{Sources: sources, Permission: func(name string) Permission { return names[name] }}
}

func codexPlugin(config, id string) (sources []SkillSource) {
	name, market, _ := strings.Cut(id, "@")
	root := inPlugin(config, filepath.Join("plugins", "cache", market, name))
	versions, _ := os.ReadDir(root)
	if len(versions) == 0 {
		return nil
	}
	if exists(under(root, "local")) {
		root = under(root, "local")
	} else {
		root = under(root, slices.MaxFunc(versions, func(a, b os.DirEntry) int {
			return cmp.Or(semver.Compare("v"+a.Name(), "v"+b.Name()), cmp.Compare(a.Name(), b.Name()))
		}).Name())
	}
	manifest := readJSON(under(root, ".codex-plugin", "plugin.json"))
	if !manifest.Exists() {
		manifest = claudeManifest(root)
	}
	paths := texts(manifest.Get("skills"))
	if len(paths) == 0 {
		paths = []string{"skills"}
	}
	for _, path := range paths {
		sources = append(sources, SkillSource{Path: inPlugin(root, path), Plugin: cmp.Or(manifest.Get("name").Str, name)})
	}
	return sources
}
