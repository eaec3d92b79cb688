package local

import (
	"math/bits"
	"slices"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/excerpt"
	"github.com/jevctx/jevctx/objects/task"
)

// A term is a name or a line that a later reply might use.
type term struct {
	hash uint64
	// item, line and start say where an open item last holds it. line counts through the whole context, and is -1 if none does.
	item, line, start int32
	// firstAge is the age of the oldest item that holds it, and lastAge that of the newest.
	firstAge, lastAge int32
	// mentionAge is the age of the newest prompt, prose or call that holds it, and shownAge that of the newest result that is not open.
	mentionAge, shownAge int32
	// alone and parts count its uses in open items, by itself and within longer names, and items those items.
	alone, parts, items uint16
	length              uint16
	// quote marks a whole line.
	quote bool
	// required says that a part which every excerpt keeps holds it.
	required bool
	usage    usage
	// heat and nearHeat are the highest of any line that holds it.
	heat, nearHeat uint8
}

// inView reports whether text that stays in any case holds the term.
func (t *term) inView() bool { return t.mentionAge != never || t.shownAge != never || t.required }

// atRisk reports whether cutting could take the term out of view.
func (t *term) atRisk() bool { return t.alone|t.parts != 0 && !t.inView() }

// An entry is an item with what the judge has found out about it.
type entry struct {
	judge.Item
	*parsed
	// result says what the text is. Only open items have it, and the fields below.
	result call.Result
	// parts are what the judge chooses from.
	parts   excerpt.Parts
	tallies []judge.Tally
	// terms is parallel to the uses.
	terms []int32
	// firstLine counts the lines of the open items before this one.
	firstLine int32
	// around is parallel to the lines, or empty where a newer item has the same text.
	around  []surroundings
	history history
}

func (e *entry) termsOf(line int) []int32 {
	from, to := e.usesOf(line)
	return e.terms[from:to]
}

func (e *entry) termsIn(part *excerpt.Part) []int32 {
	from, _ := e.usesOf(part.FirstLine)
	_, to := e.usesOf(part.EndLine - 1)
	return e.terms[from:to]
}

// An index is the terms of one context and where they occur.
type index struct {
	entries []entry
	// open lists the entries that may be cut.
	open  []int
	terms []term
	// slots is a hash table of terms, each as its place plus one. It is several times quicker to fill than a map.
	slots  []int32
	lines  int32
	topics *topics
	pace   pace
}

func (j *Judge) index(items []judge.Item) *index {
	x := &index{entries: j.entriesOf(items), open: judge.OpenIn(items)}
	uses := 0
	for i := range x.entries {
		uses += len(x.entries[i].uses)
	}
	x.slots = make([]int32, 1<<bits.Len(uint(uses+uses/4)))
	x.terms = make([]term, 0, uses)

	var background task.Group
	background.Go(func() { x.topics = newTopics(x.entries) })
	for i := range x.entries {
		if x.entries[i].Open {
			x.addOpen(int32(i))
		} else {
			x.addClosed(&x.entries[i])
		}
	}
	x.markRequired()
	background.Wait()
	x.followActivity()

	// Of several copies of a text, only the newest is worth anything.
	newest := map[*parsed]int{}
	for _, i := range x.open {
		newest[x.entries[i].parsed] = i
	}
	parallel.For(len(items), func(i int) {
		if e := &x.entries[i]; e.Open && newest[e.parsed] == i {
			x.lookAround(e)
		}
	})
	x.spreadHeat()
	return x
}

// notParsed stands for each text that is out of reach. It has no lines and no terms.
var notParsed = new(parsed)

func (j *Judge) entriesOf(items []judge.Item) []entry {
	entries := make([]entry, len(items))
	far := outOfReach(items)
	parallel.For(len(items), func(i int) {
		e := &entries[i]
		e.Item = items[i]
		if e.Call == nil {
			e.Call = &call.Call{Action: call.Report}
		}
		if e.Open {
			e.result = e.Call.Classify(e.Text, e.Failed)
		}
		if far[i] {
			e.parsed = notParsed
			e.parts, e.tallies = j.remembered(e.Text).divide(e.result, nil)
			return
		}
		e.parsed = j.parse(e.Text)
		if e.Open {
			e.parts, e.tallies = e.divide(e.result, e.lines)
		}
	})
	return entries
}

// outOfReach marks the open items that are not worth scoring, which bounds a sweep's work: those that are old, lie behind
// a great deal of other output, and are about no file that is in use. In recorded sessions, leaving them out added no misses.
func outOfReach(items []judge.Item) []bool {
	const reach = 350_000
	far := make([]bool, len(items))
	inUse := map[string]bool{}
	isInUse := func(file string) bool { return inUse[call.BaseName(file)] }
	behind := 0
	for i := range slices.Backward(items) {
		switch item := &items[i]; {
		case item.Kind == judge.Invocation && item.Age <= lately:
			for _, file := range item.Call.Files {
				inUse[call.BaseName(file)] = true
			}
		case item.Open:
			isOldResult := item.Kind == judge.Result && item.Age > lately
			far[i] = isOldResult && behind > reach && !slices.ContainsFunc(item.Call.Files, isInUse)
			behind += len(item.Text)
		}
	}
	return far
}

// intern returns the place of a use's term, which it adds if it is new.
func (x *index) intern(u *use, age int32) int32 {
	mask := uint64(len(x.slots) - 1)
	slot := u.hash & mask
	for ; x.slots[slot] != 0; slot = (slot + 1) & mask {
		if id := x.slots[slot] - 1; x.terms[id].hash == u.hash {
			return id
		}
	}
	x.terms = append(x.terms, term{
		hash: u.hash, length: u.length, quote: u.form == asLine, line: -1,
		firstAge: age, lastAge: age, mentionAge: never, shownAge: never,
	})
	x.slots[slot] = int32(len(x.terms))
	return x.slots[slot] - 1
}

func (e *entry) age() int32 { return int32(min(e.Age, never-1)) }

func (x *index) addOpen(item int32) {
	const most = 1 << 15
	e := &x.entries[item]
	e.terms = make([]int32, len(e.uses))
	e.firstLine = x.lines
	x.lines += int32(len(e.lines))
	line := int32(0)
	for i := range e.uses {
		for e.ends[line].uses <= int32(i) {
			line++
		}
		u := &e.uses[i]
		e.terms[i] = x.intern(u, e.age())
		t := &x.terms[e.terms[i]]
		if t.line < e.firstLine {
			t.items = min(t.items+1, most)
		}
		t.item = item
		t.line = e.firstLine + line
		t.start = u.start
		t.lastAge = e.age()
		t.usage |= u.usage
		switch u.form {
		case asLine, asName:
			t.alone = min(t.alone+1, most)
		case inName:
			t.parts = min(t.parts+1, most)
		}
	}
}

// markRequired notes the terms that stay in view because every excerpt of an open item keeps them.
func (x *index) markRequired() {
	for i := range x.entries {
		e := &x.entries[i]
		if len(e.terms) == 0 {
			continue
		}
		for n := range e.parts {
			if !e.parts[n].Required {
				continue
			}
			for _, id := range e.termsIn(&e.parts[n]) {
				x.terms[id].required = true
			}
		}
	}
}

// addClosed marks the terms that an item keeps in view whatever is cut, and notes how far back the agent reached for them.
func (x *index) addClosed(e *entry) {
	var names, quotes int32
	for i := range e.uses {
		u := &e.uses[i]
		t := &x.terms[x.intern(u, e.age())]
		if e.Kind != judge.Result && e.Kind != judge.Prompt && t.mentionAge == never {
			if t.quote && e.Call.Action == call.Edit {
				quotes = max(quotes, t.lastAge-e.age())
			} else if u.form == asName {
				names = max(names, t.lastAge-e.age())
			}
			if t.line >= 0 && u.form <= asName && t.lastAge-e.age() >= farBack {
				x.entries[t.item].history.farUses++
			}
		}
		t.lastAge = e.age()
		if e.Kind == judge.Result {
			t.shownAge = e.age()
		} else {
			t.mentionAge = e.age()
		}
	}
	x.pace.farNames += count(names >= farBack)
	x.pace.farEdits += count(quotes >= farBack)
	x.pace.nearEdits += count(quotes < farBack && e.Kind == judge.Invocation && e.Call.Action == call.Edit)
}

func (x *index) text(t *term) string {
	return x.entries[t.item].Text[t.start : t.start+int32(t.length)]
}
