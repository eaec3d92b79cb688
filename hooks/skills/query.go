package skills

import (
	"math"
	"unicode/utf8"

	"github.com/jevctx/jevctx/hooks/skills/internal/words"
)

// The weights of a task's terms.
const (
	partWeight    = 0.4 // of "Stream" in "FileStream"
	relatedWeight = 0.9 // of "video" for "mp4"
	repeatLimit   = 1.2 // BM25's k3
)

// maxTaskBytes bounds the work for a prompt with a file pasted into it. Its start and end are read.
const maxTaskBytes = 32 << 10

const (
	noTerm       = -1
	prefixHashes = 1 << 12
)

// A query is a task, weighed for matching.
type query struct {
	terms []queryTerm
	ids   map[string]int
	// prefixes rules out most words of a catalog by their first letters, which spares stemming them.
	prefixes [prefixHashes]bool
}

type queryTerm struct {
	text string
	// count is zero for a term that is only related to one of the task's.
	count, weight float64
}

func newQuery(task string) *query {
	if len(task) > maxTaskBytes {
		task = task[:maxTaskBytes/2] + "\n" + task[len(task)-maxTaskBytes/2:]
	}
	q := &query{ids: map[string]int{}}
	for word := range words.In(task) {
		if text := words.Term(word.Text); text != "" {
			t := q.term(text)
			t.count += weightOf(word)
			t.weight = t.count * (repeatLimit + 1) / (t.count + repeatLimit)
		}
	}
	for _, own := range q.terms {
		for _, text := range words.Related(own.text) {
			if t := q.term(text); t.count == 0 {
				t.weight = relatedWeight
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

func weightOf(word words.Word) float64 {
	if word.Part {
		return partWeight
	}
	return 1
}

func (q *query) idOf(term string) int {
	if id, known := q.ids[term]; known {
		return id
	}
	return noTerm
}

// term returns the query's entry for a term, and adds one if there is none.
func (q *query) term(text string) *queryTerm {
	if id := q.idOf(text); id != noTerm {
		return &q.terms[id]
	}
	q.prefixes[prefixHash(text)] = true
	if len(text) <= 3 {
		// A short term may have lost or changed its word's third letter, as "tri" has that of "try".
		for letter := 'a'; letter <= 'z'; letter++ {
			q.prefixes[prefixHash(text[:min(len(text), 2)]+string(letter))] = true
		}
	}
	q.ids[text] = len(q.terms)
	q.terms = append(q.terms, queryTerm{text: text})
	return &q.terms[len(q.terms)-1]
}

// prefixHash is the same for a word and its term. All words that start outside ASCII share one value.
func prefixHash(word string) uint32 {
	var hash uint32
	for i := range min(len(word), 3) {
		if word[i] >= utf8.RuneSelf {
			return 0
		}
		hash = hash*37 + uint32(word[i]|0x20)
	}
	return hash % prefixHashes
}
