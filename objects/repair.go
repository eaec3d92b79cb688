package objects

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
)

// Repair gives up the stretches of the log that cannot be read, so that the rest can be used again,
// and returns how many bytes those were. A ref that was last set in such a stretch may go back to its earlier value.
func (s *Store) Repair(ctx context.Context) (lost int64, err error) {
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
	for _, name := range []string{upkeepLock, writeLock} {
		unlock, err := d.lock(ctx, name)
		if err != nil {
			return 0, writeError(err)
		}
		defer unlock()
	}
	d.close()
	// The indexes may still know what the lost writes did to refs.
	before := s.Snapshot()
	known, unknown := before.refs("", false)
	before.Close()
	d.close()
	if lost, err = d.patchHoles(); err != nil || lost == 0 || unknown != nil {
		return lost, writeError(err)
	}
	now, err := d.present()
	if err != nil {
		return lost, err
	}
	defer now.close()
	left, err := now.refs("", false)
	if err != nil {
		return lost, err
	}
	for name := range left {
		if _, ok := known[name]; !ok {
			known[name] = nil
		}
	}
	return lost, writeError(now.append(&frame{refs: sortedRefs(known)}))
}

// patchHoles heads each hole with an empty frame that spans it.
func (d *disk) patchHoles() (lost int64, err error) {
	v, names, err := d.openLog()
	if err != nil {
		return 0, err
	}
	defer v.close()
	log, err := v.log.reopen()
	if err != nil {
		return 0, err
	}
	defer log.Close()
	synced, size, err := log.extent()
	if err != nil {
		return 0, err
	}
	synced = max(synced, v.indexed())
	if _, err := log.WriteAt(encodeMark(synced), 0); err != nil {
		return 0, err
	}
	for offset := int64(logStart); ; {
		offset, err = log.scan(offset, math.MaxInt64, func(*frame) {})
		if !errors.Is(err, ErrCorrupt) {
			break
		}
		next, err := log.nextFrame(offset, max(size, synced))
		if err == nil {
			err = log.patch(offset, next, size)
		}
		if err != nil {
			return 0, err
		}
		lost += next - offset
	}
	if lost > 0 {
		for _, name := range names {
			if x := parseIndexName(d.root, name); x != nil {
				x.discard()
			}
		}
	}
	return lost, errors.Join(err, log.Sync())
}

// nextFrame returns where the first frame after offset starts, or end.
func (l logFile) nextFrame(offset, end int64) (int64, error) {
	window := make([]byte, 1<<20)
	for start := offset + 1; start < end; start += int64(len(window) - len(frameMagic)) {
		n, err := l.ReadAt(window, start)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		for at := 0; ; at++ {
			found := bytes.Index(window[at:n], []byte(frameMagic))
			if found < 0 {
				break
			}
			at += found
			if _, err := l.readFrame(start+int64(at), end); err == nil {
				return start + int64(at), nil
			}
		}
	}
	return end, nil
}

// patch covers a hole, which is never shorter than an empty frame, in a log of the given size.
func (l logFile) patch(offset, end, size int64) error {
	refs, directory := appendSum(nil), appendSum((&frame{}).encodeDirectory())
	h := header{refs: int64(len(refs)), directory: int64(len(directory))}
	h.packs = max(0, end-offset-h.packsStart())
	if _, err := l.WriteAt(h.join(offset, refs, directory), offset); err != nil || end <= size {
		return err
	}
	return l.Truncate(offset + h.packsStart() + h.packs)
}
