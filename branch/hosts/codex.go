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

func codexSessionFolders(config, _ string) []string {
	return []string{under(config, "sessions"), under(config, "archived_sessions")}
}

// codexSessionFoldersAround returns the session folders of a copy of Codex's folder, if a file lies in one.
// Codex files its sessions under sessions/YYYY/MM/DD.
func codexSessionFoldersAround(file string) []string {
	sessions := filepath.Join(file, "..", "..", "..", "..")
	if filepath.Base(sessions) != "sessions" {
		return nil
	}
	return codexSessionFolders(filepath.Dir(sessions), "")
}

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
	sources := codexSkillSources(config, project, &settings)

	permissions := map[string]Permission{}
	isPathOff := map[string]bool{}
	for _, entry := range settings.Skills.Config {
		switch {
		case entry.Path != "":
			isPathOff[realPath(resolve(config, entry.Path))] = isOff(entry.Enabled)
		case isOff(entry.Enabled):
			permissions[entry.Name] = Deny
		default:
			permissions[entry.Name] = Allow
		}
	}
	if len(isPathOff) > 0 {
		setDisabled(sources, func(path string) bool {
			return isPathOff[realPath(path)] || isPathOff[realPath(filepath.Dir(path))]
		})
	}
	return Skills{Sources: sources, Permission: func(name string) Permission { return permissions[name] }}
}

func codexSkillSources(config string, project []string, settings *codexSettings) (sources []SkillSource) {
	for _, folder := range project {
		sources = append(sources, inProject([]string{folder}, Nested, ".agents", "skills")...)
		sources = append(sources, inProject([]string{folder}, Nested, ".codex", "skills")...)
	}
	sources = append(sources, SkillSource{Path: inHome(".agents", "skills")}, SkillSource{Path: under(config, "skills")})
	if !isOff(settings.Skills.Bundled.Enabled) {
		sources = append(sources, SkillSource{Path: under(config, "skills", ".system")})
	}
	system := forSystem("/etc/codex", "/etc/codex", inProgramData("OpenAI", "Codex"))
	sources = append(sources, SkillSource{Path: under(system, "skills")})
	for _, id := range slices.Sorted(maps.Keys(settings.Plugins)) {
		if !isOff(settings.Features.Plugins) && !isOff(settings.Plugins[id].Enabled) {
			sources = append(sources, codexPlugin(config, id)...)
		}
	}
	return sources
}

// codexPluginRoot returns the folder of the version of a plugin that Codex uses, or "" if it has none.
func codexPluginRoot(config, market, name string) string {
	cache := inPlugin(config, filepath.Join("plugins", "cache", market, name))
	versions, _ := os.ReadDir(cache)
	if len(versions) == 0 {
		return ""
	}
	if local := under(cache, "local"); exists(local) {
		return local
	}
	newest := slices.MaxFunc(versions, func(a, b os.DirEntry) int {
		return cmp.Or(semver.Compare("v"+a.Name(), "v"+b.Name()), cmp.Compare(a.Name(), b.Name()))
	})
	return under(cache, newest.Name())
}

func codexPlugin(config, id string) (sources []SkillSource) {
	name, market, _ := strings.Cut(id, "@")
	root := codexPluginRoot(config, market, name)
	if root == "" {
		return nil
	}
	manifest := readJSON(under(root, ".codex-plugin", "plugin.json"))
	if !manifest.Exists() {
		manifest = claudeManifest(root)
	}
	paths := texts(manifest.Get("skills"))
	if len(paths) == 0 {
		paths = []string{"skills"}
	}
	name = cmp.Or(manifest.Get("name").Str, name)
	for _, path := range paths {
		sources = append(sources, SkillSource{Path: inPlugin(root, path), Plugin: name})
	}
	return sources
}
