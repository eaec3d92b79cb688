package upkeep

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A SettingFilter reports whether a branch's setting may move between stores. An empty value removes a setting.
type SettingFilter func(name, value string) bool

// A portable stands for a commit without what holds on one machine only: the path of its file, and the settings that
// decide what leaves the machine. Histories are compared in this form, so one is known again wherever it has been.
//
// It keeps none of the commit's contents, since a bundle's commits together may not fit in memory.
type portable struct {
	// id is that of the portable form, and original that of the stored commit.
	id, original objects.ID
	parent       *portable
	// format is what the commit's messages are read as.
	format transcript.Format
	// work measures the loading of the history up to here, in bytes read or their like. It can far exceed the size
	// of the objects, since a commit can name one message any number of times.
	work int64
	// decisions counts those made up to here.
	decisions int64
}

// A histories value makes the commits of one store portable, each once.
type histories struct {
	store   *objects.Snapshot
	allowed SettingFilter
	// sizeOf gives a message's size, for measuring work.
	sizeOf func(objects.ID) int64
	// made holds the portables by their original ids.
	made map[objects.ID]*portable
	// withheld holds the names of the settings that were left out.
	withheld map[string]bool
}

func newHistories(store *objects.Snapshot, allowed SettingFilter, sizeOf func(objects.ID) int64) *histories {
	return &histories{
		store: store, allowed: allowed, sizeOf: sizeOf,
		made: map[objects.ID]*portable{}, withheld: map[string]bool{},
	}
}

// of returns the history of a commit, oldest first. It also returns the commits in it that no earlier call has met.
func (h *histories) of(head objects.ID) (history []*portable, fresh []branch.Logged, err error) {
	for id := head; !id.IsZero() && h.made[id] == nil; {
		commit, err := h.read(id)
		if err != nil {
			return nil, nil, err
		}
		fresh = append(fresh, branch.Logged{ID: id, Commit: commit})
		id = commit.Parent()
	}
	slices.Reverse(fresh)
	for _, commit := range fresh {
		if err := h.add(commit); err != nil {
			return nil, nil, err
		}
	}
	for p := h.made[head]; p != nil; p = p.parent {
		history = append(history, p)
	}
	slices.Reverse(history)
	return history, fresh, nil
}

// read returns a commit without the settings that may not move.
func (h *histories) read(id objects.ID) (*branch.Commit, error) {
	commit, err := readCommit(h.store, id)
	if err != nil {
		return nil, err
	}
	for name, value := range commit.Settings {
		if !h.allowed(name, value) {
			h.withheld[name] = true
			delete(commit.Settings, name)
		}
	}
	return &commit, nil
}

// add makes the portable of a commit whose parent has one.
func (h *histories) add(commit branch.Logged) error {
	p := &portable{original: commit.ID, parent: h.made[commit.Parent()]}
	if p.parent != nil {
		p.format = p.parent.format
		p.work = p.parent.work
		p.decisions = p.parent.decisions
	}
	if commit.Source != nil {
		p.format = commit.Source.Format
	}
	data, err := encodeAt(*commit.Commit, p.parentID(), branch.Source{})
	if err != nil {
		return err
	}
	p.id = objects.Sum(objects.Commit, data)
	p.decisions += int64(len(commit.Changes))
	p.work += int64(len(data)) + h.workToApply(commit.Commit, p.decisions)
	h.made[commit.ID] = p
	return nil
}

func (p *portable) parentID() objects.ID {
	if p.parent == nil {
		return objects.ID{}
	}
	return p.parent.id
}

func (h *histories) workToApply(commit *branch.Commit, decisions int64) int64 {
	work := int64(recordCost)
	for _, id := range commit.Appended() {
		work += h.sizeOf(id)
	}
	if m := commit.Messages; m != nil {
		const mostRecords = 1 << 30
		work += recordCost * int64(min(max(0, m.Count()-m.Keep), mostRecords))
	}
	// Suspending or resuming touches every decision so far.
	if commit.Suspended != nil {
		work += recordCost * decisions
	}
	return work
}

// encode returns the bytes of a commit's portable form.
func (h *histories) encode(p *portable) ([]byte, error) {
	commit, err := h.read(p.original)
	if err != nil {
		return nil, err
	}
	return encodeAt(*commit, p.parentID(), branch.Source{})
}

// encodeAt returns a commit's bytes with another parent, and with the paths of another source.
func encodeAt(commit branch.Commit, parent objects.ID, paths branch.Source) ([]byte, error) {
	commit.Parents = nil
	if !parent.IsZero() {
		commit.Parents = []objects.ID{parent}
	}
	if commit.Source != nil {
		source := *commit.Source
		source.Path = paths.Path
		source.ImportedIn = paths.ImportedIn
		commit.Source = &source
	}
	data, err := json.Marshal(&commit)
	if err != nil {
		return nil, fmt.Errorf("encode a commit: %w", err)
	}
	return data, nil
}
