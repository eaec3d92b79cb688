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

// piPackages returns the skills of the packages that a settings file lists.
// An entry is a package's source, or an object that also chooses among what the package offers.
func piPackages(base string, settings gjson.Result) (sources []SkillSource) {
	for _, entry := range settings.Get("packages").Array() {
		root := piPackageRoot(base, cmp.Or(entry.Str, entry.Get("source").Str))
		chosen := texts(entry.Get("skills"))
		loadsOnlyChosen := entry.Get("skills").Exists() || entry.Get("autoload").Type == gjson.False
		if root == "" || loadsOnlyChosen && len(chosen) == 0 {
			continue
		}
		var globs, overrides []string
		for _, pattern := range piOfferedSkills(root, entry) {
			if isPiOverride(pattern) {
				overrides = append(overrides, pattern)
			} else {
				globs = append(globs, pattern)
			}
		}
		disabled := piFilter(root, append(overrides, chosen...))
		for _, glob := range globs {
			paths, _ := doublestar.Glob(os.DirFS(root), filepath.ToSlash(filepath.Clean(glob)))
			for _, path := range paths {
				sources = append(sources, SkillSource{Path: under(root, path), Layout: Loose, Disabled: disabled})
			}
		}
	}
	return sources
}

// piOfferedSkills returns the patterns with which a package says where its skills are.
func piOfferedSkills(root string, entry gjson.Result) []string {
	manifest := readJSON(under(root, "package.json")).Get("pi")
	if manifest.Get("skills").Exists() {
		return texts(manifest.Get("skills"))
	}
	listsOtherThings := slices.ContainsFunc([]string{"extensions", "prompts", "themes"}, func(key string) bool {
		return manifest.Get(key).Exists()
	})
	if listsOtherThings && !entry.IsObject() {
		return nil
	}
	return []string{"skills"}
}

// piPackageRoot returns where Pi has installed a package from npm or Git, or where a local one is.
func piPackageRoot(base, source string) string {
	npm := regexp.MustCompile(`^npm:\s*(?P<name>@?[^@]+)`)
	if found := npm.FindStringSubmatch(source); found != nil {
		return inPlugin(base, filepath.Join("npm", "node_modules", found[1]))
	}
	git := regexp.MustCompile(`^(?:(?:git:)?\w+://|git:)(?:[^@/]+@)?(?P<host>[^/:]+)(?::\d+/|[/:])(?P<path>[^@#]+)`)
	if found := git.FindStringSubmatch(source); found != nil {
		return inPlugin(base, filepath.Join("git", found[1], strings.TrimSuffix(found[2], ".git")))
	}
	return resolve(base, source)
}
