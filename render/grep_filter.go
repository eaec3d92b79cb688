package render

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// Reading and parsing a session takes far longer than searching it. So a search of all branches caches a filter for each,
// which rules out most of the branches that lack a word.
const (
	// The number must rise whenever the cache's layout, or what goes into a filter, changes.
	filterCaches = "grep-filter-2/"
	// The filters together take this share of the store's size.
	filterShare = 0.18
)

// A wordFilter has a bit set for each run of four bytes in some texts, in lower case.
type wordFilter struct {
	bits    []byte
	lowered []byte
}

const runSize = 4

// filterBytesPerMessage shares out the room for filters among branches by their length.
func filterBytesPerMessage(store *objects.Store, tips []branch.Tip) float64 {
	messages := 1
	for _, tip := range tips {
		messages += tip.Messages
	}
	return filterShare * float64(store.DiskUsage()) / float64(messages)
}

func newWordFilter(size int) *wordFilter {
	// bitOf cannot reach past the upper limit.
	const least, most = 8, 1 << 28
	return &wordFilter{bits: make([]byte, min(max(size, least), most))}
}

func (f *wordFilter) add(text []byte) {
	f.lowered = lowerASCII(f.lowered, text)
	for rest := f.lowered; len(rest) >= runSize; rest = rest[1:] {
		bit := f.bitOf(rest)
		f.bits[bit/8] |= 1 << (bit % 8)
	}
}

// bitOf hashes a run by multiplying, and scales the hash to the number of bits.
func (f *wordFilter) bitOf(run []byte) uint64 {
	hash := binary.LittleEndian.Uint32(run) * 0x9e3779b1
	return uint64(hash) * uint64(8*len(f.bits)) >> 32
}

func (f *wordFilter) mayHold(word []byte) bool {
	for rest := lowerASCII(nil, word); len(rest) >= runSize; rest = rest[1:] {
		bit := f.bitOf(rest)
		if f.bits[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}

// mayMatch reports whether the filter's texts may hold a match.
func (f *wordFilter) mayMatch(m *matcher) bool {
	return m.words == nil || slices.ContainsFunc(m.words, f.mayHold)
}

// A cachedFilter covers a branch at one commit, but for its stored outputs, which it lists.
type cachedFilter struct {
	*wordFilter
	outputs []objects.ID
}

// save writes the commit, the count of outputs, their ids and the bits. Without it the next search is merely slower.
func (c cachedFilter) save(store *objects.Store, name string, head objects.ID) {
	data := binary.AppendUvarint(slices.Clone(head[:]), uint64(len(c.outputs)))
	for _, id := range c.outputs {
		data = append(data, id[:]...)
	}
	_ = store.WriteCache(filterCaches+name, append(data, c.bits...))
}

// readFilter trusts the layout, since the store has checked the cache against its checksum.
func readFilter(store *objects.Store, tip *branch.Tip) (c cachedFilter, ok bool) {
	data, ok := bytes.CutPrefix(store.ReadCache(filterCaches+tip.Name), tip.Head[:])
	if !ok {
		return c, false
	}
	count, size := binary.Uvarint(data)
	data = data[size:]
	for range count {
		id := objects.ID(data)
		c.outputs = append(c.outputs, id)
		data = data[len(id):]
	}
	c.wordFilter = &wordFilter{bits: data}
	return c, true
}
