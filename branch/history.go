package branch

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/transcript"
)

// Clients change what they wrote themselves: they put a clock in a prompt, add a note to the newest result and take it
// away again, or drop old steps. What they leave alone is the model's replies, so those tell whose request a body is.
// With the replies of a branch as A B C:
//
//	A B C D, and every old message as it was    extends it
//	A B C D, and some other message changed     amends it
//	B C D, or A C D                             trims it
//	A B C, with another last result             is a variant, which another run may have sent
//	A B X, or A B                               diverges from it

// A history is the messages of a body, or the live ones of a session.
type history struct {
	messages []historyMessage
	// steps is filled in by withSteps.
	steps []step
}

// A historyMessage is a record that says something.
type historyMessage struct {
	// index is its place among the records of its session or body.
	index int
	*Record
	entry *transcript.Entry
}

// A step is a reply of the model's, and what the client sent after it.
type step struct {
	// start is the reply's first message.
	start int
	// reply and answer are hashes of the two parts.
	reply, answer uint64
}

func historyOf(s *Session) history {
	live := s.resolve().context.Records
	h := history{messages: make([]historyMessage, 0, len(live))}
	for _, index := range live {
		if entry := &s.Entries[index]; len(entry.Blocks) > 0 {
			h.messages = append(h.messages, historyMessage{index, &s.Records[index], entry})
		}
	}
	return h
}

func (h history) role(message int) transcript.Role {
	return h.messages[message].entry.Blocks[0].Role
}

// hash adds a message to a hash of others.
func (h history) hash(seed uint64, message int) uint64 {
	return xxh3.HashSeed(h.messages[message].ID[:], seed)
}

// hashReply is hash for a message of the model's.
// It leaves out thinking, which clients strip, and the JSON around the rest.
func (h history) hashReply(seed uint64, message int) uint64 {
	m := h.messages[message]
	for i := range m.entry.Blocks {
		block, measure := &m.entry.Blocks[i], &m.Measures[i]
		switch block.Kind {
		case transcript.Text:
			seed = xxh3.HashSeed(measure.ID[:], seed)
		case transcript.Call:
			seed = xxh3.HashStringSeed(block.CallID, seed)
			seed = xxh3.HashStringSeed(block.Tool, seed^measure.Arguments)
		}
	}
	return seed
}

func (h history) withSteps() history {
	h.steps = make([]step, 0, len(h.messages)/2)
	replying := false
	for message := range h.messages {
		isReply := h.role(message) == transcript.Assistant
		if isReply && !replying {
			h.steps = append(h.steps, step{start: message})
		}
		replying = isReply
		if len(h.steps) == 0 {
			continue
		}
		last := &h.steps[len(h.steps)-1]
		if isReply {
			last.reply = h.hashReply(last.reply, message)
		} else {
			last.answer = h.hash(last.answer, message)
		}
	}
	return h
}

// tokensFrom estimates the messages from one on.
func (h history) tokensFrom(message int) (tokens int) {
	for _, m := range h.messages[message:] {
		for _, measure := range m.Measures {
			tokens += measure.Tokens
		}
	}
	return tokens
}

// stepsBefore counts the steps that start before a message.
func (h history) stepsBefore(message int) int {
	count, _ := slices.BinarySearchFunc(h.steps, message, func(s step, message int) int { return s.start - message })
	return count
}

// sharedFrom counts the messages that two histories have in common, from one message of each on.
func sharedFrom(a history, aFirst int, b history, bFirst int) (count int) {
	for aFirst+count < len(a.messages) && bFirst+count < len(b.messages) {
		if a.messages[aFirst+count].ID != b.messages[bFirst+count].ID {
			break
		}
		count++
	}
	return count
}

// sharedAfterSystem counts the messages that two histories have in common after their system prompts.
func sharedAfterSystem(a, b history) int { return sharedFrom(a, a.afterSystem(), b, b.afterSystem()) }

// afterSystem returns the first message that is not part of the system prompt.
func (h history) afterSystem() (message int) {
	for message < len(h.messages) && h.role(message) == transcript.System {
		message++
	}
	return message
}

// A relation is how a body stands to a branch. The later ones are the closer.
type relation int

const (
	unrelated relation = iota
	diverges
	variant
	trims
	amends
	extends
)

// A comparison is what a body has in common with a branch.
type comparison struct {
	relation relation
	// shared counts the leading messages that are the same, and replies the replies that both have.
	shared, replies int
}

// continues reports whether the body is a later state of the branch's conversation.
func (c comparison) continues() bool { return c.relation >= trims }

// compare works out how a body's history, which has its steps, stands to an older one.
func compare(old, next history) comparison {
	c := comparison{shared: sharedFrom(old, 0, next, 0)}
	if c.shared == len(old.messages) {
		c.relation = extends
		c.replies = next.stepsBefore(c.shared)
		return c
	}
	old = old.withSteps()
	c.replies = sharedSteps(old.steps, next.steps, sameReply)
	hasAllReplies := c.replies > 0 && c.replies == len(old.steps)
	hasSamePrompt := len(old.steps) == 0 && old.afterSystem()+sharedAfterSystem(old, next) == len(old.messages)
	if (hasAllReplies || hasSamePrompt) && len(next.steps) > c.replies {
		c.relation = amends
		return c
	}
	if hasAllReplies && slices.Equal(old.steps, next.steps) {
		// Only the start differs, as in a retry that has a later time in its prompt.
		c.relation = amends
		return c
	}
	// A loop may repeat one call word for word, so whole steps are compared first.
	for _, same := range []func(a, b step) bool{sameStep, sameReply} {
		if kept := keptSteps(old.steps, next.steps, same); kept > 0 {
			c.relation = trims
			c.replies = kept
			return c
		}
	}
	if hasAllReplies {
		c.relation = variant
	} else if c.replies > 0 {
		c.relation = diverges
	}
	return c
}

func sameReply(a, b step) bool { return a.reply == b.reply }
func sameStep(a, b step) bool  { return a == b }

// sharedSteps counts the leading steps that two lists have in common.
func sharedSteps(a, b []step, same func(a, b step) bool) (count int) {
	for count < min(len(a), len(b)) && same(a[count], b[count]) {
		count++
	}
	return count
}

// keptSteps returns how many of the old steps are left, if next is those with a run of them cut out, and perhaps some
// new ones. Otherwise it returns 0.
func keptSteps(old, next []step, same func(a, b step) bool) int {
	start := sharedSteps(old, next, same)
	for resume := start + 1; resume < len(old); resume++ {
		rest := old[resume:]
		if start+len(rest) > len(next) {
			continue
		}
		// The last answer may have had a note in it.
		last := len(rest) - 1
		if sharedSteps(rest[:last], next[start:], same) == last && sameReply(rest[last], next[start+last]) {
			return start + len(rest)
		}
	}
	return 0
}

// pairHash identifies a step by its reply and by the whole step before it, which tells more runs apart.
func (h history) pairHash(index int) uint64 {
	before := h.steps[index-1]
	var data [24]byte
	binary.LittleEndian.PutUint64(data[0:], before.reply)
	binary.LittleEndian.PutUint64(data[8:], before.answer)
	binary.LittleEndian.PutUint64(data[16:], h.steps[index].reply)
	return xxh3.Hash(data[:])
}
