package branch

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/transcript"
)

// This file finds a body's branch by its content, at a cost that does not grow with the store. Each request leaves
// three look-up refs: a hash of all its messages, one of its newest reply, and one of that reply with the step before.
// The first finds the longest exact prefix. The others find a conversation whose client edits or drops old messages.
// A ref only suggests a branch, which is then compared with the body. history.go says how.
//
// A family is the branches whose names start alike: one name, and that name with the suffixes of [Repo.NewName].

// A Match is where in the store a body belongs. Either name may be empty.
type Match struct {
	// Branch is the one that the body carries on.
	Branch string
	// Parent is the branch that shares most with a body that carries on none.
	Parent string
}

// Match finds a body's conversation. If family is set, only a branch that [Repo.NewName] made of it can be carried on.
// Likely is a branch to try first, or is empty.
func (r *Repo) Match(in *BodyInput, family, likely string) (Match, error) {
	var best candidate
	var tried []string
	try := func(names ...string) {
		for _, name := range names {
			if name == "" || slices.Contains(tried, name) {
				continue
			}
			tried = append(tried, name)
			// A branch that cannot be read only costs the body its earlier decisions.
			s, err := r.Open(name)
			if err != nil {
				continue
			}
			if other := in.candidateOf(s, family); other.isCloserThan(best) {
				best = other
			}
		}
	}

	try(likely)
	try(r.Pool.endingIn(in.Body.history.endings())...)
	indexed, err := r.indexedFor(in)
	if err != nil {
		return Match{}, fmt.Errorf("look up the conversation: %w", err)
	}
	try(indexed...)
	if !best.continues() {
		unindexed, err := r.unindexedFor(in.Body, cmp.Or(family, in.Body.Family()))
		if err != nil {
			return Match{}, fmt.Errorf("look up the conversation: %w", err)
		}
		try(unindexed...)
	}
	if best.continues() {
		return Match{Branch: best.name}, nil
	}
	return Match{Parent: best.name}, nil
}

// IsNextRequest reports whether a body is a pooled branch and one more reply, as most are. Then it needs no [Repo.Match].
// The store is not read, so the import may yet find that another process has moved the branch.
func (p *Pool) IsNextRequest(in *BodyInput, family, name string) bool {
	s := p.get(name)
	if s == nil {
		return false
	}
	c := in.candidateOf(s, family)
	return c.relation == extends && c.replies >= len(in.Body.history.steps)-1
}

// A candidate is a branch that a body may belong to.
type candidate struct {
	name string
	comparison
}

// candidateOf compares a body with a branch. It returns the zero candidate if the two are unrelated.
func (in *BodyInput) candidateOf(s *Session, family string) candidate {
	if !s.Source.Requests || s.Source.Host != in.Source.Host {
		return candidate{}
	}
	c := in.compareWith(s)
	if c.continues() && family != "" && !inFamily(s.Name, family) {
		c.relation = diverges
	}
	if !c.continues() {
		// The branch can only be a parent. A fork needs an exact prefix, so only the replies in that count.
		_, c.replies = forkPoint(s, in.Body.history)
		if c.replies == 0 {
			return candidate{}
		}
	}
	return candidate{s.Name, c}
}

// isCloserThan ranks candidates by the replies that they share with the body, then by relation, then by messages.
func (c candidate) isCloserThan(other candidate) bool {
	order := cmp.Or(
		cmp.Compare(c.creditedReplies(), other.creditedReplies()),
		cmp.Compare(c.relation, other.relation),
		cmp.Compare(c.shared, other.shared),
	)
	return order > 0
}

// creditedReplies counts one more for a branch that the body carries on, since it has yet to store the newest reply.
// Otherwise a rerun would leave its own branch for the first run's, which has that reply already.
func (c candidate) creditedReplies() int {
	if c.continues() {
		return c.replies + 1
	}
	return c.replies
}

// newSteps is how many replies a body may have that its branch has not seen, and still be found after an edit.
const newSteps = 2

// endings returns what the body's branch may end in: one of its newest replies or, before any, its first prompt.
func (h history) endings() (hashes []uint64) {
	if len(h.steps) <= newSteps {
		hashes = append(hashes, h.prefixHashes()[0])
	}
	for _, step := range h.steps[max(0, len(h.steps)-newSteps-1):] {
		hashes = append(hashes, step.reply)
	}
	return hashes
}

// indexedFor returns the branches that the look-up refs suggest for a body.
// A name is empty where a ref is not set.
func (r *Repo) indexedFor(in *BodyInput) (names []string, failure error) {
	lookUp := func(hash uint64) string {
		name, err := r.lookUp(in.ref(hash))
		failure = cmp.Or(failure, err)
		return name
	}
	h := in.Body.history
	for index := max(0, len(h.steps)-newSteps-1); index < len(h.steps); index++ {
		names = append(names, lookUp(h.steps[index].reply))
		if index > 0 {
			names = append(names, lookUp(h.pairHash(index)))
		}
	}

	// Every prefix of an indexed prefix is indexed too, so the last hit of a binary search is the longest.
	prefixes := h.prefixHashes()
	longest := ""
	sort.Search(len(prefixes), func(i int) bool {
		name := lookUp(prefixes[i])
		longest = cmp.Or(name, longest)
		return name == ""
	})
	return append(names, longest), failure
}

// prefixHashes returns a hash of each request that led to the history: of all that precedes each reply, and of the whole.
// They leave out the system prompt, which many clients change.
func (h history) prefixHashes() []uint64 {
	hashes := make([]uint64, 0, len(h.steps)+1)
	var hash uint64
	for message := h.afterSystem(); message < len(h.messages); message++ {
		if next := len(hashes); next < len(h.steps) && h.steps[next].start == message {
			hashes = append(hashes, hash)
		}
		hash = h.hash(hash, message)
	}
	return append(hashes, hash)
}

// refs returns the look-up refs that a body adds to those of its branch.
func (in *BodyInput) refs(c comparison) (refs []string) {
	h := in.Body.history
	known := c.replies
	if c.relation == extends && c.shared > 0 {
		// The last request's ref is not set again, since a newer run that starts the same way may need it by now.
		known = min(known+1, len(h.steps))
	}
	for _, hash := range h.prefixHashes()[known:] {
		refs = append(refs, in.ref(hash))
	}
	if last := len(h.steps) - 1; last >= 0 {
		refs = append(refs, in.ref(h.steps[last].reply))
		if last > 0 {
			refs = append(refs, in.ref(h.pairHash(last)))
		}
	}
	return refs
}

// ref names the look-up ref of a hash. The host is part of it, so that no host finds another's conversations.
func (in *BodyInput) ref(hash uint64) string {
	return originRef(xxh3.HashStringSeed(in.Source.Host, hash))
}

// unindexedFor returns the branches of a family that were stored before there was an index, and whose newest result
// the body holds. Their names end in a number, if in anything, and their tips hold a hash of that result.
func (r *Repo) unindexedFor(b *Body, family string) (names []string, err error) {
	if len(b.history.steps) == 0 {
		return nil, nil
	}
	tips, err := r.Branches(family + "-")
	if err != nil || len(tips) == 0 {
		return []string{family}, err
	}
	results := map[uint64]bool{}
	for _, m := range b.history.messages {
		for i, block := range m.entry.Blocks {
			if block.Kind == transcript.Result {
				id := m.Measures[i].ID
				results[xxh3.HashSeed(id[:], xxh3.HashString(block.CallID))] = true
			}
		}
	}
	for _, tip := range tips {
		if results[tip.Seen.Hash] {
			names = append(names, tip.Name)
		}
	}
	return append(names, family), nil
}

// Family returns how the name of the body's branch starts if nothing else names it: with a hash of the first prompt.
func (b *Body) Family() string {
	hash := xxh3.New()
	h := b.history
	for message := range h.messages {
		if h.role(message) == transcript.Assistant {
			break
		}
		if h.role(message) != transcript.System {
			_, _ = hash.Write(h.messages[message].ID[:])
		}
	}
	return NameFor(transcript.Chat, fmt.Sprintf("%08x", hash.Sum64()>>32), "")
}

// NewName returns a name for a new conversation: the family's own if that has no messages yet, or else one with a suffix.
func (r *Repo) NewName(family string) (string, error) {
	tip, _, err := r.tipOf(family)
	if err != nil {
		return "", err
	}
	pooled := r.Pool.get(family)
	isBegun := pooled != nil && pooled.Unsaved()
	if tip.Messages == 0 && !isBegun {
		return family, nil
	}
	return family + "." + strings.ToLower(rand.Text()[:6]), nil
}

// inFamily also accepts a dash, with which older stores numbered a family's branches.
func inFamily(name, family string) bool {
	return name == family || strings.HasPrefix(name, family+".") || strings.HasPrefix(name, family+"-")
}
