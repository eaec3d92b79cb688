package branch

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/objects"
)

// A Health is what a check of the whole store found.
type Health struct {
	Objects  int `json:"objects"`
	Branches int `json:"branches"`
	Outputs  int `json:"outputs"`
	// Unreachable counts the objects that gc would drop.
	Unreachable int      `json:"unreachable"`
	Damage      []Damage `json:"damage"`
	// Flaws are damage that has lost nothing in use.
	Flaws []string `json:"flaws"`
}

// A Damage is an object that is in use and cannot be read.
type Damage struct {
	ID   objects.ID `json:"id"`
	Type string     `json:"type"`
	// Problem is "damaged" or "missing".
	Problem string `json:"problem"`
	// InFile says that it is part of a transcript, so that importing that again heals it.
	InFile  bool   `json:"in_file"`
	Touches []Root `json:"touches"`
}

var typeNames = map[objects.Type]string{
	objects.Message: "message", objects.Gap: "gap", objects.Text: "text", objects.Verdict: "verdict", objects.Commit: "commit",
}

// Check rehashes every object and follows every link.
func (r *Repo) Check() (*Health, error) {
	inventory, err := r.Snapshot().Check()
	if errors.Is(err, objects.ErrCorrupt) {
		r.Store.SetDamaged(true)
	}
	if err != nil {
		return nil, err
	}
	roots, _, err := r.roots()
	if err != nil {
		return nil, err
	}
	health := &Health{Objects: len(inventory.Objects), Damage: []Damage{}, Flaws: append([]string{}, inventory.Flaws...)}
	all := newReach(r.Snapshot(), inventory)
	damaged := map[objects.ID]int{}
	for _, root := range roots {
		switch root.Kind {
		case BranchRoot:
			health.Branches++
		case OutputRoot:
			health.Outputs++
		}
		found, err := all.from(root)
		if err != nil {
			return nil, err
		}
		for _, ref := range found {
			problem := problemWith(ref, inventory)
			if _, listed := damaged[ref.id]; problem != "" && !listed {
				damaged[ref.id] = len(health.Damage)
				inFile := ref.inner || ref.kind == objects.Message || ref.kind == objects.Gap
				health.Damage = append(health.Damage, Damage{InFile: inFile, ID: ref.id, Type: typeNames[ref.kind], Problem: problem})
			}
		}
	}
	health.countUnreachable(inventory, all.seen)
	r.Store.SetDamaged(len(damaged) > 0)
	if len(damaged) == 0 {
		return health, nil
	}
	// Branches share ancestors, so each is walked in full to learn whether the damage touches it.
	for _, root := range roots {
		found, err := newReach(r.Snapshot(), inventory).from(root)
		if err != nil {
			return nil, err
		}
		for _, ref := range found {
			if i, ok := damaged[ref.id]; ok && !slices.ContainsFunc(health.Damage[i].Touches, root.same) {
				health.Damage[i].Touches = append(health.Damage[i].Touches, root)
			}
		}
	}
	return health, nil
}

func (r Root) same(other Root) bool { return r.ref.Name == other.ref.Name }

// problemWith returns "" for an id that can be read. A damaged holder is reported under its own id.
func problemWith(ref reference, inventory *objects.Inventory) string {
	info, stored := inventory.Objects[ref.id]
	switch {
	case ref.inner && len(inventory.Holders[ref.id]) > 0:
		return ""
	case !stored:
		return "missing"
	case info.Damaged:
		return "damaged"
	}
	return ""
}

func (h *Health) countUnreachable(inventory *objects.Inventory, reached map[objects.ID]bool) {
	damaged := 0
	for id, info := range inventory.Objects {
		if !reached[id] {
			h.Unreachable++
			if info.Damaged {
				damaged++
			}
		}
	}
	if damaged > 0 {
		h.Flaws = append(h.Flaws, fmt.Sprintf("%d of the objects that nothing reaches are damaged", damaged))
	}
}
