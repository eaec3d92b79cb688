package branch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// The prefixes of refs. A branch ref holds a [Tip]. The others hold a branch's name and only speed up a look-up:
// by the path of its file, and by its first result.
const (
	branchRefs = "branch/"
	sourceRefs = "source/"
	originRefs = "origin/"
)

// A Repo is the branches in a store.
type Repo struct {
	Store *objects.Store
	// Resident, if set, is a saved session that opening its branch returns as it is. It suits a store with one user only.
	Resident *Session
	// importing holds the files whose import led to this one, so that forks that name each other end.
	importing map[string]bool
}

// A Tip is a branch's commit, with enough about it to list and find branches without loading them.
type Tip struct {
	Name     string      `json:"name,omitempty"`
	Head     objects.ID  `json:"head"`
	Updated  time.Time   `json:"updated"`
	Source   Source      `json:"source"`
	Messages int         `json:"messages"`
	Seen     Fingerprint `json:"seen"`
}

func (s *Session) tip() Tip {
	tip := Tip{Head: s.Head, Updated: time.Now().UTC(), Source: s.Source, Messages: len(s.Records), Seen: s.Seen}
	for i := len(s.Entries) - 1; s.staged.historic && i >= 0; i-- {
		if s.Entries[i].Time != 0 {
			tip.Updated = time.UnixMilli(min(s.Entries[i].Time, tip.Updated.UnixMilli())).UTC()
			break
		}
	}
	return tip
}

func decodeTip(name string, ref []byte) (Tip, error) {
	var tip Tip
	if err := json.Unmarshal(ref, &tip); err != nil {
		return tip, fmt.Errorf("branch %q: %w", name, err)
	}
	tip.Name = name
	return tip, nil
}

// tipOf returns a branch's tip and the ref that holds it, which is nil if there is no such branch.
func (r *Repo) tipOf(name string) (tip Tip, ref []byte, err error) {
	if ref, err = r.Store.Ref(branchRefs + name); ref != nil {
		tip, err = decodeTip(name, ref)
	}
	return tip, ref, err
}

// Branches lists the branches whose names start with prefix, the latest first.
func (r *Repo) Branches(prefix string) ([]Tip, error) {
	refs, err := r.Store.Refs(branchRefs + prefix)
	if err != nil {
		return nil, err
	}
	return decodeTips(refs)
}

// decodeTips puts the latest first.
func decodeTips(refs []objects.Ref) (tips []Tip, err error) {
	tips = make([]Tip, len(refs))
	for i, ref := range refs {
		if tips[i], err = decodeTip(strings.TrimPrefix(ref.Name, branchRefs), ref.Value); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(tips, func(a, b Tip) int { return b.Updated.Compare(a.Updated) })
	return tips, nil
}

// Latest returns the latest session of a folder, or else of the nearest folder above it that has one.
// Subagents' branches are passed over, unless the user imported one by name.
func (r *Repo) Latest(folder string) (Tip, error) {
	refs, err := r.Store.Refs(branchRefs)
	if err != nil {
		return Tip{}, err
	}
	if len(refs) == 0 {
		return Tip{}, objects.WithHint(errors.New("no session has been imported yet"), "run 'jevctx import FILE', or 'jevctx import' where an agent has worked")
	}
	for dir, below := folder, ""; dir != below; dir, below = filepath.Dir(dir), dir {
		// Of thousands of branches, only those that mention the folder are worth decoding.
		quoted, _ := json.Marshal(dir)
		tips, err := decodeTips(slices.DeleteFunc(slices.Clone(refs), func(ref objects.Ref) bool { return !bytes.Contains(ref.Value, quoted) }))
		if err != nil {
			return Tip{}, err
		}
		for _, tip := range tips {
			if tip.Source.Folder == dir && tip.Source.Agent == "" || tip.Source.ImportedIn == dir {
				return tip, nil
			}
		}
	}
	return Tip{}, objects.WithHint(fmt.Errorf("no imported session belongs to %s", folder), "name a branch; 'jevctx branch' lists them")
}

// Open returns a branch's tip, or an empty session if the branch does not exist yet.
func (r *Repo) Open(name string) (*Session, error) {
	if r.Resident != nil && r.Resident.Name == name {
		return r.Resident, nil
	}
	tip, ref, err := r.tipOf(name)
	if err != nil {
		return nil, err
	}
	if ref == nil {
		return r.newSession(name), checkName(name)
	}
	session, err := r.load(tip.Head, name)
	if err != nil {
		return nil, fmt.Errorf("branch %s: %w", name, err)
	}
	session.Name, session.staged.ref = name, ref
	return session, nil
}

// OpenExisting returns a branch's tip. The branch must exist.
func (r *Repo) OpenExisting(name string) (*Session, error) {
	session, err := r.Open(name)
	if err == nil && session.Head.IsZero() {
		return nil, noBranch(name)
	}
	return session, err
}

// Retry calls attempt again for as long as it loses the race to move a branch.
// Every lost race is another writer's progress, so this ends.
func (r *Repo) Retry(attempt func() error) error {
	for {
		if err := attempt(); !errors.Is(err, objects.ErrConflict) {
			return err
		}
		r.Store.Release()
	}
}

// Update lets change stage and commit on an existing branch, and saves the result. It may call change more than once.
func (r *Repo) Update(name string, change func(*Session) error) (session *Session, err error) {
	err = r.Retry(func() error {
		if session, err = r.OpenExisting(name); err != nil {
			return err
		}
		if err := change(session); err != nil {
			return err
		}
		return session.Save()
	})
	return session, err
}

// Fork makes a new branch at the commit of from.
func (r *Repo) Fork(name string, from *Session) error {
	if err := checkName(name); err != nil {
		return err
	}
	fork := *from
	fork.Name, fork.staged, fork.uncached = name, staging{sealed: true}, work{commits: cacheEvery.commits}
	fork.staged.batch.Need(from.Head)
	err := fork.Save()
	if errors.Is(err, objects.ErrConflict) {
		return objects.WithHint(fmt.Errorf("branch %q already exists", name), "choose another name, or delete it with 'jevctx branch --delete'")
	}
	return err
}

// Delete forgets a branch and returns its tip. Its objects stay until they are collected.
func (r *Repo) Delete(name string) (Tip, error) {
	tip, ref, err := r.tipOf(name)
	if err != nil || ref == nil {
		return Tip{}, cmp.Or(err, noBranch(name))
	}
	var batch objects.Batch
	batch.SetRef(branchRefs+name, nil)
	return tip, r.Store.Write(&batch)
}

func noBranch(name string) error {
	return objects.WithHint(fmt.Errorf("there is no branch %q", name), "run 'jevctx branch' to list branches")
}

const longestName = 200

func fitsName(r rune) bool { return unicode.IsGraphic(r) && !unicode.IsSpace(r) && r != '~' }

func checkName(name string) error {
	if name == "" || len(name) > longestName || name[0] == '-' || strings.ContainsFunc(name, func(r rune) bool { return !fitsName(r) }) {
		return objects.WithHint(fmt.Errorf("%q cannot be a branch name", name),
			fmt.Sprintf("use up to %d characters, with no spaces, no '~' and no leading '-'", longestName))
	}
	return nil
}

// NameFor returns the branch name of a host's session, or of a subagent within it.
func NameFor(format transcript.Format, session, agent string) string {
	name := string(format) + "/" + cmp.Or(session, "session")
	if agent != "" {
		name += "/" + agent
	}
	return fitName(name)
}

// fitName makes a valid branch name of any text, with room left for a suffix.
func fitName(text string) string {
	name := strings.Map(func(r rune) rune {
		if !fitsName(r) {
			return '_'
		}
		return r
	}, strings.TrimLeft(text, "-"))
	return cmp.Or(strings.ToValidUTF8(name[:min(len(name), longestName-20)], ""), "session")
}
