package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/hooks/skills/internal/words"
)

const (
	maxDepth   = 6
	maxFolders = 50_000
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
		if dir, err = filepath.Abs(dir); err != nil {
			return nil, fmt.Errorf("read skills: %w", err)
		}
		sources[i] = hosts.SkillSource{Path: dir, Layout: hosts.Loose}
	}
	var w walker
	found := w.walkAll(nil, sources)
	for i := range found {
		found[i].conditional, found[i].hasPlaceholders = false, true
	}
	return newCatalog(found, w.problems), nil
}

type walker struct {
	problems []error
	reported map[string]bool
	// walked keeps what each source held, since several hosts read the same folders.
	walked map[sourceKey][]Skill
	// others holds the folders just below a source that are no skills.
	others []string
	// listed holds the real path of each folder of the source at hand, so that links cannot lead in circles.
	listed sync.Map
}

type sourceKey struct {
	path   string
	layout hosts.Layout
}

// walkAll adds the skills of the sources to found.
func (w *walker) walkAll(found []Skill, sources []hosts.SkillSource) []Skill {
	if w.walked == nil {
		go words.Prepare() // The first listing keeps only one core busy.
		w.walked, w.reported = map[sourceKey][]Skill{}, map[string]bool{}
	}
	for _, source := range sources {
		key := sourceKey{source.Path, source.Layout}
		if key.layout == hosts.Flat {
			key.layout = hosts.Nested
		}
		if _, done := w.walked[key]; !done {
			w.walked[key] = w.walk(&source)
		}
		found = slices.Grow(found, len(w.walked[key]))
		for _, skill := range w.walked[key] {
			if source.Layout == hosts.Flat && !skill.nameByFolder(&source) {
				continue
			}
			skill.source, skill.Name, skill.alias = &source, qualified(source.Plugin, skill.Name), qualified(source.Plugin, skill.alias)
			found = append(found, skill)
		}
	}
	return found
}

// nameByFolder names a skill of a flat source, and reports whether it is one: a folder further down is not.
func (s *Skill) nameByFolder(source *hosts.SkillSource) bool {
	switch depth := strings.Count(s.Path[len(source.Path):], string(filepath.Separator)) - 1; {
	case depth > 1:
		return false
	case depth == 0 && source.Path == source.Variables["CLAUDE_PLUGIN_ROOT"]:
		// A plugin that is one skill has its version for a folder.
		if s.alias == "" {
			s.Name = source.Plugin
		}
		s.alias = ""
	case s.alias != "":
		s.Name, s.alias = s.alias, s.Name
	}
	return true
}

func qualified(plugin, name string) string {
	if plugin == "" || name == "" || strings.HasPrefix(name, plugin+":") {
		return name
	}
	return oneLine(plugin) + ":" + name
}

// A visit is what one folder turned out to hold.
type visit struct {
	skills   []Skill
	problems []error
	below    []string
}

// walk goes level by level, which keeps the order fixed while the folders of a level are read in parallel.
func (w *walker) walk(source *hosts.SkillSource) (found []Skill) {
	info, err := os.Stat(source.Path)
	if isAbsent(err) {
		return nil
	}
	top := openBase(source.Path)
	defer top.close()
	w.listed.Clear()
	newScanner := func() scanner { return scanner{top, make([]byte, headBytes), source} }
	if err == nil && !info.IsDir() {
		var v visit
		v.readFile(source.Path, newScanner())
		w.report(v.problems)
		return v.skills
	}
	level, folders := []string{source.Path}, 0
	for depth := 0; depth <= maxDepth && len(level) > 0; depth++ {
		if folders += len(level); folders > maxFolders {
			w.report([]error{fmt.Errorf("%s: stopped at the limit of %d folders", source.Path, maxFolders)})
			break
		}
		visits := make([]visit, len(level))
		parallel.ForWorkers(len(level), func() func(int) {
			s := newScanner()
			return func(i int) { visits[i] = w.visit(level[i], depth, s) }
		})
		visited := level
		level, found = nil, slices.Grow(found, len(visits))
		for i, v := range visits {
			if depth == 1 && len(v.skills) == 0 {
				w.others = append(w.others, visited[i])
			}
			found, level = append(found, v.skills...), append(level, v.below...)
			w.report(v.problems)
		}
	}
	return found
}

// report names each problem once, although hosts may read its folder in different ways.
func (w *walker) report(problems []error) {
	for _, problem := range problems {
		if text := problem.Error(); !w.reported[text] {
			w.problems, w.reported[text] = append(w.problems, problem), true
		}
	}
}

func (w *walker) visit(dir string, depth int, s scanner) (v visit) {
	layout := s.source.Layout
	// Most folders are skills, and opening the file costs less than listing the folder.
	if v.readFolder(dir, skillFile, s) {
		return v
	}
	target, err := filepath.EvalSymlinks(dir)
	if _, again := w.listed.LoadOrStore(target, true); again || err != nil {
		return v
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !isAbsent(err) {
		v.problems = append(v.problems, err)
	}
	for _, entry := range entries {
		name := entry.Name()
		path := dir + string(filepath.Separator) + name
		switch {
		case strings.EqualFold(name, skillFile):
			var only visit
			if !only.readFolder(dir, name, s) {
				only.problems = []error{&brokenError{path, errors.New("link to a missing file")}}
			}
			return only
		case name == "node_modules" || name[0] == '.' && (name != ".system" || layout != hosts.Loose):
		case (layout == hosts.Commands || layout == hosts.Loose && depth == 0) && !entry.IsDir() && strings.HasSuffix(name, ".md"):
			v.readFile(path, s)
		case entry.IsDir() || entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0:
			v.below = append(v.below, path)
		}
	}
	return v
}

// readFile reads a skill that is a file of its own. A README has no description and is no skill.
func (v *visit) readFile(path string, s scanner) {
	name := cmp.Or(strings.TrimPrefix(path, s.source.Path), string(filepath.Separator)+filepath.Base(path))[1:]
	if name == skillFile {
		v.readFolder(filepath.Dir(path), name, s)
		return
	}
	name = strings.ReplaceAll(strings.TrimSuffix(name, ".md"), string(filepath.Separator), ":")
	if skill, err := s.readSkill(path, name); !errors.Is(err, errNoDescription) {
		v.add(path, skill, err)
	}
}

// readFolder reports whether dir holds the file.
func (v *visit) readFolder(dir, file string, s scanner) bool {
	path := dir + string(filepath.Separator) + file
	skill, err := s.readSkill(path, filepath.Base(dir))
	if isAbsent(err) {
		return false
	}
	skill.policyUnread = true
	v.add(path, skill, err)
	return true
}

func (v *visit) add(path string, skill Skill, err error) {
	if err == nil {
		v.skills = append(v.skills, skill)
		return
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	v.problems = append(v.problems, &brokenError{path, err})
}

// A brokenError says why a file is no skill.
type brokenError struct {
	path string
	err  error
}

func (e *brokenError) Error() string { return oneLine(e.path) + ": " + e.err.Error() }
func (e *brokenError) Unwrap() error { return e.err }

func isAbsent(err error) bool {
	return err != nil && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR))
}
