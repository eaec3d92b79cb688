package hosts

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
)

func piSessions(config, folder string) []string {
	working := absolute(cmp.Or(folder, "."))
	if moved := os.Getenv("PI_CODING_AGENT_SESSION_DIR"); moved != "" {
		return []string{resolve(working, moved)}
	}
	setIn := func(dir string) string {
		return resolve(working, readJSON(under(dir, "settings.json")).Get("sessionDir").Str)
	}
	project, user, usual := setIn(under(working, ".pi")), setIn(config), under(config, "sessions")
	if folder == "" {
		return []string{project, user, usual}
	}
	return []string{cmp.Or(project, user, usual)}
}

func piSkills(config string, project []string) Skills {
	user := readJSON(under(config, "settings.json"))
	sources := piScope(config, user, SkillSource{Path: inHome(".agents", "skills")})
	packages := piPackages(config, user)
	if folder := under(project[0], ".pi"); project[0] != inHome() && !piDistrusts(config, user, project[0]) {
		settings := readJSON(under(folder, "settings.json"))
		own := piScope(folder, settings, inProject(project, Nested, ".agents", "skills")...)
		for i := range own {
			own[i].InProject = true
		}
		sources, packages = append(own, sources...), append(piPackages(folder, settings), packages...)
	}
	return Skills{Sources: append(sources, packages...), Permission: func(string) Permission { return Allow }}
}

// piDistrusts reports whether the user has refused to trust a project. Where nothing is decided, Pi asks.
func piDistrusts(config string, user gjson.Result, folder string) bool {
	decisions := readJSON(under(config, "trust.json")).Map()
	for at, below := realPath(folder), ""; at != below; at, below = filepath.Dir(at), at {
		if decisions[at].IsBool() {
			return !decisions[at].Bool()
		}
	}
	return user.Get("defaultProjectTrust").Str == "never"
}

// piScope returns the user's or the project's sources: those that its settings list, and then the usual ones.
func piScope(base string, settings gjson.Result, shared ...SkillSource) (sources []SkillSource) {
	var globs, overrides []string
	for _, entry := range texts(settings.Get("skills")) {
		switch {
		case isPiOverride(entry):
			overrides = append(overrides, entry)
		case strings.ContainsAny(entry, "*?"):
			globs = append(globs, entry)
		default:
			sources = append(sources, SkillSource{Path: resolve(base, strings.TrimSpace(entry)), Layout: Loose})
		}
	}
	disabling(piFilter(base, append(globs, overrides...)), sources...)
	for _, usual := range append([]SkillSource{{Path: under(base, "skills"), Layout: Loose}}, shared...) {
		sources = append(sources, disabling(piFilter(filepath.Dir(usual.Path), overrides), usual)...)
	}
	return sources
}

func isPiOverride(entry string) bool { return entry != "" && strings.IndexByte("!+-", entry[0]) >= 0 }

// piFilter returns the test of whether patterns turn a skill off. Globs choose, "!glob" takes out,
// "+path" puts back and "-path" takes out for good.
func piFilter(base string, patterns []string) func(path string) bool {
	if len(patterns) == 0 {
		return nil
	}
	return func(path string) bool {
		files := []string{path}
		if filepath.Base(path) == "SKILL.md" {
			files = append(files, filepath.Dir(path))
		}
		matched, choosing := map[byte]bool{}, false
		for _, pattern := range patterns {
			var sign byte
			if isPiOverride(pattern) {
				sign, pattern = pattern[0], pattern[1:]
			}
			choosing = choosing || sign == 0
			for _, file := range files {
				if sign == '+' || sign == '-' {
					matched[sign] = matched[sign] || filepath.Clean(resolve(base, pattern)) == file
					continue
				}
				relative, _ := filepath.Rel(base, file)
				for _, spelling := range []string{relative, filepath.Base(file), file} {
					matched[sign] = matched[sign] || doublestar.MatchUnvalidated(filepath.ToSlash(expandTilde(pattern)), filepath.ToSlash(spelling))
				}
			}
		}
		return matched['-'] || !matched['+'] && (matched['!'] || choosing && !matched[0])
	}
}

func piPackages(base string, settings gjson.Result) (sources []SkillSource) {
	for _, entry := range settings.Get("packages").Array() {
		root := piPackageRoot(base, cmp.Or(entry.Str, entry.Get("source").Str))
		chosen := texts(entry.Get("skills"))
		if root == "" || len(chosen) == 0 && (entry.Get("skills").Exists() || entry.Get("autoload").Type == gjson.False) {
			continue
		}
		manifest := readJSON(under(root, "package.json")).Get("pi")
		listed := texts(manifest.Get("skills"))
		if !manifest.Get("skills").Exists() && (entry.IsObject() || !slices.ContainsFunc([]string{"extensions", "prompts", "themes"}, func(key string) bool { return manifest.Get(key).Exists() })) {
			listed = []string{"skills"}
		}
		overrides := slices.DeleteFunc(slices.Clone(listed), func(path string) bool { return !isPiOverride(path) })
		for _, pattern := range slices.DeleteFunc(listed, isPiOverride) {
			paths, _ := doublestar.Glob(os.DirFS(root), filepath.ToSlash(filepath.Clean(pattern)))
			for _, path := range paths {
				sources = append(sources, SkillSource{Path: under(root, path), Layout: Loose, Disabled: piFilter(root, slices.Concat(overrides, chosen))})
			}
		}
	}
	return sources
}

// piPackageRoot returns where Pi has installed a package from npm or Git, or where a local one is.
func piPackageRoot(base, source string) string {
	if name := regexp.MustCompile(`^npm:\s*(@?[^@]+)`).FindStringSubmatch(source); name != nil {
		return inPlugin(base, filepath.Join("npm", "node_modules", name[1]))
	}
	if url := regexp.MustCompile(`^(?:(?:git:)?\w+://|git:)(?:[^@/]+@)?([^/:]+)(?::\d+/|[/:])([^@#]+)`).FindStringSubmatch(source); url != nil {
		return inPlugin(base, filepath.Join("git", url[1], strings.TrimSuffix(url[2], ".git")))
	}
	return resolve(base, source)
}
