package branch

import (
	"maps"
	"slices"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A Reference is an id that must stay readable.
type Reference struct {
	ID   objects.ID
	Type objects.Type
	// InMessage marks a hidden text, which usually lives inside a message and is not an object of its own.
	InMessage bool
}

// References returns every id that a commit names, but for its parents. What it leaves out, gc drops and bundles lack.
func (c *Commit) References() []Reference {
	var all []Reference
	add := func(kind objects.Type, ids ...objects.ID) {
		for _, id := range ids {
			if !id.IsZero() {
				all = append(all, Reference{ID: id, Type: kind})
			}
		}
	}
	add(objects.Message, c.Appended()...)
	if m := c.Messages; m != nil {
		for _, index := range slices.Sorted(maps.Keys(m.Gaps)) {
			add(objects.Gap, m.Gaps[index])
		}
		add(objects.Gap, m.Tail)
	}
	for _, output := range c.Outputs {
		add(objects.Text, output.ID)
	}
	add(objects.Verdict, c.Verdicts...)
	for _, change := range c.Changes {
		add(objects.Verdict, change.Verdict)
		if change.Hides() {
			all = append(all, Reference{ID: change.ID, Type: objects.Text, InMessage: true})
		}
	}
	return all
}

// TextsIn returns the ids of the texts in a message that a decision or a marker can name.
func TextsIn(format transcript.Format, message []byte) (ids []objects.ID) {
	for _, m := range outlineOf(format, message).measures {
		if !m.ID.IsZero() {
			ids = append(ids, m.ID)
		}
	}
	return ids
}
