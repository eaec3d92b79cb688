package skills

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"
)

// Find returns the skills that host (pi, opencode, claude or codex) would offer to a session in dir.
// For any other host it returns those of all four.
func Find(host, dir string) *Catalog {
	home, _ := os.UserHomeDir()
	l := layout{
		home:     home,
		project:  projectFolders(dir, home),
		pi:       configFolder("PI_CODING_AGENT_DIR", home, ".pi", "agent"),
		opencode: under(configFolder("XDG_CONFIG_HOME", home, ".config"), "opencode"),
		claude:   configFolder("CLAUDE_CONFIG_DIR", home, ".claude"),
		codex:    configFolder("CODEX_HOME", home, ".codex"),
	}
	all := !slices.Contains([]string{"pi", "opencode", "claude", "codex"}, host)
	reads := func(hosts ...string) bool { return all || slices.Contains(hosts, host) }

	places := l.places(reads)
	var closers []func(Skill) bool
	if reads("claude") {
		settings := l.claudeSettings()
		places = append(places, l.claudePlugins(settings)...)
		closers = append(closers, closedInClaude(settings))
	}
	if reads("codex") {
		closers = append(closers, l.disabledInCodex())
	}
	catalog := search(places)
	for i, skill := range catalog.skills {
		for _, closes := range closers {
			if closes(skill) {
				catalog.skills[i].Closed = true
			}
		}
	}
	return catalog
}

// A layout holds the folders of the project, nearest first, and of each host's settings.
type layout struct {
	project                           []string
	home, pi, opencode, claude, codex string
}

func (l layout) places(reads func(hosts ...string) bool) []place {
	kinds := []struct {
		inProject, forUser string
		hosts              []string
	}{
		{".pi", l.pi, []string{"pi"}},
		{".opencode", l.opencode, []string{"opencode"}},
		{".claude", l.claude, []string{"claude", "opencode"}},
		{".agents", under(l.home, ".agents"), []string{"pi", "opencode", "codex"}},
		{".codex", l.codex, []string{"codex"}},
	}
	var places []place
	add := func(kind, base string) {
		if base == "" {
			return
		}
		places = append(places, place{dir: filepath.Join(base, "skills"), loose: kind == ".pi"})
		if kind == ".opencode" {
			places = append(places, place{dir: filepath.Join(base, "skill")})
		}
	}
	for _, dir := range l.project {
		for _, kind := range kinds {
			if reads(kind.hosts...) {
				add(kind.inProject, filepath.Join(dir, kind.inProject))
			}
		}
	}
	for _, kind := range kinds {
		if reads(kind.hosts...) {
			add(kind.inProject, kind.forUser)
		}
	}
	return places
}

// projectFolders returns dir and its parents up to the root of its repository.
// Outside a repository it is dir alone, since a parent such as /tmp is anyone's to write.
func projectFolders(dir, home string) []string {
	dir, err := filepath.Abs(dir)
	if err != nil || dir == home {
		return nil
	}
	var folders []string
	for at := dir; at != home && !slices.Contains(folders, at); at = filepath.Dir(at) {
		folders = append(folders, at)
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return folders
		}
	}
	return []string{dir}
}

func configFolder(variable, home string, fallback ...string) string {
	return cmp.Or(os.Getenv(variable), under(home, fallback...))
}

// under is filepath.Join, except that nothing lies under an unknown folder.
func under(base string, names ...string) string {
	if base == "" {
		return ""
	}
	return filepath.Join(base, filepath.Join(names...))
}

// claudeSettings returns Claude Code's settings files, each overriding those before it.
func (l layout) claudeSettings() []string {
	paths := []string{under(l.claude, "settings.json")}
	for _, dir := range slices.Backward(l.project) {
		paths = append(paths, filepath.Join(dir, ".claude", "settings.json"), filepath.Join(dir, ".claude", "settings.local.json"))
	}
	var settings []string
	for _, path := range paths {
		if text, err := readWhole(path); err == nil {
			settings = append(settings, text)
		}
	}
	return settings
}

func merged(settings []string, key string) map[string]gjson.Result {
	values := map[string]gjson.Result{}
	for _, text := range settings {
		maps.Copy(values, gjson.Get(text, key).Map())
	}
	return values
}

func (l layout) claudePlugins(settings []string) []place {
	installed, _ := readWhole(under(l.claude, "plugins", "installed_plugins.json"))
	enabled := merged(settings, "enabledPlugins")
	var places []place
	for id, installs := range gjson.Get(installed, "plugins").ForEach {
		if !enabled[id.Str].Bool() {
			continue
		}
		name, _, _ := strings.Cut(id.Str, "@")
		for _, install := range installs.Array() {
			dir, project := install.Get("installPath").Str, install.Get("projectPath").Str
			if dir != "" && (project == "" || slices.Contains(l.project, project)) {
				places = append(places, place{dir: filepath.Join(dir, "skills"), plugin: oneLine(name)})
			}
		}
	}
	return places
}

func closedInClaude(settings []string) func(Skill) bool {
	overrides := merged(settings, "skillOverrides")
	return func(skill Skill) bool {
		state := overrides[skill.Name].Str
		return state == "off" || state == "user-invocable-only"
	}
}

func (l layout) disabledInCodex() func(Skill) bool {
	var config struct {
		Skills struct {
			Config []struct {
				Name, Path string
				Enabled    *bool
			}
		}
	}
	if text, err := readWhole(under(l.codex, "config.toml")); err == nil {
		// Codex reports its own broken settings, and does not start with them.
		_ = toml.Unmarshal([]byte(text), &config)
	}
	disabled := map[string]bool{}
	for _, entry := range config.Skills.Config {
		if entry.Enabled != nil && !*entry.Enabled {
			disabled[cmp.Or(entry.Name, realPath(entry.Path))] = true
		}
	}
	return func(skill Skill) bool {
		if len(disabled) == 0 {
			return false
		}
		path := realPath(skill.Path)
		return disabled[skill.Name] || disabled[path] || disabled[filepath.Dir(path)]
	}
}

// realPath makes the paths to one file equal, since skills are often installed as links.
func realPath(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}
