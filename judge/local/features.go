package local

import (
	"iter"
	"math/bits"
	"strings"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/local/internal/trees"
	"github.com/jevctx/jevctx/judge/outline"
)

const topLevel = trees.Levels - 1

// level puts a count on a logarithmic scale, with four steps to each doubling.
func level(n int) uint8 {
	if n < 8 {
		return uint8(max(n, 0))
	}
	shift := bits.Len(uint(n)) - 3
	return uint8(min(4*shift+n>>shift, topLevel))
}

// freshness falls with age, and is zero for what never happened.
func freshness(age int32) uint8 { return level(never) - level(int(age)) }

func share(part, whole int) uint8 { return uint8(topLevel * part / max(whole, 1)) }

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func flag(condition bool) uint8 { return uint8(count(condition)) }

// A Term is a name or a line that only open items hold, as the trainer sees it.
type Term struct {
	Text string
	// Quote marks a line, which an edit might quote.
	Quote    bool
	Features func() trees.Features
}

// Terms yields the terms that cutting could take out of view.
func (j *Judge) Terms(items []judge.Item) iter.Seq[Term] {
	x := j.index(items)
	return func(yield func(Term) bool) {
		for i := range x.terms {
			t := &x.terms[i]
			if t.atRisk() && !yield(Term{x.text(t), t.quote, func() trees.Features { return x.describe(t) }}) {
				return
			}
		}
	}
}

// describe goes by a term's shape and its surroundings, never by its words, so that a model carries over to other code.
// Any change to it means training the model again.
func (x *index) describe(t *term) trees.Features {
	e := &x.entries[t.item]
	at := int(t.line - e.firstLine)
	l := &e.lines[at]
	a := &e.around[at]
	h := &e.history
	p := &x.pace
	block := &e.around[a.block]
	name := nameTraits{topic: a.topic}
	if !t.quote {
		name = x.describeName(t, at)
	}
	shape, topic := name.shape, name.topic
	return trees.Features{
		// The term.
		level(int(t.length)), level(shape.slashes), level(shape.dots), level(shape.underscores), level(shape.hyphens),
		share(shape.digits, int(t.length)), share(shape.capitals, int(t.length)),
		flag(classes[e.Text[t.start]] == upperByte), level(shape.head), level(shape.tail),
		level(int(t.alone)), level(int(t.parts)), level(int(t.items)), level(int(t.firstAge)),
		flag(t.usage&defined != 0), flag(t.usage&called != 0), flag(t.usage&labelled != 0),
		flag(t.usage&quoted != 0), flag(t.usage&leading != 0),
		level(name.partsSeen), level(name.partsUnseen), name.partHeat, t.heat, t.nearHeat, name.family, name.members,
		topic.words, topic.mean, topic.least, topic.asked, topic.said, topic.rare, topic.telling, topic.uses,
		// The newest line that holds it.
		level(at), level(len(e.lines) - 1 - at), level(int(l.End - l.Start)), uint8(l.Prefix), flag(l.Piece), uint8(l.Role),
		level(int(l.Indent)), level(int(l.Depth)), level(int(l.Next) - at),
		a.heat, a.nearHeat, a.wideHeat, a.nearWritten, a.wideWritten, a.nearShown,
		a.nearAtRisk, a.atRisk, a.topic.mean, a.topic.telling, a.nearTopical,
		// That line's block.
		uint8(e.lines[a.block].Role), level(at - int(a.block)), level(int(e.lines[a.block].Next) - at),
		block.defined, block.heat, block.topic.mean, block.topic.said, block.topic.telling,
		// Its item.
		uint8(e.Call.Action), flag(e.Call.Action == call.Read), flag(e.Call.Does(call.Search)),
		flag(e.Call.Does(call.Fetch)), flag(e.Call.Partial), level(len(e.Call.Files)),
		flag(e.Failed), level(len(e.Text) / 16), level(e.Age), level(h.prompts), level(h.results), level(h.edits),
		level(h.repeats), level(h.farUses), level(h.names), level(h.quotes),
		share(min(h.names, len(e.lines)), len(e.lines)),
		level(h.editsBefore), level(h.editsAfter), level(h.rereads), level(h.editAge), level(h.touchAge),
		h.used, h.heat, h.topical, h.fileTopic.mean, h.fileTopic.asked, h.fileTopic.said, h.fileType,
		// The session.
		level(p.requests), level(p.promptAge), level(p.recentEdits), level(p.editAge), flag(p.patches > 0),
		share(p.farEdits, p.farEdits+p.nearEdits+2), level(100 * p.farNames / (p.requests + 10)), level(p.refetches),
		level(int(x.lines) / 16),
	}
}

// nameTraits are the features that a name has and a quoted line lacks.
type nameTraits struct {
	shape shape
	topic topicality
	// partsSeen and partsUnseen count the names within it that stay in view, and those that may not.
	partsSeen, partsUnseen    int
	partHeat, family, members uint8
}

// describeName describes a name, given its line within the newest item that holds it.
func (x *index) describeName(t *term, line int) nameTraits {
	e := &x.entries[t.item]
	text := x.text(t)
	alike := &x.topics[familyOf(text)]
	name := nameTraits{shape: shapeOf(text), topic: x.topics.ofText(text), family: alike.family, members: level(int(alike.members))}
	from, to := e.usesOf(line)
	// A line with terminal escapes is never divided, and can be of any length.
	for i := from; i < min(to, from+outline.LongLine); i++ {
		u := &e.uses[i]
		isWithin := u.length < t.length && u.start >= t.start && u.start < t.start+int32(t.length)
		if u.form == inName && isWithin {
			part := &x.terms[e.terms[i]]
			name.partsSeen += count(part.inView())
			name.partsUnseen += count(!part.inView())
			name.partHeat = freshness(part.mentionAge)
		}
	}
	return name
}

// A shape counts a name's kinds of character. head and tail are the lengths before its first separator and after its last.
type shape struct{ slashes, dots, underscores, hyphens, digits, capitals, head, tail int }

func shapeOf(name string) shape {
	s := shape{head: strings.IndexAny(name, "./") + 1}
	for i := range len(name) {
		s.tail++
		switch c := name[i]; {
		case c == '/':
			s.slashes++
			s.tail = 0
		case c == '.':
			s.dots++
			s.tail = 0
		case c == '_':
			s.underscores++
		case c == '-':
			s.hyphens++
		case isDigit(c):
			s.digits++
		case classes[c] == upperByte:
			s.capitals++
		}
	}
	return s
}
