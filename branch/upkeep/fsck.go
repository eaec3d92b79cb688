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
	objects.Message: "message",
	objects.Gap:     "gap",
	objects.Text:    "text",
	objects.Verdict: "verdict",
	objects.Commit:  "commit",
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
	}
	if err != nil {
		return nil, err
	}
	roots, _, err := allRoots(now)
	if err != nil {
		return nil, err
	}
	// The lists are never nil, so that JSON has arrays.
	health := &Health{Objects: len(inventory.Objects), Damage: []Damage{}, Flaws: append([]string{}, inventory.Flaws...)}
	damaged, err := health.walkRoots(now, inventory, roots)
	if err != nil {
		return nil, err
	}
	store.SetDamaged(len(damaged) > 0)
	if len(damaged) == 0 {
		return health, nil
	}
	touched, err := rootsOf(now, inventory, roots, damaged)
	for i, id := range damaged {
		health.Damage[i].Touches = touched[id]
	}
	return health, err
}

// walkRoots counts the roots, lists the damage that they reach, and returns its ids.
func (h *Health) walkRoots(store *objects.Snapshot, inventory *objects.Inventory, roots []Root) (damaged []objects.ID, _ error) {
	all := newWalker(store, inventory)
	listed := map[objects.ID]bool{}
	for _, root := range roots {
		switch root.Kind {
		case branchRoot:
			h.Branches++
		case outputRoot:
			h.Outputs++
		}
		found, err := all.walk(root)
		if err != nil {
			return nil, err
		}
		for _, ref := range found {
			problem := problemWith(ref, inventory)
			if problem == "" || listed[ref.ID] {
				continue
			}
			listed[ref.ID] = true
			damaged = append(damaged, ref.ID)
			h.Damage = append(h.Damage, Damage{ID: ref.ID, Type: typeNames[ref.Type], Problem: problem, InFile: inFile(ref)})
		}
	}
	h.countUnreachable(inventory, all.seen)
	return damaged, nil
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
			steps = append(steps, damage.cureFor(root))
		}
	}
	slices.Sort(steps)
	return strings.Join(slices.Compact(steps), "\n")
}

func (d Damage) cureFor(root Root) string {
	startAgain := "run 'jevctx branch --delete " + root.Name + "', then import it afresh"
	switch {
	case root.Kind == answerRoot:
		return "run 'jevctx gc', which drops cached answers that are damaged"
	case root.Kind == outputRoot:
		return "prune the same output again, or run 'jevctx gc --forget " + root.Name + "'"
	case d.InFile:
		file := cmp.Or(root.Source, "the transcript of "+root.Name)
		return "import " + file + " again; if it no longer holds that text, " + startAgain
	case d.Type == typeNames[objects.Text]:
		return "prune the same output again, or " + startAgain
	}
	return "run 'jevctx fsck --repair', which takes branch " + root.Name + " back to its last sound commit"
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
