package transcript

import (
	"cmp"
	"slices"
)

// Extend returns what [Resolve] would, given the context that the first known entries resolve to. It reads only the last
// two replies and what is new, and only appends to the old context's slices.
// If a new entry may change an old item, as a rewind or a compaction does, ok is false.
func Extend(format Format, entries []Entry, known int, old Context) (extended Context, ok bool) {
	anchor := replyBefore(old.Items, replyBefore(old.Items, len(old.Items)))
	if anchor == 0 {
		return old, false
	}
	start := slices.MinFunc(old.Items[anchor:], func(a, b Item) int { return a.Record - b.Record }).Record
	if !isSelfContained(entries[start:], known-start) {
		return old, false
	}
	firstRecord, _ := slices.BinarySearch(old.Records, start)
	before := resolveFrom(format, entries[:known], start)
	after := resolveFrom(format, entries, start)
	// The end of the transcript stands for the whole only if it resolves the same way on its own.
	standsAlone := slices.Equal(before.Items, old.Items[anchor:]) && slices.Equal(before.Records, old.Records[firstRecord:])
	onlyGrows := startsWith(after.Items, before.Items) && startsWith(after.Records, before.Records)
	hasAllResults := countResults(after.Items)-countResults(before.Items) == resultsIn(entries[known:])
	if !standsAlone || !onlyGrows || !hasAllResults {
		return old, false
	}
	extended = old
	extended.Items = append(extended.Items, after.Items[len(before.Items):]...)
	extended.Records = append(extended.Records, after.Records[len(before.Records):]...)
	extended.Model = cmp.Or(after.Model, old.Model)
	extended.Provider = cmp.Or(after.Provider, old.Provider)
	return extended, true
}

func startsWith[T comparable](list, start []T) bool {
	return len(list) >= len(start) && slices.Equal(list[:len(start)], start)
}

// replyBefore returns the index of the first item of the last reply that starts before end, or 0.
func replyBefore(items []Item, end int) int {
	for i := end - 1; i > 0; i-- {
		if items[i].Role == Assistant && items[i-1].Role != Assistant {
			return i
		}
	}
	return 0
}

// isSelfContained reports whether no entry is a compaction, and none from index firstNew on bears on earlier ones.
func isSelfContained(entries []Entry, firstNew int) bool {
	ids := idIndex{entries: entries}
	for i := range entries {
		if entries[i].Compaction || i >= firstNew && reachesBack(&entries[i], &ids) {
			return false
		}
		ids.add(i)
	}
	return true
}

// reachesBack reports whether an entry may bear on a record from before those in the index.
func reachesBack(e *Entry, ids *idIndex) bool {
	if len(e.Refs) > 0 || e.Type == claudeStripped {
		return true
	}
	_, hasParent := ids.find(e.Parent)
	// A row that is no newer than the first may be a copy of an earlier one.
	mayBeCopy := e.ID != "" && e.Time != 0 && e.Time <= ids.entries[0].Time
	return mayBeCopy || e.Parent != "" && !hasParent
}

func resolveFrom(format Format, entries []Entry, start int) Context {
	context := Resolve(format, entries[start:])
	for i := range context.Items {
		context.Items[i].Record += start
	}
	for i := range context.Records {
		context.Records[i] += start
	}
	return context
}

func countResults(items []Item) (count int) {
	for i := range items {
		if items[i].Kind == Result {
			count++
		}
	}
	return count
}

func resultsIn(entries []Entry) (count int) {
	for i := range entries {
		for _, block := range entries[i].Blocks {
			if block.Kind == Result {
				count++
			}
		}
	}
	return count
}
