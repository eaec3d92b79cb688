package upkeep

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// A choice sorts roots into those that stay and those that go.
type choice struct {
	repo       *branch.Repo
	inventory  *objects.Inventory
	kept, gone []Root
	// reached has seen what the kept roots lead to.
	reached *walker
	// named holds the texts that their markers name.
	named map[objects.ID]bool
	// sessions maps each session in a kept history to a branch that has it.
	sessions map[string]string
}

// chooseRoots applies a retention to roots, which come latest first.
func chooseRoots(repo *branch.Repo, roots []Root, keep Retention) (*choice, error) {
	inventory, err := repo.Snapshot().Inventory()
	if err != nil {
		return nil, err
	}
	unwanted, err := outputsCalled(roots, keep.Outputs)
	if err != nil {
		return nil, err
	}
	c := &choice{
		repo: repo, inventory: inventory, reached: newWalker(repo.Snapshot(), nil),
		named: map[objects.ID]bool{}, sessions: map[string]string{},
	}
	var recent []Root
	for _, root := range roots {
		// A cached answer has no time, so it is the first to go under any limit.
		if root.Time.Before(keep.Before) || unwanted[root.id] || c.isDamagedAnswer(root) {
			c.gone = append(c.gone, root)
		} else {
			recent = append(recent, root)
		}
	}
	if err := c.keepWithin(recent, keep); err != nil {
		return nil, err
	}
	for id := range unwanted {
		delete(c.named, id)
		if err := c.checkUnused(id); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *choice) isDamagedAnswer(root Root) bool {
	if root.Kind != answerRoot {
		return false
	}
	_, err := c.repo.Snapshot().Get(root.id)
	return err != nil && !errors.Is(err, objects.ErrRead)
}

// keepWithin keeps each root, in order, that fits the size limit together with the texts that it names.
func (c *choice) keepWithin(roots []Root, keep Retention) error {
	room, err := newBudget(c.repo, c.inventory, roots, keep.MaxSize)
	if err != nil {
		return err
	}
	// Looking for markers means reading everything, so it is done only if a limit may cost a text.
	var markers *markerFinder
	tooOld := func(root Root) bool { return root.Kind != answerRoot && root.Time.Before(keep.Before) }
	if room != nil || slices.ContainsFunc(c.gone, tooOld) {
		markers = newMarkerFinder(c.repo, c.inventory)
	}
	for _, root := range roots {
		found, err := c.reached.peek(root)
		if err != nil {
			return err
		}
		var named []objects.ID
		if markers != nil {
			named, err = markers.namedIn(found.references)
			if err != nil {
				return fmt.Errorf("%v: %w", root, err)
			}
		}
		if room == nil || room.take(root, append(objectsIn(found.references), named...)) {
			c.keep(root, found, named)
		} else {
			c.gone = append(c.gone, root)
		}
	}
	return nil
}

func (c *choice) keep(root Root, found reach, named []objects.ID) {
	c.kept = append(c.kept, root)
	c.reached.mark(found.references)
	for _, id := range named {
		c.named[id] = true
	}
	for _, session := range found.sessions {
		c.sessions[session] = root.Name
	}
}

// checkUnused refuses to forget an output that could still be read afterwards.
func (c *choice) checkUnused(id objects.ID) error {
	if !c.reached.holds(id, c.inventory) {
		return nil
	}
	leading, err := rootsOf(c.reached.store, nil, c.kept, placesOf(id, c.inventory))
	if err != nil {
		return err
	}
	var names []string
	for _, roots := range leading {
		for _, root := range roots {
			names = append(names, root.Name)
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	branches := strings.Join(names, " and of branch ")
	commands := "'jevctx branch --delete " + strings.Join(names, "' and 'jevctx branch --delete ") + "'"
	return hint.With(fmt.Errorf("output %s is part of branch %s, so nothing was forgotten", id.Short(), branches),
		"forget that first, with "+commands)
}

// outputsCalled finds the stored output that each prefix names.
func outputsCalled(roots []Root, prefixes []string) (map[objects.ID]bool, error) {
	named := map[objects.ID]bool{}
	for _, prefix := range prefixes {
		var matches []objects.ID
		for _, root := range roots {
			if root.Kind == outputRoot && isShortFor(prefix, root.id) {
				matches = append(matches, root.id)
			}
		}
		if len(matches) != 1 {
			return nil, hint.With(fmt.Errorf("%q names %d stored outputs", prefix, len(matches)),
				"give the id from the output's footer; to forget a session, use 'jevctx branch --delete'")
		}
		named[matches[0]] = true
	}
	return named, nil
}

func isShortFor(prefix string, id objects.ID) bool {
	return len(prefix) >= branch.ShortestPrefix && strings.HasPrefix(id.String(), strings.ToLower(prefix))
}
