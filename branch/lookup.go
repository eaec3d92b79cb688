package branch

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// A look-up ref holds a branch's name, and only saves a search. Each is named by a hash, so that it keeps no text of a
// forgotten session. Source refs find a branch by the path of its file, and origin refs by something that it holds.
const (
	sourceRefs = "source/"
	originRefs = "origin/"
)

// IsLookUp reports whether a ref only holds the name of a branch, and so keeps nothing in the store.
func IsLookUp(ref objects.Ref) bool {
	return strings.HasPrefix(ref.Name, sourceRefs) || strings.HasPrefix(ref.Name, originRefs)
}

func sourceRef(path string) string { return fmt.Sprintf("%s%016x", sourceRefs, xxh3.HashString(path)) }

func originRef(hash uint64) string { return fmt.Sprintf("%s%016x", originRefs, hash) }

// firstResultRef returns the look-up ref of a session whose first result is in this record, if the record holds one.
// Call ids such as "call_1" recur in unrelated sessions, but only a copy has the same time too.
func firstResultRef(entry *transcript.Entry, measures []Measure) (ref string, found bool) {
	for i, block := range entry.Blocks {
		if block.Kind == transcript.Result {
			return originRef(xxh3.HashStringSeed(block.CallID+measures[i].ID.String(), uint64(entry.Time))), true
		}
	}
	return "", false
}

// rewriteRef is the look-up ref of the session in which a rewrite's boundary has this id.
func rewriteRef(boundary string) string { return originRef(xxh3.HashString(boundary)) }

// originRefsOf returns the refs by which copies and forks can find a session, for its records from index first on.
func originRefsOf(s *Session, first int) (refs []string) {
	if s.Source.Session == "" || s.Source.Agent != "" {
		return nil
	}
	// A fork's file starts at the newest rewrite, so only this session has the originals.
	for _, rewrite := range s.Context().Rewrites {
		if slices.Max(slices.Collect(maps.Values(rewrite.Copies))) >= first {
			refs = append(refs, rewriteRef(s.Entries[rewrite.Boundary].ID))
		}
	}
	for index := range s.Entries {
		ref, found := firstResultRef(&s.Entries[index], s.Records[index].Measures)
		if !found {
			continue
		}
		if index >= first {
			refs = append(refs, ref)
		}
		break
	}
	return refs
}

// lookUp returns the name that a look-up ref holds, or "".
func (r *Repo) lookUp(ref string) (string, error) {
	if name := r.Pool.unsavedLookUp(ref); name != "" {
		return name, nil
	}
	name, err := r.Snapshot().Ref(ref)
	return string(name), err
}

// follow opens the branch that a look-up ref names, or returns an empty session.
func (r *Repo) follow(ref string) (*Session, error) {
	name, err := r.lookUp(ref)
	if err != nil || name == "" {
		return r.emptySession(""), err
	}
	return r.Open(name)
}
