package upkeep

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A SettingFilter reports whether a branch's setting may move between stores. An empty value removes a setting.
type SettingFilter func(name, value string) bool

// A portable is a commit without what holds on one machine only: the path of its file, and the settings that
// decide what leaves the machine. Histories are compared in this form, so one is known again wherever it has been.
type portable struct {
	branch.Commit
	id   objects.ID
	data []byte
	// original is the commit that it was made from.
	original objects.ID
	parent   *portable
}

// A histories value makes the commits of one store portable, each once.
type histories struct {
	store   *objects.Snapshot
	allowed SettingFilter
	made    map[objects.ID]*portable
	// withheld holds the names of the settings that were left out.
	withheld map[string]bool
}

func newHistories(store *objects.Snapshot, allowed SettingFilter) *histories {
	return &histories{store, allowed, map[objects.ID]*portable{{}: nil}, map[string]bool{}}
}

// of returns the history of a commit, oldest first.
func (h *histories) of(head objects.ID) ([]*portable, error) {
	var fresh []*portable
	id := head
	for _, made := h.made[id]; !made; _, made = h.made[id] {
		commit, err := readCommit(h.store, id)
		if err != nil {
			return nil, err
		}
		fresh, id = append(fresh, &portable{Commit: commit, original: id}), commit.Parent()
	}
	for _, p := range slices.Backward(fresh) {
		var parent objects.ID
		if p.parent = h.made[p.Parent()]; p.parent != nil {
			parent = p.parent.id
		}
		maps.DeleteFunc(p.Settings, func(name, value string) bool {
			withheld := !h.allowed(name, value)
			if withheld {
				h.withheld[name] = true
			}
			return withheld
		})
		var err error
		if p.data, err = encodeAt(p.Commit, parent, branch.Source{}); err != nil {
			return nil, err
		}
		p.id, h.made[p.original] = objects.Sum(objects.Commit, p.data), p
	}
	var history []*portable
	for p := h.made[head]; p != nil; p = p.parent {
		history = append(history, p)
	}
	slices.Reverse(history)
	return history, nil
}

// encodeAt returns a commit's bytes with another parent, and with the paths of another source.
func encodeAt(commit branch.Commit, parent objects.ID, paths branch.Source) ([]byte, error) {
	if commit.Parents = nil; !parent.IsZero() {
		commit.Parents = []objects.ID{parent}
	}
	if commit.Source != nil {
		source := *commit.Source
		source.Path, source.ImportedIn, commit.Source = paths.Path, paths.ImportedIn, &source
	}
	return json.Marshal(&commit)
}

// workOf measures the loading of a history, in bytes read or their like. It can far exceed the size of
// the objects, since a commit can name one message any number of times.
func workOf(history []*portable, sizeOf func(objects.ID) int64) (work int64) {
	decisions := 0
	for _, p := range history {
		work += int64(len(p.data)) + recordCost
		for _, id := range p.Appended() {
			work += sizeOf(id)
		}
		if m := p.Messages; m != nil {
			work += recordCost * int64(min(max(0, m.Count()-m.Keep), 1<<30))
		}
		if decisions += len(p.Changes); p.Suspended != nil {
			work += recordCost * int64(decisions)
		}
	}
	return work
}
