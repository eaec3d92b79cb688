package cost

import "sort"

// A Layout holds the sizes of a history's items in one view, as a series of requests sends more and more of them.
type Layout struct {
	sizes []float64
	// sums[i] is the total of the first i sizes. It reaches only as far as it is up to date.
	sums []float64
	// sent is how many items the last request held, and sentBefore how many the one before it held.
	sent, sentBefore int
	// firstEdit is the first item of the last request that differs from the request before it.
	// nextEdit is the same for the next request. Either is len(sizes) if no item differs.
	firstEdit, nextEdit int
}

// NewLayout returns a layout that no request has sent. It keeps the sizes.
func NewLayout(sizes []float64) *Layout {
	return &Layout{sizes: sizes, sums: make([]float64, 1, len(sizes)+1), nextEdit: len(sizes)}
}

// Set changes the size of an item from the next request on.
func (l *Layout) Set(item int, tokens float64) {
	l.sizes[item] = tokens
	l.sums = l.sums[:min(len(l.sums), item+1)]
	l.nextEdit = min(l.nextEdit, item)
}

// Send starts a request that holds the first so many items.
func (l *Layout) Send(items int) {
	l.sentBefore = l.sent
	l.sent = items
	l.firstEdit = l.nextEdit
	l.nextEdit = len(l.sizes)
	for i := len(l.sums) - 1; i < items; i++ {
		l.sums = append(l.sums, l.sums[i]+l.sizes[i])
	}
}

// Edited reports whether the last request changed what the one before had sent.
func (l *Layout) Edited() bool { return l.firstEdit < l.sentBefore }

// total returns the size of the last request's history.
func (l *Layout) total() float64 { return l.sums[l.sent] }

// Estimate returns the input of a layout's last request, where none was recorded.
func (m *Model) Estimate(l *Layout, prefix float64, cold bool) Tokens {
	t := Tokens{Input: prefix + l.total()}
	if !cold && l.sentBefore > 0 {
		t.Cached = prefix + l.sums[min(l.sentBefore, m.intact(l))]
	}
	return t
}

// intact returns how many leading items the last request's edit leaves in the cache.
func (m *Model) intact(l *Layout) int {
	switch {
	case !l.Edited():
		return l.sent
	case m.KeepsPrefix:
		return l.firstEdit
	}
	return 0
}

// PrefixLost returns how many tokens of a prefix any edit to the history takes out of the cache.
func (m *Model) PrefixLost(prefix float64) float64 { return m.firstMessages * prefix }

// Translate returns what a request that was sent in one layout would have been in another.
//
// The cache reaches as far into the history as it really did, but for the effect of an edit in either layout.
// Cold says that the cache would have been empty without an edit. Tokens that no item explains cannot be pruned.
func (m *Model) Translate(t Tokens, from, to *Layout, prefix float64, cold bool) Tokens {
	items := from.sent
	if from == to || items == 0 {
		return t
	}
	prefix = min(prefix, t.Input)
	// The items shrink to fit the recorded size. If they fall short of it, each gets an equal share of the rest.
	scale := min(1, (t.Input-prefix)/max(1, from.total()))
	unexplained := (t.Input - prefix - scale*from.total()) / float64(items)
	tokensBefore := func(l *Layout, item int) float64 {
		return prefix + scale*l.sums[item] + unexplained*float64(item)
	}
	growthBefore := func(item int) float64 { return scale * (to.sums[item] - from.sums[item]) }

	other := Tokens{Input: t.Input + growthBefore(items), Cached: t.Cached, Output: t.Output}
	if t.Cached > prefix {
		// The cache ended within this item, and held this share of it.
		last := sort.Search(items-1, func(item int) bool { return tokensBefore(from, item+1) >= t.Cached })
		start, end := tokensBefore(from, last), tokensBefore(from, last+1)
		share := min(1, (t.Cached-start)/max(1e-9, end-start))
		other.Cached += growthBefore(last) + share*(growthBefore(last+1)-growthBefore(last))
	}
	if from.Edited() && !cold {
		other.Cached = max(other.Cached, tokensBefore(to, from.sentBefore))
	}
	if to.Edited() {
		other.Cached = min(other.Cached, tokensBefore(to, m.intact(to))-m.PrefixLost(prefix))
	}
	return other
}
