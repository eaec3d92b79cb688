package hosts

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
)

func piSessionFolders(config, folder string) []string {
	working := absolute(cmp.Or(folder, "."))
	if moved := os.Getenv("PI_CODING_AGENT_SESSION_DIR"); moved != "" {
		return []string{resolve(working, moved)}
	}
	setIn := func(dir string) string {
		return resolve(working, readJSON(under(dir, "settings.json")).Get("sessionDir").Str)
	}
	byPrecedence := []string{setIn(under(working, ".pi")), setIn(config), under(config, "sessions")}
	if folder == "" {
		return byPrecedence
	}
	return []string{cmp.Or(byPrecedence...)}
}

func piSkills(config string, project []string) Skills {
	user := readJSON(under(config, "settings.json"))
	sources := piScope(config, user, SkillSource{Path: inHome(".agents", "skills")})
	packages := piPackages(config, user)
	if working := project[0]; working != inHome() && !piDistrusts(config, user, working) {
		folder := under(working, ".pi")
		settings := readJSON(under(folder, "settings.json"))
		own := piScope(folder, settings, inProject(project, Nested, ".agents", "skills")...)
		for i := range own {
			own[i].InProject = true
		}
		sources = append(own, sources...)
		packages = append(piPackages(folder, settings), packages...)
	}
	return Skills{Sources: append(sources, packages...), Permission: func(string) Permission { return Allow }}
}

// piDistrusts reports whether the user has refused to trust a project. The nearest folder with a decision counts.
// Where nothing is decided, Pi asks.
func piDistrusts(config string, user gjson.Result, folder string) bool {
	decisions := readJSON(under(config, "trust.json")).Map()
	for at := realPath(folder); ; at = filepath.Dir(at) {
		if decisions[at].IsBool() {
			return !decisions[at].Bool()
		}
		if at == filepath.Dir(at) {
			return user.Get("defaultProjectTrust").Str == "never"
		}
	}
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
	setDisabled(sources, piFilter(base, append(globs, overrides...)))
	for _, usual := range append([]SkillSource{{Path: under(base, "skills"), Layout: Loose}}, shared...) {
		usual.Disabled = piFilter(filepath.Dir(usual.Path), overrides)
		sources = append(sources, usual)
	}
	return sources
}

func isPiOverride(entry string) bool { return entry != "" && strings.IndexByte("!+-", entry[0]) >= 0 }

// piPatterns choose among skills. Each field says how Pi's settings write its entries.
type piPatterns struct {
	base     string
	included []string // glob
	excluded []string // !glob
	putBack  []string // +path
	removed  []string // -path
}

// piFilter returns the test of whether patterns turn a skill off, or nil if there are none.
func piFilter(base string, entries []string) func(path string) bool {
	if len(entries) == 0 {
		return nil
	}
	p := piPatterns{base: base}
	for _, entry := range entries {
		switch {
		case !isPiOverride(entry):
			p.included = append(p.included, entry)
		case entry[0] == '!':
			p.excluded = append(p.excluded, entry[1:])
		case entry[0] == '+':
			p.putBack = append(p.putBack, entry[1:])
		default:
			p.removed = append(p.removed, entry[1:])
		}
	}
	return p.turnOff
}

func (p *piPatterns) turnOff(path string) bool {
	// A pattern may name a skill's file or its folder.
	names := []string{path}
	if filepath.Base(path) == "SKILL.md" {
		names = append(names, filepath.Dir(path))
	}
	switch {
	case p.anyPathIs(p.removed, names):
		return true
	case p.anyPathIs(p.putBack, names):
		return false
	case p.anyGlobMatches(p.excluded, names):
		return true
	}
	return len(p.included) > 0 && !p.anyGlobMatches(p.included, names)
}

func (p *piPatterns) anyPathIs(paths, names []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		return slices.Contains(names, filepath.Clean(resolve(p.base, path)))
	})
}

func (p *piPatterns) anyGlobMatches(globs, names []string) bool {
	for _, glob := range globs {
		glob = filepath.ToSlash(expandTilde(glob))
		for _, name := range names {
			relative, _ := filepath.Rel(p.base, name)
			for _, spelling := range []string{relative, filepath.Base(name), name} {
				if doublestar.MatchUnvalidated(glob, filepath.ToSlash(spelling)) {
					return true
				}
			}
		}
	}
	return false
}
