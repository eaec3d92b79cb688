package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/parallel"
)

const (
	maxDepth   = 6
	maxFolders = 50_000
	separator  = string(filepath.Separator)
)

// In returns the skills in the given folders and below them. Earlier folders take precedence.
func In(dirs ...string) (*Catalog, error) {
	sources := make([]hosts.SkillSource, len(dirs))
	for i, dir := range dirs {
		info, err := os.Stat(dir)
		if err != nil {
			return nil, fmt.Errorf("read skills: %w", err)
		}
		if !info.IsDir() {
			return nil, fmt.Errorf("read skills: %s is not a folder", dir)
		}
		path, err := filepath.Abs(dir)
		if err != nil {
			return nil, fmt.Errorf("read skills: %w", err)
		}
		sources[i] = hosts.SkillSource{Path: path, Layout: hosts.Loose}
	}
	w := newWalker()
	found := w.appendSkills(nil, sources)
	for i := range found {
		found[i].forAnyHost()
	}
	return newCatalog(found, w.problems), nil
}

// forAnyHost readies a skill for use outside any one host: it is always on offer, and its placeholders are filled in.
func (s *Skill) forAnyHost() {
	s.conditional = false
	s.hasPlaceholders = true
}

// A walker finds the skills of sources, and reads each source once.
type walker struct {
	problems []error
	reported map[string]bool
	// walked keeps what each source held, since several hosts read the same folders.
	walked map[sourceKey][]Skill
	// mayBePlugins holds the folders just below a source that are no skills.
	mayBePlugins []string
	// listed holds the real path of each folder of the source at hand, so that links cannot lead in circles.
	listed sync.Map
}

type sourceKey struct {
	path   string
	layout hosts.Layout
}

func newWalker() *walker {
	return &walker{reported: map[string]bool{}, walked: map[sourceKey][]Skill{}}
}

// appendSkills appends the skills of the sources to found, under the names that their host gives them.
func (w *walker) appendSkills(found []Skill, sources []hosts.SkillSource) []Skill {
	for _, source := range sources {
		key := sourceKey{source.Path, source.Layout}
		if key.layout == hosts.Flat {
			key.layout = hosts.Nested // The two are read alike.
		}
		if _, done := w.walked[key]; !done {
			w.walked[key] = w.walk(&source)
		}
		found = slices.Grow(found, len(w.walked[key]))
		for _, skill := range w.walked[key] {
			skill.source = &source
			if source.Layout == hosts.Flat {
				if skill.depth() > 1 {
					continue
				}
				skill.nameByFolder()
			}
			skill.Name = qualified(source.Plugin, skill.Name)
			skill.alias = qualified(source.Plugin, skill.alias)
			found = append(found, skill)
		}
	}
	return found
}

// depth counts the folders between a skill's source and its file.
func (s *Skill) depth() int { return strings.Count(s.Path[len(s.source.Path):], separator) - 1 }

// nameByFolder gives a skill of a flat source the name of its folder.
func (s *Skill) nameByFolder() {
	isWholePlugin := s.depth() == 0 && s.source.Path == s.source.Variables["CLAUDE_PLUGIN_ROOT"]
	switch {
	case isWholePlugin:
		// Its folder is named after the plugin's version.
		if s.alias == "" {
			s.Name = s.source.Plugin
		}
		s.alias = ""
	case s.alias != "":
		s.Name, s.alias = s.alias, s.Name
	}
}

// qualified puts a plugin's name before that of its skill.
func qualified(plugin, name string) string {
	if plugin == "" || name == "" || strings.HasPrefix(name, plugin+":") {
		return name
	}
	return oneLine(plugin) + ":" + name
}

// walk goes level by level, which keeps the order fixed while the folders of a level are read in parallel.
func (w *walker) walk(source *hosts.SkillSource) []Skill {
	info, err := os.Stat(source.Path)
	if isAbsent(err) {
		return nil
	}
	if err == nil && !info.IsDir() {
		file := newFileReader(source).skillFile(source.Path)
		w.report(file.problems...)
		return file.skills
	}

	w.listed.Clear()
	var found []Skill
	level := []string{source.Path}
	folders := 0
	for depth := 0; depth <= maxDepth && len(level) > 0; depth++ {
		folders += len(level)
		if folders > maxFolders {
			w.report(fmt.Errorf("%s: stopped at the limit of %d folders", source.Path, maxFolders))
			break
		}
		listings := make([]listing, len(level))
		parallel.ForWorkers(len(level), func() func(int) {
			reader := newFileReader(source)
			return func(i int) { listings[i] = w.list(level[i], depth, reader) }
		})
		found = slices.Grow(found, len(listings))
		var next []string
		for i, l := range listings {
			if depth == 1 && len(l.skills) == 0 {
				w.mayBePlugins = append(w.mayBePlugins, level[i])
			}
			found = append(found, l.skills...)
			next = append(next, l.subfolders...)
			w.report(l.problems...)
		}
		level = next
	}
	return found
}

// report names each problem once, although hosts may read its folder in different ways.
func (w *walker) report(problems ...error) {
	for _, problem := range problems {
		if text := problem.Error(); !w.reported[text] {
			w.reported[text] = true
			w.problems = append(w.problems, problem)
		}
	}
}
