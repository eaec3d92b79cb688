package render

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/objects"
)

// Inflating and parsing every session would take ten times as long as searching it. So a search of all branches keeps two
// caches for each: a filter that rules most branches out, and the decoded passages. Both start with the commit that they are for.
// The number in their names must rise whenever their layout, or what goes into a passage, changes.
const (
	filterCaches  = "grep-filter-1/"
	passageCaches = "grep-passages-1/"
)

// GrepAll searches every branch, the latest first, and then the stored outputs that belong to none.
// A branch or output that cannot be read does not keep the others from being searched.
func GrepAll(repo *branch.Repo, pattern *regexp.Regexp, found func(Match)) error {
	tips, err := repo.Branches("")
	if err != nil {
		return err
	}
	outputs, err := branch.Outputs(repo.Snapshot())
	if err != nil {
		return err
	}
	searches := make([]branchSearch, len(tips))
	parallel.ForWorkers(len(tips), func() func(int) {
		worker := searcher{matcher: newMatcher(pattern), store: repo.Store}
		return func(i int) { searches[i] = worker.searchBranch(&tips[i]) }
	})
	var errs []error
	saved := map[objects.ID]bool{}
	for i, search := range searches {
		for _, match := range search.matches {
			found(match)
		}
		for _, id := range search.outputs {
			saved[id] = true
		}
		if search.err != nil {
			errs = append(errs, fmt.Errorf("search %s: %w", tips[i].Name, search.err))
		}
	}
	for _, output := range outputs {
		if !saved[output.ID] {
			errs = append(errs, GrepText(repo, output.ID, pattern, func(match Match) bool { found(match); return true }))
		}
	}
	return errors.Join(errs...)
}

type branchSearch struct {
	matches []Match
	// outputs are the stored outputs that were searched with the branch.
	outputs []objects.ID
	err     error
}

// A searcher searches branches one after another, in the same memory.
type searcher struct {
	matcher
	store    *objects.Store
	inflated []byte
}

func (s *searcher) searchBranch(tip *branch.Tip) (result branchSearch) {
	repo := &branch.Repo{Store: s.store}
	defer repo.Close()
	encoded, err := s.candidates(repo, tip)
	for result.err = err; len(encoded) > 0 && result.err == nil; {
		var p passage
		if encoded = p.decode(encoded); p.flags&passageStored != 0 {
			result.outputs = append(result.outputs, p.id)
		}
		_, result.err = s.searchKept(repo, &p, func(match Match) bool {
			match.Branch = tip.Name
			result.matches = append(result.matches, match)
			return true
		})
	}
	return result
}

// candidates returns, encoded, those of a branch's passages that may match.
func (s *searcher) candidates(repo *branch.Repo, tip *branch.Tip) ([]byte, error) {
	if cached, ok := bytes.CutPrefix(s.store.ReadCache(filterCaches+tip.Name), tip.Head[:]); ok {
		// The filter does not know what stored outputs hold, so those follow it.
		if filter, stored := cutField(cached); s.words != nil && !slices.ContainsFunc(s.words, wordFilter(filter).mayHold) {
			return stored, nil
		}
	}
	if cached, ok := bytes.CutPrefix(s.store.ReadCache(passageCaches+tip.Name), tip.Head[:]); ok {
		var err error
		s.inflated, err = s2.Decode(s.inflated[:cap(s.inflated)], cached)
		return s.inflated, err
	}
	session, err := repo.Open(tip.Name)
	if err != nil {
		return nil, err
	}
	passages, err := (&View{Session: session, Decisions: session.Applied()}).passages()
	if err != nil {
		return nil, err
	}
	all, stored := s.inflated[:0], []byte(nil)
	for i := range passages {
		if all = passages[i].encode(all); passages[i].flags&passageStored != 0 {
			stored = passages[i].encode(stored)
		}
	}
	// Without the caches the next search is merely slower.
	if s.inflated = all; s2.MaxEncodedLen(len(all)) >= 0 {
		s.lowered = lowerASCII(s.lowered, all)
		_ = s.store.WriteCache(passageCaches+tip.Name, slices.Concat(session.Head[:], s2.Encode(nil, all))) //nolint:staticcheck // A cache is not worth another compression library.
		_ = s.store.WriteCache(filterCaches+tip.Name, slices.Concat(session.Head[:], appendField(nil, newWordFilter(s.lowered)), stored))
	}
	return all, nil
}

func (p *passage) encode(out []byte) []byte {
	out = append(append(out, p.flags), p.id[:]...)
	return appendField(appendField(appendField(appendField(out, p.callID), p.from), p.visible), p.text)
}

// decode trusts its input, since the store has checked the cache against its checksum.
func (p *passage) decode(in []byte) (rest []byte) {
	p.flags, in = in[0], in[1+copy(p.id[:], in[1:]):]
	for _, field := range [...]*[]byte{&p.callID, &p.from, &p.visible, &p.text} {
		*field, in = cutField(in)
	}
	return in
}

func appendField(out, field []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(field))), field...)
}

func cutField(in []byte) (field, rest []byte) {
	length, size := binary.Uvarint(in)
	return in[size:][:length], in[size:][length:]
}

// A wordFilter has a bit set for each run of four bytes in a text in lower case.
type wordFilter []byte

func newWordFilter(lowered []byte) wordFilter {
	// In real sessions this size leaves most bits clear.
	filter := make(wordFilter, 256+len(lowered)/16)
	for ; len(lowered) >= 4; lowered = lowered[1:] {
		bit := filter.bitOf(lowered)
		filter[bit/8] |= 1 << (bit % 8)
	}
	return filter
}

func (f wordFilter) bitOf(run []byte) uint64 {
	return uint64(binary.LittleEndian.Uint32(run)*0x9e3779b1) * uint64(8*len(f)) >> 32
}

func (f wordFilter) mayHold(word []byte) bool {
	for word = lowerASCII(nil, word); len(word) >= 4; word = word[1:] {
		if bit := f.bitOf(word); f[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}
