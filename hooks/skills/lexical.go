package skills

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/hooks/ask"
	"github.com/jevctx/jevctx/hooks/skills/internal/words"
)

// The ranker is BM25 over a skill's name and description, with these additions.
const (
	saturation  = 1.2 // BM25's k1
	lengthBias  = 0.9 // BM25's b
	nameWeight  = 2.5 // of a word in the name
	pairWeight  = 0.6 // of two words that are neighbours in both task and skill
	namedBoost  = 0.5 // for a task that holds the whole name
	usualRarity = 0.6 // of a word of the name that the task lacks
)

// A match is what one skill has in common with a query.
type match struct {
	terms  []termCount
	pairs  []int32
	length float64
	// unnamed counts the words of the name that the task lacks.
	unnamed int
}

type termCount struct {
	id     int32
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
		r := reader{query: q, known: make(map[string]int32, min(len(skills), 800))}
		return func(i int) { matches[i] = r.read(skills[i]) }
	})
	termSpread, pairSpread := make([]int, len(q.terms)), make([]int, len(q.pairs))
	var total float64
	for _, m := range matches {
		total += m.length
		for _, t := range m.terms {
			termSpread[t.id]++
		}
		for _, id := range m.pairs {
			pairSpread[id]++
		}
	}
	termRarity, pairRarity := rarities(termSpread, len(skills)), rarities(pairSpread, len(skills))
	for pair, id := range q.pairs {
		pairRarity[id] *= (distinctness(q.terms[pair[0]].text) + distinctness(q.terms[pair[1]].text)) / 2
	}

	scale := q.scale()
	scores := make([]float64, len(skills))
	for i, m := range matches {
		if len(m.terms) == 0 {
			continue
		}
		damping := saturation * (1 - lengthBias + lengthBias*m.length*float64(len(skills))/total)
		var score, named float64
		for _, t := range m.terms {
			score += q.terms[t.id].weight * termRarity[t.id] * t.count / (t.count + damping)
			if t.inName {
				named += termRarity[t.id]
			}
		}
		for _, id := range m.pairs {
			score += pairWeight * pairRarity[id] / (1 + damping)
		}
		if named > 0 {
			score *= 1 + namedBoost*named/(named+usualRarity*float64(m.unnamed))
		}
		scores[i] = score * scale
	}
	return scores
}

// rarities returns inverse document frequencies, scaled so that a word of only one skill has 1 in a catalog of any size.
func rarities(spread []int, skills int) []float64 {
	const unseen = 20 // Three skills are too few to show that a word is common.
	all := float64(skills + unseen)
	rarity := make([]float64, len(spread))
	for id, n := range spread {
		rarity[id] = math.Log(all/(float64(n)+0.5)) / math.Log(all/1.5)
	}
	return rarity
}

// What a word of a skill is, if not a term of the query.
const (
	otherWord int32 = -1 - iota
	stopWord
)

// A reader matches skills against one query. It builds no index, since a process asks only once.
type reader struct {
	query *query
	known map[string]int32
	match match
}

func (r *reader) read(skill Skill) match {
	// Skills share one array of counts, each taking over where the last stopped.
	r.match = match{terms: r.match.terms[len(r.match.terms):]}
	if cap(r.match.terms) < 16 {
		r.match.terms = make([]termCount, 0, 1024)
	}
	r.readField(skill.Name, true)
	for sentence := range strings.SplitSeq(skill.Description, ". ") {
		r.readField(withoutExclusions(sentence), false)
	}
	return r.match
}

func (r *reader) readField(text string, isName bool) {
	m := &r.match
	previous := otherWord
	for word := range words.In(text) {
		weight := share(word)
		if isName {
			weight *= nameWeight
		}
		m.length += weight
		id := otherWord
		if r.query.prefixes[prefixHash(word.Text)] {
			id = r.identify(word.Text)
		} else if (previous >= 0 || isName) && words.IsStop(word.Text) {
			id = stopWord
		}
		if id >= 0 {
			m.count(id, weight, isName)
		}
		if word.Part || id == stopWord {
			continue
		}
		if isName && id == otherWord {
			m.unnamed++
		}
		if previous >= 0 && id >= 0 {
			if pair, ok := r.query.pairs[[2]int32{previous, id}]; ok && !slices.Contains(m.pairs, pair) {
				m.pairs = append(m.pairs, pair)
			}
		}
		previous = id
	}
}

func (r *reader) identify(word string) int32 {
	id, known := r.known[word]
	if known {
		return id
	}
	term := words.Term(word)
	if id, known = r.query.index[term]; term == "" {
		id = stopWord
	} else if !known {
		id = otherWord
	}
	r.known[word] = id
	return id
}

func (m *match) count(id int32, weight float64, inName bool) {
	for i := range m.terms {
		if m.terms[i].id == id {
			m.terms[i].count += weight
			return
		}
	}
	m.terms = append(m.terms, termCount{id, weight, inName})
}

// withoutExclusions cuts a sentence where it starts to say what the skill is not for.
func withoutExclusions(sentence string) string {
	for i := 0; i+4 <= len(sentence); i++ {
		switch sentence[i : i+4] {
		case "not ", "Not ", "NOT ", "n't ":
			next, _, _ := strings.Cut(sentence[i+4:], " ")
			if slices.Contains([]string{"use", "for", "trigger"}, strings.ToLower(strings.TrimSuffix(next, ":"))) {
				return sentence[:i]
			}
		}
	}
	return sentence
}
