package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/jevctx/jevctx/judge/skills/words"
)

const (
	maxDepth   = 6
	maxFolders = 50_000
)

// A place is a folder in which skills are kept.
type place struct {
	dir string
	// plugin, if set, qualifies the names of the skills, as in "plugin:skill".
	plugin string
	// loose makes each Markdown file at the top a skill of its own, as Pi does.
	loose bool
}

// In returns the skills in the given folders and below them. Earlier folders take precedence.
func In(dirs ...string) (*Catalog, error) {
	places := make([]place, len(dirs))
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
		places[i] = place{dir: dir, loose: true}
	}
	return search(places), nil
}

func search(places []place) *Catalog {
	go words.Prepare() // The first listing keeps only one core busy.
	var w walker
	for _, p := range places {
		w.walk(p)
	}
	return newCatalog(w.skills, w.problems)
}

type walker struct {
	skills   []Skill
	problems []error
	// listed holds the real path of each folder that was listed, so that links cannot lead in circles.
	listed sync.Map
}

// A visit is what one folder turned out to hold.
type visit struct {
	skills   []Skill
	problems []error
	below    []string
}

// walk goes level by level, which keeps the order fixed while the folders of a level are read in parallel.
func (w *walker) walk(p place) {
	top := openBase(p.dir)
	defer top.close()
	level, folders := []string{p.dir}, 0
	for depth := 0; depth <= maxDepth && len(level) > 0; depth++ {
		if folders += len(level); folders > maxFolders {
			w.problems = append(w.problems, fmt.Errorf("%s: stopped at the limit of %d folders", p.dir, maxFolders))
			return
		}
		visits := w.visitAll(top, level, p.loose && depth == 0)
		level = nil
		w.skills = slices.Grow(w.skills, len(visits))
		for _, v := range visits {
			for _, skill := range v.skills {
				if p.plugin != "" && !strings.HasPrefix(skill.Name, p.plugin+":") {
					skill.Name = p.plugin + ":" + skill.Name
				}
				w.skills = append(w.skills, skill)
			}
			w.problems = append(w.problems, v.problems...)
			level = append(level, v.below...)
		}
	}
}

func (w *walker) visitAll(top base, dirs []string, loose bool) []visit {
	visits := make([]visit, len(dirs))
	inParallel(len(dirs), func() func(int) {
		s := scanner{top, make([]byte, headBytes)}
		return func(i int) { visits[i] = w.visit(dirs[i], loose, s) }
	})
	return visits
}

func (w *walker) visit(dir string, loose bool, s scanner) (v visit) {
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
		case name == "node_modules" || name[0] == '.' && name != ".system":
		case loose && !entry.IsDir() && strings.HasSuffix(name, ".md"):
			// A README has no description and is no skill.
			if skill, err := s.readSkill(path, strings.TrimSuffix(name, ".md")); !errors.Is(err, errNoDescription) {
				v.add(path, skill, err)
			}
		case entry.IsDir() || entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0:
			v.below = append(v.below, path)
		}
	}
	return v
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
