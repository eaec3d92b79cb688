package skills

import (
	"cmp"
	"math"
	"slices"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/hooks/ask"
	"github.com/jevctx/jevctx/hooks/skills/internal/words"
)

// The ranker is BM25 over a skill's name and description, in which the name counts more.
const (
	saturation  = 1.2 // BM25's k1
	lengthBias  = 0.9 // BM25's b
	nameWeight  = 2.5 // of a word in the name
	namedBoost  = 0.5 // for a task that holds the whole name
	usualRarity = 0.6 // of a word of the name that the task lacks
)

// A match is what one skill has in common with a query.
type match struct {
	terms []termCount
	// length is the weight of all the skill's words.
	length float64
	// unmatchedInName counts the words of the name that the task lacks.
	unmatchedInName int
}

type termCount struct {
	id     int
	count  float64
	inName bool
}

// rankByWords returns up to limit open skills that share a word with the task, best first.
// Scores are scaled by the task's length, so that one floor suits every task.
func rankByWords(skills []Skill, task string, limit int) []Hit {
	scores := scoreByWords(skills, newQuery(task))
	var order []int
	for i, score := range scores {
		if score > 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int {
		if scores[a] != scores[b] {
			return cmp.Compare(scores[b], scores[a])
		}
		return cmp.Compare(skills[a].Name, skills[b].Name)
	})
	var hits []Hit
	for _, i := range order {
		if len(hits) < limit && !skills[i].isClosed() {
			hits = append(hits, Hit{Skill: skills[i], Score: math.Round(scores[i]*1000) / 1000, Judge: ask.ByLocal})
		}
	}
	return hits
}

func scoreByWords(skills []Skill, q *query) []float64 {
	matches := make([]match, len(skills))
	parallel.ForWorkers(len(skills), func() func(int) {
		m := matcher{query: q, ids: make(map[string]int, min(len(skills), 800))}
		return func(i int) { matches[i] = m.match(skills[i]) }
	})
	var totalLength float64
	for _, m := range matches {
		totalLength += m.length
	}
	meanLength := totalLength / float64(len(skills))
	rarity := rarities(matches, len(q.terms))
	scale := q.scale()

	scores := make([]float64, len(skills))
	for i, m := range matches {
		damping := saturation * (1 - lengthBias + lengthBias*m.length/meanLength)
		var score, inName float64
		for _, t := range m.terms {
			score += q.terms[t.id].weight * rarity[t.id] * t.count / (t.count + damping)
			if t.inName {
				inName += rarity[t.id]
			}
		}
		if inName > 0 {
			shareOfName := inName / (inName + usualRarity*float64(m.unmatchedInName))
			score *= 1 + namedBoost*shareOfName
		}
		scores[i] = score * scale
	}
	return scores
}

// rarities returns the inverse document frequency of each term.
// They are scaled so that a term of only one skill has 1 in a catalog of any size.
func rarities(matches []match, terms int) []float64 {
	holders := make([]float64, terms)
	for _, m := range matches {
		for _, t := range m.terms {
			holders[t.id]++
		}
	}
	const unseen = 20 // Three skills are too few to show that a word is common.
	all := float64(len(matches) + unseen)
	rarity := make([]float64, terms)
	for id, n := range holders {
		rarity[id] = math.Log(all/(n+0.5)) / math.Log(all/1.5)
	}
	return rarity
}

// A matcher matches skills against one query. It builds no index, since a process asks only once.
type matcher struct {
	query *query
	// ids remembers the term of each word, because stemming is slow.
	ids map[string]int
}

func (m *matcher) match(skill Skill) match {
	var found match
	for word := range words.In(skill.Name) {
		weight := nameWeight * weightOf(word)
		found.length += weight
		if id := m.termID(word.Text); id != noTerm {
			found.add(termCount{id: id, count: weight, inName: true})
		} else if !word.Part && !words.IsStop(word.Text) {
			found.unmatchedInName++
		}
	}
	for word := range words.In(skill.Description) {
		found.length += weightOf(word)
		if id := m.termID(word.Text); id != noTerm {
			found.add(termCount{id: id, count: weightOf(word)})
		}
	}
	return found
}

// termID returns the index of the query's term that a word is a form of, or noTerm.
func (m *matcher) termID(word string) int {
	if !m.query.prefixes[prefixHash(word)] {
		return noTerm
	}
	id, known := m.ids[word]
	if !known {
		id = m.query.idOf(words.Term(word))
		m.ids[word] = id
	}
	return id
}

func (m *match) add(term termCount) {
	for i := range m.terms {
		if m.terms[i].id == term.id {
			m.terms[i].count += term.count
			return
		}
	}
	m.terms = append(m.terms, term)
}
