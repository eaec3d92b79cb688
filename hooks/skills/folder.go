package skills

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jevctx/jevctx/branch/hosts"
)

// A listing is what one folder turned out to hold.
type listing struct {
	skills     []Skill
	problems   []error
	subfolders []string
}

// list reads a folder that is so deep in its source. It runs on several goroutines at once.
func (w *walker) list(dir string, depth int, r fileReader) listing {
	// Most folders are skills, and opening the file costs less than listing the folder.
	if skill, found := r.skillFolder(dir, skillFile); found {
		return skill
	}
	target, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return listing{}
	}
	_, listedBefore := w.listed.LoadOrStore(target, true)
	if listedBefore {
		return listing{}
	}

	var l listing
	entries, err := os.ReadDir(dir)
	if err != nil && !isAbsent(err) {
		l.problems = append(l.problems, err)
	}
	layout := r.source.Layout
	filesAreSkills := layout == hosts.Commands || layout == hosts.Loose && depth == 0
	for _, entry := range entries {
		name := entry.Name()
		path := dir + separator + name
		switch {
		case isSkillFile(name):
			if skill, found := r.skillFolder(dir, name); found {
				return skill
			}
			return broken(path, errors.New("link to a missing file"))
		case isIgnored(name, layout):
		case filesAreSkills && !entry.IsDir() && strings.HasSuffix(name, ".md"):
			file := r.skillFile(path)
			l.skills = append(l.skills, file.skills...)
			l.problems = append(l.problems, file.problems...)
		case entry.IsDir() || entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0:
			l.subfolders = append(l.subfolders, path)
		}
	}
	return l
}

// isIgnored is true of hidden entries and node_modules. Codex keeps its own skills in .system.
func isIgnored(name string, layout hosts.Layout) bool {
	if name == ".system" && layout == hosts.Loose {
		return false
	}
	return name == "node_modules" || name[0] == '.'
}

// skillFolder reads the skill that a folder is, and reports whether the folder holds that file.
func (r fileReader) skillFolder(dir, file string) (listing, bool) {
	path := dir + separator + file
	skill, err := r.readSkill(path, filepath.Base(dir))
	switch {
	case isAbsent(err):
		return listing{}, false
	case err != nil:
		return broken(path, err), true
	}
	skill.policyUnread = true
	return listing{skills: []Skill{skill}}, true
}

// skillFile reads a skill that is a file of its own. Within a source, commands/git/undo.md is named git:undo.
func (r fileReader) skillFile(path string) listing {
	relative := filepath.Base(path)
	if path != r.source.Path {
		relative = path[len(r.source.Path)+len(separator):]
	}
	if relative == skillFile {
		skill, _ := r.skillFolder(filepath.Dir(path), skillFile)
		return skill
	}
	name := strings.ReplaceAll(strings.TrimSuffix(relative, ".md"), separator, ":")
	skill, err := r.readSkill(path, name)
	switch {
	case errors.Is(err, errNoDescription):
		return listing{} // such as a README
	case err != nil:
		return broken(path, err)
	}
	return listing{skills: []Skill{skill}}
}

// broken lists a file that is no skill.
func broken(path string, err error) listing {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return listing{problems: []error{&brokenError{path, err}}}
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
