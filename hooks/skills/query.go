package skills

import (
	"iter"
	"math"
	"strings"

	"github.com/jevctx/jevctx/hooks/skills/internal/words"
)

// The weights of a task's terms.
const (
	partWeight    = 0.4  // of "Stream" in "FileStream"
	relatedWeight = 0.9  // of "video" for "mp4"
	everydayCut   = 0.75 // off the commonest words of speech
	askBoost      = 1.0  // for the words of a short sentence that asks for something
	askLength     = 6.0  // terms, beyond which that boost shrinks
	repeatLimit   = 1.2  // BM25's k3
)

// maxTaskBytes bounds the work for a prompt with a file pasted into it. Its start and end are read.
const maxTaskBytes = 32 << 10

// A query is a task, weighed for matching.
type query struct {
	index map[string]int32
	terms []queryTerm
	// pairs numbers the terms that stand side by side in the task.
	pairs map[[2]int32]int32
	// prefixes rules out most words of a catalog by their first letters.
	prefixes [1 << 12]bool
}

type queryTerm struct {
	text   string
	count  float64
	ask    float64
	weight float64
}

func newQuery(task string) *query {
	if len(task) > maxTaskBytes {
		task = task[:maxTaskBytes/2] + "\n" + task[len(task)-maxTaskBytes/2:]
	}
	q := &query{index: map[string]int32{}, pairs: map[[2]int32]int32{}}
	for sentence := range sentences(task) {
		q.addSentence(sentence)
	}
	for i := range q.terms {
		t := &q.terms[i]
		t.weight = t.count * (repeatLimit + 1) / (t.count + repeatLimit) * (1 + askBoost*t.ask) * distinctness(t.text)
	}
	for _, t := range q.terms {
		for _, text := range words.Related(t.text) {
			if id := q.add(text); q.terms[id].count == 0 {
				q.terms[id].weight = relatedWeight * distinctness(text)
			}
		}
	}
	return q
}

// scale offsets the matches that a long task collects by chance.
func (q *query) scale() float64 {
	total := 4.0
	for _, t := range q.terms {
		if t.count > 0 {
			total += t.weight
		}
	}
	return math.Pow(total, -0.55)
}

func distinctness(term string) float64 { return 1 - everydayCut*words.Everyday(term) }

func (q *query) addSentence(sentence string) {
	var whole []int32
	for word := range words.In(sentence) {
		term := words.Term(word.Text)
		if term == "" {
			continue
		}
		id := q.add(term)
		q.terms[id].count += share(word)
		if word.Part {
			continue
		}
		if len(whole) > 0 {
			pair := [2]int32{whole[len(whole)-1], id}
			if _, known := q.pairs[pair]; !known {
				q.pairs[pair] = int32(len(q.pairs))
			}
		}
		whole = append(whole, id)
	}
	if words.Asks(sentence) {
		for _, id := range whole {
			q.terms[id].ask = max(q.terms[id].ask, min(1, math.Sqrt(askLength/float64(len(whole)))))
		}
	}
}

func share(word words.Word) float64 {
	if word.Part {
		return partWeight
	}
	return 1
}

func (q *query) add(term string) int32 {
	id, known := q.index[term]
	if !known {
		id = int32(len(q.terms))
		q.index[term] = id
		q.terms = append(q.terms, queryTerm{text: term})
		q.prefixes[prefixHash(term)] = true
		// A short term may have lost or changed its word's third letter, as "tri" has that of "try".
		for letter := 'a'; letter <= 'z' && len(term) <= 3; letter++ {
			q.prefixes[prefixHash(term[:min(len(term), 2)]+string(letter))] = true
		}
	}
	return id
}

// prefixHash is the same for a word and its term. All words that start outside ASCII share one value.
func prefixHash(word string) uint32 {
	var hash uint32
	for i := range min(len(word), 3) {
		if word[i] >= 0x80 {
			return 0
		}
		hash = hash*37 + uint32(word[i]|0x20)
	}
	return hash % uint32(len(query{}.prefixes))
}

func sentences(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i := range len(text) {
			if text[i] == '\n' || text[i] == ' ' && i > 0 && strings.IndexByte(".?!:", text[i-1]) >= 0 {
				if !yield(text[start:i]) {
					return
				}
				start = i + 1
			}
		}
		yield(text[start:])
	}
}
