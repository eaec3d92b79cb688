package branch

import (
	"slices"

	"github.com/jevctx/jevctx/branch/transcript"
)

// Views is the history of what the model was shown. It tells whether a signed thinking block is still valid,
// and what each request cost. Every commit that changes what the model sees makes a new version.
type Views struct {
	// Version is the current one, and Sent the latest that is known to have gone out with a request.
	Version, Sent int
	// History lists the changes to each occurrence, oldest first.
	History map[Key][]ViewChange
	// Origins are keyed by a thinking block's first occurrence.
	Origins map[Key]origin
	Resets  Resets
	// Toolset is a hash of what a plugin adds to the tools and system prompt.
	Toolset string
	// Catalogs lists the changes to how much of the host's list of skills the plugin removes, oldest first.
	Catalogs []skillList
}

// A skillList is the estimated tokens that are removed from each request, since the session had so many records.
type skillList struct{ Records, Tokens int }

// Resets counts the changes to the start of a request that no decision can undo.
// Each invalidates all earlier signed thinking.
type Resets struct {
	// Compactions are the times that the host replaced history, and Toolsets the times that the plugin's tools changed.
	Compactions, Toolsets int
}

// A ViewChange is how an occurrence is shown from a version on.
type ViewChange struct {
	Version int
	// Hash is the decision's [Decision.ViewHash].
	Hash uint64
	// Records is how many the session had at the time, and Tokens the size of what is shown, unless that is the original.
	Records, Tokens int
}

// An origin says under which view a signed block was made: one of the versions from First to Last.
// They differ when the view changed while the reply had yet to be imported.
type origin struct {
	First, Last int
	Resets      Resets
}

// catalogTokens returns how much of the host's list of skills is removed now.
func (v *Views) catalogTokens() int {
	if len(v.Catalogs) == 0 {
		return 0
	}
	return v.Catalogs[len(v.Catalogs)-1].Tokens
}

// noteViews makes a new version if any of these occurrences is now shown differently.
func (s *State) noteViews(keys []Key) {
	v := &s.Views
	next := v.Version + 1
	for _, key := range keys {
		history := v.History[key]
		var shown uint64
		if len(history) > 0 {
			shown = history[len(history)-1].Hash
		}
		decision := s.Applied()[key]
		hash := decision.ViewHash()
		if hash == shown {
			continue
		}
		v.Version = next
		// An earlier state may share the history's array.
		v.History[key] = append(slices.Clip(history),
			ViewChange{Version: next, Hash: hash, Records: len(s.Records), Tokens: decision.Tokens})
	}
}

// noteOrigins records the origin of the signed blocks in the records from index first on.
func (s *State) noteOrigins(first int) {
	v := &s.Views
	for i := first; i < len(s.Entries); i++ {
		v.Resets.Compactions += compactionsIn(s.Entries[i : i+1])
		for b, block := range s.Entries[i].Blocks {
			if block.Signature == "" {
				continue
			}
			key := Key{ID: s.Records[i].Measures[b].ID, CallID: block.Signature}
			if _, known := v.Origins[key]; !known {
				v.Origins[key] = origin{First: v.Sent, Last: v.Version, Resets: v.Resets}
			}
		}
	}
}

func compactionsIn(entries []transcript.Entry) (count int) {
	for i := range entries {
		if entries[i].Compaction {
			count++
		}
	}
	return count
}
