package render

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/jevctx/jevctx/branch"
)

// firstBinding is the version, times ten, from which each Claude family binds thinking to all that precedes it.
var firstBinding = []struct {
	family  string
	version int
}{{"opus", 55}, {"sonnet", 55}, {"haiku", 55}, {"fable", 51}, {"mythos", 51}}

// modelBinds reports whether a model checks signed thinking against its prefix. An unknown Claude model is taken to.
func modelBinds(model string) bool {
	words := strings.FieldsFunc(strings.ToLower(model), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for _, first := range firstBinding {
		if slices.Contains(words, first.family) {
			version, known := versionIn(words)
			return !known || version >= first.version
		}
	}
	return len(words) == 0 || slices.Contains(words, "claude") || slices.Contains(words, "anthropic")
}

// versionIn reads 45 from claude-opus-4-5, and 40 from claude-sonnet-4-20250514.
func versionIn(words []string) (version int, known bool) {
	short := func(i int) (int, bool) {
		if i >= len(words) || len(words[i]) > 2 {
			return 0, false
		}
		n, err := strconv.Atoi(words[i])
		return n, err == nil
	}
	for i := range words {
		if major, found := short(i); found {
			minor, _ := short(i + 1)
			return major*10 + min(minor, 9), true
		}
	}
	return 0, false
}

// BindsThinking reports whether an edit to the session's history would cost it signed thinking.
func BindsThinking(s *branch.Session) bool {
	return modelBinds(s.Context().Model) && slices.ContainsFunc(s.Items(), func(item branch.Item) bool { return item.Signature != "" })
}

// DroppedThinking returns the indexes of the signed blocks that the view must leave out: the last one
// whose prefix no longer looks as it did when the block was made, and all before it, since gaps are refused.
func (v *View) DroppedThinking() []int {
	s := v.Session
	if v.raw || !BindsThinking(s) {
		return nil
	}
	// differs[e] says that something before the current item looked otherwise in version e.
	differs := make([]bool, s.Views.Version+1)
	var signed []int
	dropped, items := 0, s.Items()
	for i := range items {
		item := &items[i]
		if item.Signature != "" {
			signed = append(signed, i)
			made := s.Views.Origins[item.Signature]
			if made.Resets != s.Views.Resets || slices.Contains(differs[made.First:made.Last+1], true) {
				dropped = len(signed)
			}
		} else if !item.ID.IsZero() {
			markDiffering(differs, s.Views.History[item.Key()], v.Decision(item).ViewHash())
		}
	}
	return signed[:dropped]
}

// markDiffering marks the versions in which an occurrence did not have the wanted hash.
func markDiffering(differs []bool, history []branch.ViewChange, wanted uint64) {
	var since branch.ViewChange
	for _, next := range append(slices.Clip(history), branch.ViewChange{Version: len(differs)}) {
		for version := since.Version; since.Hash != wanted && version < next.Version; version++ {
			differs[version] = true
		}
		since = next
	}
}
