// Package hindsight works out what each reply of a recorded session took from its history.
//
// The trainer labels terms with it, and replay counts misses with it.
package hindsight

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/local"
)

// A Session is a transcript seen as a series of requests.
type Session struct {
	Entries  []transcript.Entry
	Blocks   []Block
	Places   map[Place]int
	Requests []AnsweredRequest
}

// A Block is a prompt, a stretch of prose, a call or a result. Its age is not set.
type Block struct {
	judge.Item
	// Arguments are a call's, as JSON.
	Arguments string
	// SentBy is the index of the first request that sent the block.
	SentBy int
}

// An AnsweredRequest is one call of the model, with its real reply and what that reply took from the history.
type AnsweredRequest struct {
	// Records is how many of the transcript's records came before the reply.
	Records int
	// Time is in Unix milliseconds, or zero.
	Time int64
	// Version rises whenever the history is not an extension of the one before.
	Version int
	// History and Reply are indexes of blocks.
	History, Reply []int
	Needs          []Need
}

// A Need is a code-shaped name, or a line that an edit quotes, which a reply used and its history had shown.
type Need struct {
	Text  string
	Quote bool
	// Blocks are the blocks of the history that hold the text, oldest first.
	Blocks []int
}

// findNeeds fills in the needs of every request.
func (s *Session) findNeeds() {
	blocksOf := map[string][]int{}
	for r := range s.Requests {
		request := &s.Requests[r]
		request.Needs = s.used(request.Reply)
		for _, need := range request.Needs {
			blocksOf[need.Text] = nil
		}
	}
	s.findBlocks(blocksOf)
	// held lists the texts of each block, and sent the blocks with each text that this version of the history has sent so far.
	held := make([][]string, len(s.Blocks))
	for text, blocks := range blocksOf {
		for _, block := range blocks {
			held[block] = append(held[block], text)
		}
	}
	var sent map[string][]int
	known := 0
	for r := range s.Requests {
		request := &s.Requests[r]
		if r == 0 || request.Version != s.Requests[r-1].Version {
			sent = map[string][]int{}
			known = 0
		}
		for _, block := range request.History[known:] {
			for _, text := range held[block] {
				sent[text] = append(sent[text], block)
			}
		}
		known = len(request.History)
		for n := range request.Needs {
			request.Needs[n].Blocks = slices.Clip(sent[request.Needs[n].Text])
		}
		request.Needs = slices.DeleteFunc(request.Needs, func(need Need) bool { return len(need.Blocks) == 0 })
	}
}

func (s *Session) used(reply []int) []Need {
	const leastQuote = 20
	var needs []Need
	seen := map[string]bool{}
	add := func(text string, quote bool) {
		if !seen[text] {
			seen[text] = true
			needs = append(needs, Need{Text: text, Quote: quote})
		}
	}
	for _, index := range reply {
		block := &s.Blocks[index]
		local.EachName(block.Text, func(name judge.Span) { add(block.Text[name.Start:name.End], false) })
		if block.Kind != judge.Invocation {
			continue
		}
		arguments := gjson.Result{Type: gjson.String, Str: block.Arguments}
		if gjson.Valid(block.Arguments) {
			arguments = gjson.Parse(block.Arguments)
		}
		eachQuote("", arguments, func(line string) {
			line = strings.TrimSpace(line)
			if utf8.RuneCountInString(line) >= leastQuote {
				add(line, true)
			}
		})
	}
	return needs
}

// eachQuote visits the lines that an edit must get exactly right.
func eachQuote(key string, value gjson.Result, visit func(line string)) {
	if value.Type == gjson.JSON {
		value.ForEach(func(key, child gjson.Result) bool {
			eachQuote(key.Str, child, visit)
			return true
		})
		return
	}
	old := slices.Contains([]string{"oldText", "old_string", "oldString", "old_str"}, key)
	if !old && !strings.Contains(value.Str, "*** Begin Patch") {
		return
	}
	for line := range strings.Lines(value.Str) {
		if old {
			visit(line)
		} else if line[0] == ' ' || line[0] == '-' {
			visit(line[1:])
		}
	}
}

// findBlocks looks for all the texts in one pass, by their last eight bytes. None is shorter, and paths differ at the end.
func (s *Session) findBlocks(blocksOf map[string][]int) {
	const filterBits = 18
	slot := func(ending uint64) uint64 { return ending * 0x9E3779B97F4A7C15 >> (64 - filterBits) }
	filter := make([]bool, 1<<filterBits)
	byEnding := map[uint64][]string{}
	for text := range blocksOf {
		ending := binary.BigEndian.Uint64([]byte(text[len(text)-8:]))
		filter[slot(ending)] = true
		byEnding[ending] = append(byEnding[ending], text)
	}
	for index := range s.Blocks {
		block, ending := s.Blocks[index].Text, uint64(0)
		for i := range len(block) {
			ending = ending<<8 | uint64(block[i])
			if !filter[slot(ending)] {
				continue
			}
			for _, text := range byEnding[ending] {
				if !strings.HasSuffix(block[:i+1], text) {
					continue
				}
				if found := blocksOf[text]; len(found) == 0 || found[len(found)-1] != index {
					blocksOf[text] = append(found, index)
				}
			}
		}
	}
}
