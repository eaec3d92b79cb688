package objects

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/internal/files"
)

// Repair gives up the stretches of the log that cannot be read, so that the rest can be used again,
// and returns how many bytes those were. A ref that was last set in such a stretch may go back to an earlier value.
//
// It then calls rescue with every known change of a ref, oldest first, so that rescue can give refs to
// what has lost them. Until that has succeeded, gc refuses to run.
func (s *Store) Repair(ctx context.Context, rescue func(history []Ref) error) (lost int64, err error) {
	d := s.disk
	if d == nil {
		return 0, errInMemory
	}
	if generation, _, err := d.list(); generation == 0 {
		return 0, err
	}
	if _, err := d.checkFormat(); err != nil {
		return 0, err
	}
	unlock, err := d.lock(ctx, upkeepLock)
	if err != nil {
		return 0, writeError(err)
	}
	defer unlock()
	if err := files.Replace(d.files, d.path(repairingFile), true); err != nil {
		return 0, writeError(err)
	}
	history, lost, err := d.patchHoles(ctx)
	if d.close(); err != nil {
		return lost, writeError(err)
	}
	if err := rescue(history); err != nil {
		return lost, err
	}
	return lost, os.Remove(d.path(repairingFile))
}

// checkRepaired keeps gc from taking for garbage what a repair has yet to rescue.
func (d *disk) checkRepaired() error {
	if _, err := os.Stat(d.path(repairingFile)); err == nil {
		return hint.With(fmt.Errorf("%w, and its repair has not finished", ErrCorrupt), "run 'jevctx fsck --repair' again")
	}
	return nil
}

// A salvage is what can still be read of a damaged log.
type salvage struct {
	holes []stretch
	// history holds the changes of refs, and unsaved those that would be lost with the holes and the indexes.
	history []Ref
	unsaved map[string][]byte
	// end is where the log should end, and cut how many bytes it lacks of frames that are kept.
	end, cut int64
}

type stretch struct{ start, end int64 }

// patchHoles saves the refs that would go with the holes, and then heads each hole with an empty frame that spans it.
func (d *disk) patchHoles(ctx context.Context) (history []Ref, lost int64, err error) {
	unlock, err := d.lock(ctx, writeLock)
	if err != nil {
		return nil, 0, err
	}
	defer unlock()
	r, names, err := d.openLog()
	if err != nil {
		return nil, 0, err
	}
	defer r.close()
	log, err := r.log.reopen()
	if err != nil {
		return nil, 0, err
	}
	defer log.Close()
	found, err := r.salvage()
	if err != nil || found.cut == 0 && len(found.holes) == 0 {
		return found.history, 0, err
	}
	saved := &frame{refs: sortedRefs(found.unsaved)}
	if err := log.append(saved, found.end); err != nil {
		return nil, 0, err
	}
	lost = found.cut
	for _, hole := range found.holes {
		if _, err := log.WriteAt(emptyFrame(hole), hole.start); err != nil {
			return nil, 0, err
		}
		lost += hole.end - hole.start
	}
	for _, name := range names {
		if x := parseIndexName(d.root, name); x != nil {
			x.discard()
		}
	}
	return found.history, lost, log.Sync()
}

// salvage reads the whole log, as if zeros stood for what is cut off its end.
func (r *reader) salvage() (s salvage, _ error) {
	synced, size, err := r.log.extent()
	if err != nil {
		return s, err
	}
	s.unsaved, s.end = map[string][]byte{}, logStart
	// The indexes may still know what the lost writes did to refs.
	indexed := r.indexed()
	known, unknown := r.refsBefore(0, "", false)
	if errors.Is(unknown, ErrRead) {
		return s, unknown
	}
	if r.indexed() != indexed || indexed == logStart {
		unknown = errBadIndex
	}
	padded := logFile{File: zeroPadded{r.log.File}}
	for s.end < max(synced, indexed) {
		f, err := padded.readFrame(s.end, maxNumber)
		if errors.Is(err, errNoFrame) {
			f = &frame{offset: s.end, unlisted: true}
			f.end, err = padded.nextFrame(s.end, size, max(synced, indexed))
		}
		if err != nil {
			return s, err
		}
		if f.unlisted {
			s.holes = append(s.holes, stretch{f.offset, f.end})
		} else {
			s.cut += max(0, f.end-size)
		}
		s.note(f.refs, f.unlisted)
		if s.end = f.end; f.offset < indexed && indexed <= f.end && unknown == nil {
			s.noteIndexed(known)
		}
	}
	s.end, err = r.log.scan(s.end, math.MaxInt64, func(f *frame) { s.note(f.refs, false) })
	return s, err
}

func (s *salvage) note(refs []Ref, unsaved bool) {
	s.history = append(s.history, refs...)
	for _, ref := range refs {
		if delete(s.unsaved, ref.Name); unsaved {
			s.unsaved[ref.Name] = ref.Value
		}
	}
}

// noteIndexed adds the changes by which the refs in the indexes differ from those read so far.
func (s *salvage) noteIndexed(known map[string][]byte) {
	read := map[string][]byte{}
	for _, ref := range s.history {
		read[ref.Name] = ref.Value
		if _, ok := known[ref.Name]; !ok {
			known[ref.Name] = nil
		}
	}
	s.note(slices.DeleteFunc(sortedRefs(known), func(ref Ref) bool { return sameValue(ref.Value, read[ref.Name]) }), true)
}

type zeroPadded struct{ files.File }

func (f zeroPadded) ReadAt(data []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		clear(data[n:])
		return len(data), nil
	}
	return n, err
}

// nextFrame returns where the first frame after a hole starts, or else end. The log has size bytes.
func (l logFile) nextFrame(hole, size, end int64) (int64, error) {
	// Every frame is at least as long as an empty one.
	first := hole + int64(len(emptyFrame(stretch{})))
	window := make([]byte, 1<<20)
	for start := first; start < size; start += int64(len(window) - len(frameMagic)) {
		if _, err := l.ReadAt(window, start); err != nil {
			return 0, err
		}
		for at := 0; ; at++ {
			found := bytes.Index(window[at:], []byte(frameMagic))
			if found < 0 {
				break
			}
			at += found
			if _, err := l.readFrame(start+int64(at), maxNumber); err == nil {
				return start + int64(at), nil
			} else if !errors.Is(err, errNoFrame) {
				return 0, err
			}
		}
	}
	return max(first, end), nil
}

// emptyFrame returns the head of a frame that holds nothing and covers a stretch.
func emptyFrame(over stretch) []byte {
	refs, directory := appendSum(nil), appendSum((&frame{}).encodeDirectory())
	h := header{refs: int64(len(refs)), directory: int64(len(directory))}
	h.packs = max(0, over.end-over.start-h.packsStart())
	return h.join(over.start, refs, directory)
}
