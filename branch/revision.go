package branch

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// ShortestPrefix is the fewest hex digits that may stand for an id.
const ShortestPrefix = 4

// Resolve loads a revision: a branch, a session id, a commit id, the start of any of those, or an imported file,
// with or without ~N. With no name it means the latest session of folder.
func (r *Repo) Resolve(revision, folder string) (*Session, error) {
	id, tip, err := r.Locate(revision, folder)
	if err != nil {
		return nil, err
	}
	if tip.Name != "" && id == tip.Head {
		return r.Open(tip.Name)
	}
	return r.load(id, r.cached(tip.Name))
}

// Locate returns a revision's commit, and the tip that it was counted from, without loading the session.
func (r *Repo) Locate(revision, folder string) (objects.ID, Tip, error) {
	base, steps, err := splitRevision(revision)
	if err != nil {
		return objects.ID{}, Tip{}, err
	}
	tip, err := r.findTip(base, folder)
	if err != nil || steps == 0 {
		return tip.Head, tip, err
	}
	log, err := r.Log(tip.Head, objects.ID{}, steps+1)
	if err != nil {
		return objects.ID{}, tip, err
	}
	if len(log) <= steps {
		return objects.ID{}, tip, hint.With(fmt.Errorf("revision %q goes back past the first commit", revision),
			"run 'jevctx log' to list commits")
	}
	return log[steps].ID, tip, nil
}

// ResolveOn loads a revision, and says which branch goes with it: the named one, or the revision's own, or the latest.
// A bare ~N counts from the named branch.
func (r *Repo) ResolveOn(name, revision, folder string) (string, *Session, error) {
	if strings.HasPrefix(revision, "~") {
		revision = name + revision
	}
	id, tip, err := r.Locate(revision, folder)
	if err != nil {
		return "", nil, err
	}
	session, err := r.load(id, r.cached(tip.Name))
	return cmp.Or(name, tip.Name), session, err
}

// FindBranch returns the branch that name stands for, by the rules of [Repo.Resolve].
func (r *Repo) FindBranch(name, folder string) (Tip, error) {
	tip, err := r.findTip(name, folder)
	if err == nil && tip.Name == "" {
		err = hint.With(fmt.Errorf("%s is a commit, and only a branch can change", name),
			"make one with 'jevctx branch NAME "+name+"'")
	}
	return tip, err
}

func splitRevision(revision string) (base string, steps int, err error) {
	parts := strings.Split(revision, "~")
	for _, part := range parts[1:] {
		count := uint64(1)
		if part != "" {
			count, err = strconv.ParseUint(part, 10, 30)
			if err != nil {
				return "", 0, hint.With(fmt.Errorf("revision %q has no number after '~'", revision),
					"write it as BRANCH~2")
			}
		}
		steps += int(count)
	}
	return parts[0], steps, nil
}

func (r *Repo) findTip(base, folder string) (Tip, error) {
	if base == "" {
		return r.Latest(folder)
	}
	if tip, found, err := r.tipOf(base); err != nil || found {
		return tip, err
	}
	id, err := r.FindID(base)
	if !errors.Is(err, objects.ErrNotFound) {
		return Tip{Head: id}, err
	}
	tips, err := r.Branches(base)
	if err == nil && len(tips) == 0 {
		tips, err = r.branchesOf(base, folder)
	}
	if err != nil {
		return Tip{}, err
	}
	if len(tips) > 1 {
		// A session's subagents extend its name, and should not make it ambiguous.
		sessions := slices.DeleteFunc(slices.Clone(tips), func(tip Tip) bool { return tip.Source.Agent != "" })
		if len(sessions) == 1 {
			tips = sessions
		}
	}
	switch {
	case len(tips) > 1:
		return Tip{}, hint.With(fmt.Errorf("%d branches start with %q", len(tips), base),
			"give more of the name; 'jevctx branch' lists them")
	case len(tips) == 1:
		return tips[0], nil
	case base == "HEAD":
		return r.Latest(folder)
	}
	return Tip{}, hint.With(fmt.Errorf("there is no branch or commit %q", base),
		"run 'jevctx branch' to list branches")
}

// branchesOf returns the branch that a file went to,
// or else those of the sessions and subagents whose id starts with a text.
func (r *Repo) branchesOf(text, folder string) ([]Tip, error) {
	file := text
	if !filepath.IsAbs(file) {
		file = filepath.Join(folder, file)
	}
	name, err := r.lookUp(sourceRef(file))
	if err != nil {
		return nil, err
	}
	if tip, found, err := r.tipOf(name); err != nil || found {
		return []Tip{tip}, err
	}
	refs, err := r.Snapshot().Refs(TipRefs)
	if err != nil || len(text) < ShortestPrefix {
		return nil, err
	}
	tips, err := decodeTips(slices.DeleteFunc(refs, func(ref objects.Ref) bool {
		return !strings.Contains(ref.Name, text) && !bytes.Contains(ref.Value, []byte(text))
	}))
	// A fork or a diverged copy has the session's id too, so the branch that is named after the id comes first.
	for _, matches := range []func(Tip) bool{
		func(tip Tip) bool { return path.Base(tip.Name) == text },
		func(tip Tip) bool { return strings.HasPrefix(path.Base(tip.Name), text) },
		func(tip Tip) bool { return strings.HasPrefix(tip.Name, string(tip.Source.Format)+"/"+text) },
		func(tip Tip) bool { return strings.HasPrefix(cmp.Or(tip.Source.Agent, tip.Source.Session), text) },
	} {
		if slices.ContainsFunc(tips, matches) {
			return slices.DeleteFunc(tips, func(tip Tip) bool { return !matches(tip) }), err
		}
	}
	return nil, err
}

type unknownIDError struct{ prefix string }

func (e unknownIDError) Error() string { return fmt.Sprintf("nothing stored has the id %q", e.prefix) }
func (unknownIDError) Unwrap() error   { return objects.ErrNotFound }
func (unknownIDError) Hint() string {
	return "copy the id from a [jevctx] marker, 'jevctx diff' or 'jevctx log'; trying again will not help"
}

// FindID returns the one id that starts with prefix. If there is none, the error wraps [objects.ErrNotFound].
func (r *Repo) FindID(prefix string) (objects.ID, error) {
	digits := strings.ToLower(prefix)
	isHex := strings.Trim(digits, "0123456789abcdef") == ""
	if !isHex || len(digits) < ShortestPrefix || len(digits) > 2*len(objects.ID{}) {
		return objects.ID{}, unknownIDError{prefix}
	}
	ids, err := r.Snapshot().Find(digits)
	switch {
	case err != nil:
		return objects.ID{}, err
	case len(ids) == 0:
		return objects.ID{}, unknownIDError{prefix}
	case len(ids) > 1:
		return objects.ID{}, hint.With(fmt.Errorf("%d ids start with %q", len(ids), prefix), "give more digits")
	}
	return ids[0], nil
}
