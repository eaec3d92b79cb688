package local

import (
	"encoding/binary"

	"github.com/jevctx/jevctx/judge"
)

// topics says how recently, and how often, the user and the agent wrote each word.
type topics [1 << wordBits]struct {
	// fresh falls with the age of the newest use by anyone, asked with that by the user, and said with that in the agent's prose.
	fresh, asked, said, uses uint8
	// family falls with the age of the newest name of this family that was written, and members counts those at risk.
	family, members uint8
	// spread counts the uses in results. A word that is all over them picks out no line.
	spread uint16
}

func newTopics(entries []entry) *topics {
	// The start of a long text says what it is about.
	const opening = 500
	t := new(topics)
	for i := range entries {
		e := &entries[i]
		if e.Kind == judge.Result {
			for _, w := range e.words {
				t[w].spread = min(t[w].spread, 1<<15) + 1
			}
			continue
		}
		fresh := freshness(e.age())
		for _, w := range e.words[:min(len(e.words), opening)] {
			slot := &t[w]
			slot.fresh = fresh
			slot.uses = min(slot.uses, 254) + 1
			switch e.Kind {
			case judge.Prompt:
				slot.asked = fresh
			case judge.Prose:
				slot.said = fresh
			}
		}
		for _, u := range e.uses {
			if u.form == asName {
				t[familyOf(e.Text[u.start:][:u.length])].family = fresh
			}
		}
	}
	return t
}

// topicality sums up how much some words have been talked about.
// rare is the freshest of those seldom written, and telling of those seldom shown.
type topicality struct{ words, mean, least, asked, said, rare, telling, uses uint8 }

func (t *topics) of(words []word) topicality {
	const seldomWritten, seldomShown = 8, 24
	if len(words) == 0 {
		return topicality{}
	}
	var fresh, asked, said uint32
	result := topicality{least: topLevel, uses: 255}
	for _, w := range words {
		slot := &t[w%(1<<wordBits)]
		fresh += uint32(slot.fresh)
		asked += uint32(slot.asked)
		said += uint32(slot.said)
		result.least = min(result.least, slot.fresh)
		result.uses = min(result.uses, slot.uses)
		result.rare = max(result.rare, slot.fresh*flag(slot.uses <= seldomWritten))
		result.telling = max(result.telling, slot.fresh*flag(slot.spread <= seldomShown))
	}
	n := uint32(len(words))
	result.words = level(len(words))
	result.uses = level(int(result.uses))
	result.mean = uint8(fresh / n)
	result.asked = uint8(asked / n)
	result.said = uint8(said / n)
	return result
}

func (t *topics) ofText(text string) topicality {
	var buffer [32]word
	return t.of(appendWords(buffer[:0], text))
}

// familyOf is the same for names of one length that start alike, such as the ids that one service gives out.
func familyOf(name string) word {
	return word((binary.LittleEndian.Uint32([]byte(name[:4])) + uint32(len(name))<<25) * 0x9E3779B1 >> (32 - wordBits))
}
