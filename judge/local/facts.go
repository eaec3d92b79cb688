package local

import (
	"fmt"
	"path"
	"strings"

	"github.com/jevctx/jevctx/judge/call"
)

// never is the age of what has not happened.
const never = 1 << 12

// topics says how recently, and how often, the user and the agent wrote each word. Words that share a slot are not told apart.
type topics [1 << topicBits]struct {
	// fresh falls with the age of the newest use by anyone, and asked with that by the user.
	fresh, asked, uses uint8
}

const topicBits = 15

func newTopics(items []Item) *topics {
	// The start of a long text says what it is about.
	const opening = 4000
	t := new(topics)
	for i := range items {
		item := &items[i]
		if item.Kind == Result {
			continue
		}
		fresh := freshness(item.Age)
		eachWord(item.Text[:min(len(item.Text), opening)], func(hash uint32) {
			slot := &t[hash>>(32-topicBits)]
			slot.fresh, slot.uses = fresh, min(slot.uses, 254)+1
			if item.Kind == Prompt {
				slot.asked = fresh
			}
		})
	}
	return t
}

// topicality sums up how much the words of a text have been talked about.
type topicality struct{ words, mean, least, asked, rare, uses uint8 }

func (t *topics) of(text string) topicality {
	words, fresh, asked := 0, 0, 0
	result := topicality{least: topLevel, uses: topLevel}
	eachWord(text, func(hash uint32) {
		slot := t[hash>>(32-topicBits)]
		words, fresh, asked = words+1, fresh+int(slot.fresh), asked+int(slot.asked)
		result.least, result.uses = min(result.least, slot.fresh), min(result.uses, level(int(slot.uses)))
		if slot.uses <= 8 {
			result.rare = max(result.rare, slot.fresh)
		}
	})
	if words == 0 {
		return topicality{}
	}
	result.words, result.mean, result.asked = level(words), uint8(fresh/words), uint8(asked/words)
	return result
}

// facts are what happened around an open item.
type facts struct {
	prompts, repeats                 int
	editsBefore, editsAfter, rereads int
	editAge, touchAge                int
	// used and heat are the share of its pieces that have been mentioned, and their mean heat.
	used, heat, topical uint8
	fileTopic           topicality
	fileType            uint8
}

// pace is what the session as a whole has been doing.
type pace struct{ requests, promptAge, recentEdits, editAge int }

func (s *Survey) gatherFacts() {
	const recent = 20
	s.facts = make([]facts, len(s.items))
	s.pace = pace{promptAge: never, editAge: never}
	touches := map[string][]int{}
	for i := range s.items {
		item := &s.items[i]
		s.pace.requests = max(s.pace.requests, item.Age)
		switch item.Kind {
		case Prompt:
			s.pace.promptAge = item.Age
		case Invocation:
			for _, file := range item.Call.Files {
				touches[call.BaseName(file)] = append(touches[call.BaseName(file)], i)
			}
			if item.Call.Action == call.Edit {
				s.pace.editAge = item.Age
				s.pace.recentEdits += count(item.Age < recent)
			}
		}
	}
	prompts, later := 0, map[string]int{}
	for i := len(s.items) - 1; i >= 0; i-- {
		item, f := &s.items[i], &s.facts[i]
		prompts += count(item.Kind == Prompt)
		if item.Open {
			*f = facts{prompts: prompts, editAge: never, touchAge: never}
			if item.Call != nil {
				f.repeats = later[item.Call.Identity]
				s.followFiles(i, touches)
			}
			s.warm(i)
		}
		if item.Kind == Result && item.Call.Identity != "" {
			later[item.Call.Identity]++
		}
	}
}

func (s *Survey) followFiles(index int, touches map[string][]int) {
	// The limits keep the work linear where one file is touched again and again.
	const mostFiles, mostTouches = 8, 64
	f, files := &s.facts[index], s.items[index].Call.Files
	for _, file := range files[:min(len(files), mostFiles)] {
		if topic := s.topics.of(call.BaseName(file)); topic.mean >= f.fileTopic.mean {
			f.fileTopic, f.fileType = topic, fileType(file)
		}
		others := touches[call.BaseName(file)]
		for _, other := range others[max(0, len(others)-mostTouches):] {
			touch := &s.items[other]
			if !touch.Call.Names(file) {
				continue
			}
			f.touchAge = min(f.touchAge, touch.Age)
			switch {
			case touch.Call.Action == call.Edit:
				f.editAge = min(f.editAge, touch.Age)
				f.editsBefore += count(other < index)
				f.editsAfter += count(other > index)
			case touch.Call.Action == call.Read && other > index:
				f.rereads++
			}
		}
	}
}

func fileType(file string) uint8 {
	switch path.Ext(file) {
	case ".md", ".mdx", ".txt", ".rst", ".html":
		return 1
	case ".json", ".yaml", ".yml", ".toml", ".lock", ".xml", "":
		return 2
	}
	if lower := strings.ToLower(file); strings.Contains(lower, "test") || strings.Contains(lower, "spec") {
		return 4
	}
	return 3
}

// warm works out how near each piece of an item is to what the agent has lately written about.
func (s *Survey) warm(item int) {
	pieces := s.pieces[s.piecesOf[item].Start:s.piecesOf[item].End]
	if len(pieces) == 0 {
		return
	}
	type totals struct{ heat, used, written, novelty, topical int }
	sums := make([]totals, len(pieces)+1)
	for i := range pieces {
		p, sum := &pieces[i], sums[i]
		for _, id := range s.cluesOf(p) {
			c := &s.clues[id]
			if c.mentions > 0 {
				p.heat = max(p.heat, freshness(int(c.mentionAge)))
				sum.written += count(c.quote)
			}
			sum.novelty += count(!c.inView && !c.quote)
		}
		p.novelty = level(sum.novelty - sums[i].novelty)
		sum.heat, sum.used, sum.topical = sum.heat+int(p.heat), sum.used+count(p.heat > 0), sum.topical+int(p.topical)
		sums[i+1] = sum
	}
	const near, block = 4, 20
	for i := range pieces {
		p := &pieces[i]
		from, to := max(0, i-near), min(len(pieces), i+near+1)
		p.nearHeat = uint8((sums[to].heat - sums[from].heat) / (to - from))
		from, to = max(0, i-block), min(len(pieces), i+block+1)
		p.blockHeat = uint8((sums[to].heat - sums[from].heat) / (to - from))
		p.written = level(sums[to].written - sums[from].written)
		for _, id := range s.cluesOf(p) {
			c := &s.clues[id]
			c.heat, c.nearHeat = max(c.heat, p.heat), max(c.nearHeat, p.nearHeat)
		}
	}
	f, all := &s.facts[item], sums[len(pieces)]
	f.used, f.heat, f.topical = share(all.used, len(pieces)), uint8(all.heat/len(pieces)), uint8(all.topical/len(pieces))
}

// Staleness says why an open item has lost its worth.
func (s *Survey) Staleness(index int) string {
	item, f := &s.items[index], &s.facts[index]
	read := item.Call != nil && item.Call.Action == call.Read
	switch {
	case read && f.editsAfter > 0:
		return "its file was edited since"
	case read && f.rereads > 0:
		return "its file was read again"
	case f.repeats > 0:
		return "its call was repeated"
	case item.Age == 1:
		return "1 request old"
	}
	return fmt.Sprintf("%d requests old", item.Age)
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
