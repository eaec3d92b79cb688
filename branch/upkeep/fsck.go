package upkeep

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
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
func Check(store *objects.Store) (*Health, error) {
	now := store.Snapshot()
	defer now.Close()
	inventory, err := now.Check()
	if errors.Is(err, objects.ErrCorrupt) {
		store.SetDamaged(true)
	}
	if errors.Is(err, objects.ErrUnreadable) {
		return nil, hint.With(err, "restore "+store.Dir()+" from a backup, or copy it and run 'jevctx fsck --repair'")
	} else if err != nil {
		return nil, err
	}
	roots, _, err := allRoots(now)
	if err != nil {
		return nil, err
	}
	health := &Health{Objects: len(inventory.Objects), Damage: []Damage{}, Flaws: append([]string{}, inventory.Flaws...)}
	all := newWalker(now, inventory)
	var damaged []objects.ID
	listed := map[objects.ID]bool{}
	for _, root := range roots {
		switch root.Kind {
		case branchRoot:
			health.Branches++
		case outputRoot:
			health.Outputs++
		}
		found, err := all.walk(root)
		if err != nil {
			return nil, err
		}
		for _, ref := range found {
			if problem := problemWith(ref, inventory); problem != "" && !listed[ref.ID] {
				damaged, listed[ref.ID] = append(damaged, ref.ID), true
				health.Damage = append(health.Damage, Damage{InFile: inFile(ref), ID: ref.ID, Type: typeNames[ref.Type], Problem: problem})
			}
		}
	}
	health.countUnreachable(inventory, all.seen)
	if store.SetDamaged(len(damaged) > 0); len(damaged) == 0 {
		return health, nil
	}
	touched, err := rootsOf(now, inventory, roots, damaged)
	for i, id := range damaged {
		health.Damage[i].Touches = touched[id]
	}
	return health, err
}

// inFile reports whether an id is part of a transcript.
func inFile(ref branch.Reference) bool {
	return ref.InMessage || ref.Type == objects.Message || ref.Type == objects.Gap
}

// Cure returns a line for each branch or output that the damage touches, which says what to do.
func (h *Health) Cure() string {
	var steps []string
	for _, damage := range h.Damage {
		for _, root := range damage.Touches {
			step := "run 'jevctx fsck --repair', which takes branch " + root.Name + " back to its last sound commit"
			switch {
			case root.Kind == answerRoot:
				step = "run 'jevctx gc', which drops cached answers that are damaged"
			case root.Kind == outputRoot:
				step = "prune the same output again, or run 'jevctx gc --forget " + root.Name + "'"
			case damage.InFile:
				step = "import " + cmp.Or(root.Source, "the transcript of "+root.Name) +
					" again; if it no longer holds that text, run 'jevctx branch --delete " + root.Name + "', then import it afresh"
			case damage.Type == typeNames[objects.Text]:
				step = "prune the same output again, or run 'jevctx branch --delete " + root.Name + "', then import it afresh"
			}
			steps = append(steps, step)
		}
	}
	slices.Sort(steps)
	return strings.Join(slices.Compact(steps), "\n")
}

// problemWith returns "" for an id that can be read. A damaged container is reported under its own id.
func problemWith(ref branch.Reference, inventory *objects.Inventory) string {
	info, stored := inventory.Objects[ref.ID]
	switch {
	case ref.InMessage && len(inventory.Containers[ref.ID]) > 0:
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
