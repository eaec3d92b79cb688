package local

import (
	"math/bits"
	"strings"

	"github.com/jevctx/jevctx/judge/call"
)

// Levels is how many values a feature can take.
const Levels = 64

const topLevel = Levels - 1

// Features describe a clue by its shape and its surroundings, never by its words, so that a model carries over to other code.
type Features [64]uint8

// level puts a count on a logarithmic scale, with four steps to each doubling.
func level(n int) uint8 {
	if n < 8 {
		return uint8(max(n, 0))
	}
	shift := bits.Len(uint(n)) - 3
	return uint8(min(4*shift+n>>shift, topLevel))
}

// freshness falls with age, and is zero for what never happened.
func freshness(age int) uint8 { return level(never) - level(min(age, never)) }

func share(part, whole int) uint8 { return uint8(topLevel * part / max(whole, 1)) }

func flag(condition bool) uint8 { return uint8(count(condition)) }

// A Clue is a name or a line that only open items hold.
type Clue struct {
	// Index is the clue's place among all of the survey's.
	Index int
	Text  string
	// Quote marks a line, which an edit might quote.
	Quote bool
}

// AtRisk visits the clues that cutting could take out of view.
func (s *Survey) AtRisk(yield func(Clue) bool) {
	for i := range s.clues {
		if c := &s.clues[i]; !c.inView && !yield(Clue{i, c.text, c.quote}) {
			return
		}
	}
}

// Describe returns the features of the clue at an index. Changing them means training the model again.
func (s *Survey) Describe(index int) Features {
	c := &s.clues[index]
	p := &s.pieces[c.last]
	item, f, span := &s.items[p.item], &s.facts[p.item], s.piecesOf[p.item]
	made := item.Call
	if made == nil {
		made = &call.Call{Action: call.Report}
	}
	topic := s.topics.of(c.text)
	var shape shape
	var partsSeen, partsUnseen int
	var partHeat uint8
	if !c.quote {
		shape = shapeOf(c.text)
		for _, id := range s.partsOf(int32(index)) {
			part := &s.clues[id]
			partsSeen, partsUnseen = partsSeen+count(part.inView), partsUnseen+count(!part.inView)
			if partHeat = 0; part.mentions > 0 {
				partHeat = freshness(int(part.mentionAge))
			}
		}
	}
	return Features{
		// The clue.
		level(len(c.text)), level(shape.slashes), level(shape.dots), level(shape.underscores), level(shape.hyphens),
		share(shape.digits, len(c.text)), share(shape.capitals, len(c.text)), flag(classes[c.text[0]] == upperByte), level(shape.head), level(shape.tail),
		level(int(c.wholes)), level(int(c.parts)), level(int(c.items)), level(s.items[s.pieces[c.first].item].Age),
		flag(c.usage&defined != 0), flag(c.usage&called != 0), flag(c.usage&labelled != 0), flag(c.usage&quoted != 0), flag(c.usage&leading != 0),
		level(partsSeen), level(partsUnseen), partHeat, c.heat, c.nearHeat,
		topic.words, topic.mean, topic.least, topic.asked, topic.rare, topic.uses,
		// The newest piece that holds it.
		level(int(c.last) - span.Start), level(span.End - 1 - int(c.last)), level(p.End - p.Start), uint8(p.prefix) + 5*flag(p.fragment),
		p.indent, flag(p.comment), p.nearHeat, p.blockHeat, p.written, p.novelty, p.topical,
		// That piece's item.
		uint8(made.Action), flag(made.Action == call.Read), flag(made.Partial), flag(item.Failed), level(len(item.Text) / 16), level(item.Age),
		level(f.prompts), level(f.repeats), level(f.editsBefore), level(f.editsAfter), level(f.rereads), level(f.editAge), level(f.touchAge),
		f.used, f.heat, f.topical, f.fileTopic.mean, f.fileTopic.asked, f.fileType,
		// The session.
		level(s.pace.requests), level(s.pace.promptAge), level(s.pace.recentEdits), level(s.pace.editAge),
	}
}

// A shape counts a name's kinds of character. head and tail are the lengths before its first separator and after its last.
type shape struct{ slashes, dots, underscores, hyphens, digits, capitals, head, tail int }

func shapeOf(name string) shape {
	s := shape{head: strings.IndexAny(name, "./") + 1}
	for i := range len(name) {
		s.tail++
		switch c := name[i]; {
		case c == '/':
			s.slashes, s.tail = s.slashes+1, 0
		case c == '.':
			s.dots, s.tail = s.dots+1, 0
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
