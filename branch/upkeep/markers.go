package upkeep

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"io"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A shortID is as much of an id as a marker shows.
type shortID [objects.ShortLength / 2]byte

// A markerFinder finds the stored texts that markers name. No commit lists those of a marker that reached
// a transcript as plain text: in what 'jevctx run' printed, in a subagent's report or in a summary.
type markerFinder struct {
	repo      *branch.Repo
	inventory *objects.Inventory
	texts     map[shortID][]objects.ID
	// named holds the answer for each object or text that has been read.
	named  map[objects.ID][]objects.ID
	window []byte
}

func newMarkerFinder(repo *branch.Repo, inventory *objects.Inventory) *markerFinder {
	f := &markerFinder{repo, inventory, map[shortID][]objects.ID{}, map[objects.ID][]objects.ID{}, make([]byte, 256<<10)}
	add := func(id objects.ID) { f.texts[shortID(id[:])] = append(f.texts[shortID(id[:])], id) }
	for id, info := range inventory.Objects {
		if info.Type == objects.Text {
			add(id)
		}
	}
	for id := range inventory.Containers {
		add(id)
	}
	return f
}

// namedIn returns the texts that the markers in some messages and outputs name, and those that these name in turn.
func (f *markerFinder) namedIn(references []branch.Reference) ([]objects.ID, error) {
	var pending []objects.ID
	for _, ref := range references {
		if ref.Type == objects.Message || ref.Type == objects.Text && !ref.InMessage {
			pending = append(pending, ref.ID)
		}
	}
	if err := eachObject(f.repo.Snapshot(), f.inventory, slices.DeleteFunc(slices.Clone(pending), f.hasRead), f.read); err != nil {
		return nil, err
	}
	var all []objects.ID
	listed := map[objects.ID]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, id := range f.named[pending[0]] {
			if listed[id] {
				continue
			}
			read, err := f.readText(id)
			if err != nil {
				return nil, err
			}
			listed[id], all, pending = true, append(all, id), append(pending, read)
		}
	}
	return all, nil
}

func (f *markerFinder) hasRead(id objects.ID) bool {
	_, read := f.named[id]
	return read
}

// readText reads a text, unless a message that holds it has been read. It returns the id of the one or the other.
func (f *markerFinder) readText(id objects.ID) (objects.ID, error) {
	for _, known := range append([]objects.ID{id}, f.inventory.Containers[id]...) {
		if f.hasRead(known) {
			return known, nil
		}
	}
	text, err := f.repo.OpenObject(id)
	if err != nil {
		return id, err
	}
	return id, cmp.Or(f.read(id, text), text.Close())
}

func (f *markerFinder) read(id objects.ID, text io.Reader) error {
	var named []objects.ID
	for kept := 0; ; kept = copy(f.window, f.window[len(f.window)-longestMarker:]) {
		n, err := io.ReadFull(text, f.window[kept:])
		for _, short := range markedIDs(f.window[:kept+n]) {
			named = append(named, f.texts[short]...)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			f.named[id] = named
			return nil
		} else if err != nil {
			return err
		}
	}
}

// longestMarker bounds the search for an id after the start of a marker.
const longestMarker = 1 << 10

// markedIDs returns the ids in markers, and in the advice that a model copies out of one.
// Any other id does not count, or a listing of the store would tie a session to all that is in it.
func markedIDs(text []byte) (ids []shortID) {
	for _, start := range []string{"[jevctx", "jevctx show ", "recall "} {
		for rest := text; ; {
			var found bool
			if _, rest, found = bytes.Cut(rest, []byte(start)); !found {
				break
			}
			marker := rest[:min(len(rest), objects.ShortLength)]
			if start[0] == '[' {
				marker, _, _ = bytes.Cut(rest[:min(len(rest), longestMarker-len(start))], []byte("]"))
				rest = rest[len(marker):]
			}
			for word := range bytes.FieldsSeq(marker) {
				var id shortID
				if n, _ := hex.Decode(id[:], word[:min(len(word), objects.ShortLength)]); n == len(id) {
					ids = append(ids, id)
				}
			}
		}
	}
	return ids
}
