package upkeep

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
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
	f := &markerFinder{
		repo: repo, inventory: inventory, window: make([]byte, 256<<10),
		texts: map[shortID][]objects.ID{}, named: map[objects.ID][]objects.ID{},
	}
	for id := range textsIn(inventory) {
		short := shortID(id[:])
		f.texts[short] = append(f.texts[short], id)
	}
	return f
}

// namedIn returns the texts that the markers in some messages and outputs name, and those that these name in turn.
func (f *markerFinder) namedIn(references []branch.Reference) ([]objects.ID, error) {
	var pending []objects.ID
	for _, ref := range references {
		isOutput := ref.Type == objects.Text && !ref.InMessage
		if ref.Type == objects.Message || isOutput {
			pending = append(pending, ref.ID)
		}
	}
	unread := slices.DeleteFunc(slices.Clone(pending), f.hasRead)
	if err := eachObject(f.repo.Snapshot(), f.inventory, unread, f.read); err != nil {
		return nil, fmt.Errorf("look for markers: %w", err)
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
				return nil, fmt.Errorf("read a text that a marker names: %w", err)
			}
			listed[id] = true
			all = append(all, id)
			pending = append(pending, read)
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
	for _, known := range placesOf(id, f.inventory) {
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
	carried := 0
	for {
		n, err := io.ReadFull(text, f.window[carried:])
		for _, short := range markedIDs(f.window[:carried+n]) {
			named = append(named, f.texts[short]...)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			f.named[id] = named
			return nil
		}
		if err != nil {
			return err
		}
		// A marker may lie across the window's end.
		carried = copy(f.window, f.window[len(f.window)-longestMarker:])
	}
}

// longestMarker bounds the search for an id after the start of a marker.
const longestMarker = 1 << 10

// markedIDs returns the ids in markers, and in the advice that a model copies out of one.
// Any other id does not count, or a listing of the store would tie a session to all that is in it.
func markedIDs(text []byte) (ids []shortID) {
	const markerStart = "[jevctx"
	_, rest, found := bytes.Cut(text, []byte(markerStart))
	for found {
		longest := rest[:min(len(rest), longestMarker-len(markerStart))]
		marker, _, _ := bytes.Cut(longest, []byte("]"))
		for word := range bytes.FieldsSeq(marker) {
			ids = appendLeadingID(ids, word)
		}
		_, rest, found = bytes.Cut(rest[len(marker):], []byte(markerStart))
	}
	for _, advice := range []string{"jevctx show ", "recall "} {
		for _, after := range bytes.Split(text, []byte(advice))[1:] {
			ids = appendLeadingID(ids, after)
		}
	}
	return ids
}

// appendLeadingID adds the id that text starts with, if it starts with one.
func appendLeadingID(ids []shortID, text []byte) []shortID {
	var id shortID
	n, _ := hex.Decode(id[:], text[:min(len(text), objects.ShortLength)])
	if n < len(id) {
		return ids
	}
	return append(ids, id)
}
