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

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// A Tip is a branch's commit, with enough about it to list and find branches without loading them.
type Tip struct {
	Name string     `json:"name,omitempty"`
	Head objects.ID `json:"head"`
	// Updated is when the branch last moved, and Active when it last took in messages, if ever.
	Updated  time.Time   `json:"updated"`
	Active   time.Time   `json:"active,omitzero"`
	Source   Source      `json:"source"`
	Messages int         `json:"messages"`
	Seen     Fingerprint `json:"seen"`
	Title    string      `json:"title,omitempty"`
	// TokensRaw and Tokens estimate the context without and with the decisions.
	TokensRaw int `json:"tokens_raw"`
	Tokens    int `json:"tokens"`
}

// Tip returns what the ref of a branch holds that moved to the session's commit at some time.
func (s *Session) Tip(at time.Time) Tip { return newTip(s, at, "") }

func newTip(s *Session, at time.Time, oldTitle string) Tip {
	raw, _ := s.Tokens()
	tip := Tip{
		Head:      s.Head,
		Updated:   at,
		Source:    s.Source,
		Messages:  len(s.Records),
		Seen:      s.Seen,
		Title:     cmp.Or(s.givenTitle(), oldTitle),
		TokensRaw: raw,
		Tokens:    s.appliedTokens(),
	}
	if tip.Title == "" {
		// The first prompt is read only once. A title is not worth failing for.
		tip.Title, _ = s.Title()
	}
	return tip
}

// encodeTip returns the value that the branch's ref should have once the session is saved.
func encodeTip(s *Session) ([]byte, error) {
	var old Tip
	if s.stored.ref != nil {
		var err error
		old, err = decodeTip(s.Name, s.stored.ref)
		if err != nil {
			return nil, err
		}
	}
	tip := newTip(s, time.Now().UTC(), old.Title)
	if slices.ContainsFunc(s.unsaved, func(w *writes) bool { return w.bulk }) {
		tip.Updated = lastTime(s.Entries, tip.Updated)
	}
	tip.Active = old.Active
	if slices.ContainsFunc(s.unsaved, func(w *writes) bool { return w.imported }) {
		tip.Active = tip.Updated
	}
	return json.Marshal(tip)
}

// lastTime returns the time of the last entry that has one, but none later than now.
func lastTime(entries []transcript.Entry, now time.Time) time.Time {
	for i := len(entries) - 1; i >= 0; i-- {
		if entries[i].Time != 0 {
			return time.UnixMilli(min(entries[i].Time, now.UnixMilli())).UTC()
		}
	}
	return now
}

func decodeTip(name string, ref []byte) (Tip, error) {
	var tip Tip
	if err := json.Unmarshal(ref, &tip); err != nil {
		return tip, fmt.Errorf("branch %q: %w", name, err)
	}
	tip.Name = name
	return tip, nil
}

func (r *Repo) tipOf(name string) (tip Tip, found bool, err error) {
	ref, err := r.Snapshot().Ref(TipRefs + name)
	if err != nil || ref == nil {
		return Tip{}, false, err
	}
	tip, err = decodeTip(name, ref)
	return tip, true, err
}

// Branches lists the branches whose names start with prefix, the latest first.
func (r *Repo) Branches(prefix string) ([]Tip, error) {
	refs, err := r.Snapshot().Refs(TipRefs + prefix)
	if err != nil {
		return nil, err
	}
	return decodeTips(refs)
}

// decodeTips puts the latest first.
func decodeTips(refs []objects.Ref) (tips []Tip, err error) {
	tips = make([]Tip, len(refs))
	for i, ref := range refs {
		tips[i], err = decodeTip(strings.TrimPrefix(ref.Name, TipRefs), ref.Value)
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(tips, func(a, b Tip) int { return b.Updated.Compare(a.Updated) })
	return tips, nil
}

// ErrNoSession matches the errors that say that a folder has no session.
var ErrNoSession = errors.New("no session")

// ErrNoFolder stands in for a session of the current folder when there is no such folder.
var ErrNoFolder = hint.With(errors.New("the current folder no longer exists"),
	"change to another, or name the branch or file")

// Latest returns the session that last took in messages for a folder, or else for the nearest folder above it
// that has one. Subagents' branches are passed over, unless the user imported one by name.
func (r *Repo) Latest(folder string) (Tip, error) {
	if folder == "" {
		return Tip{}, ErrNoFolder
	}
	refs, err := r.Snapshot().Refs(TipRefs)
	if err != nil {
		return Tip{}, err
	}
	if len(refs) == 0 {
		return Tip{}, hint.With(fmt.Errorf("%w has been imported yet", ErrNoSession),
			"run 'jevctx import FILE', or 'jevctx import' where an agent has worked")
	}
	for dir := folder; ; dir = filepath.Dir(dir) {
		tips, err := tipsOfFolder(refs, hosts.Spellings(dir))
		if err != nil {
			return Tip{}, err
		}
		if len(tips) > 0 {
			return slices.MaxFunc(tips, func(a, b Tip) int { return a.Active.Compare(b.Active) }), nil
		}
		if isRoot := dir == filepath.Dir(dir); isRoot {
			break
		}
	}
	return Tip{}, hint.With(fmt.Errorf("%w in the store belongs to %s", ErrNoSession, folder),
		"name a branch; 'jevctx branch' lists them")
}

// tipsOfFolder returns the sessions that worked in a folder, or were imported there.
func tipsOfFolder(refs []objects.Ref, spellings []string) ([]Tip, error) {
	// Of thousands of branches, only those that mention the folder are worth decoding.
	var likely []objects.Ref
	for _, spelling := range spellings {
		quoted, _ := json.Marshal(spelling)
		quoted = hosts.FoldPaths(quoted)
		for _, ref := range refs {
			if bytes.Contains(hosts.FoldPaths(ref.Value), quoted) {
				likely = append(likely, ref)
			}
		}
	}
	tips, err := decodeTips(likely)
	return slices.DeleteFunc(tips, func(tip Tip) bool {
		worked := tip.Source.Agent == "" && hosts.InFolder(tip.Source.Folder, spellings)
		return !worked && !hosts.InFolder(tip.Source.ImportedIn, spellings)
	}), err
}
