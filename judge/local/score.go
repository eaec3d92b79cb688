package local

import (
	"math"
	"slices"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/local/internal/trees"
)

// These were chosen by replaying recorded sessions.
const (
	// One recall meets all the needs in a result, so many chances in one result are worth less than their sum.
	// The greater the overlap, the less.
	overlap = 3.5
	// quoteWeight favours lines over names, since an edit needs every line that it quotes.
	quoteWeight = 1.85
	// Codex patches a file from a read of any age, and how often it does so varies most from one project to the next.
	patchCaution = 3.5
)

// Scores hold the worth of each term of one context, which is about the chance that hiding it causes a miss.
type Scores struct {
	*index
	// worth is parallel to the terms.
	worth []float32
}

// score predicts each term's chance of being needed, and then turns those chances into worth.
func (x *index) score(model trees.Model) *Scores {
	s := &Scores{index: x, worth: make([]float32, len(x.terms))}
	const termsPerJob = 256
	jobs := (len(x.terms) + termsPerJob - 1) / termsPerJob
	parallel.For(jobs, func(job int) {
		from := job * termsPerJob
		to := min(len(x.terms), from+termsPerJob)
		s.predict(model.Names, isNameTerm, from, to)
		s.predict(model.Quotes, isQuoteTerm, from, to)
	})
	// expected is how many of each item's terms are likely to be needed.
	expected := make([]float32, len(x.entries))
	for id, chance := range s.worth {
		expected[x.terms[id].item] += chance
	}
	caution := x.caution()
	for id := range s.worth {
		t := &x.terms[id]
		s.worth[id] *= caution / (1 + overlap*expected[t.item])
		if t.quote {
			s.worth[id] *= quoteWeight
		}
	}
	var quotes []quote
	for i := range x.entries {
		quotes = s.appendQuotes(quotes[:0], &x.entries[i])
		s.joinQuotes(quotes)
	}
	return s
}

func isNameTerm(t *term) bool  { return !t.quote }
func isQuoteTerm(t *term) bool { return t.quote }

// predict sets the chances of the terms in a range that are of the forest's kind.
func (s *Scores) predict(forest trees.Forest, isOfKind func(*term) bool, from, to int) {
	var ids [trees.BatchSize]int
	var batch trees.Batch
	for from < to {
		n := 0
		for ; from < to && n < len(ids); from++ {
			if t := &s.terms[from]; isOfKind(t) && t.atRisk() {
				features := s.describe(t)
				batch.Set(n, &features)
				ids[n] = from
				n++
			}
		}
		chances := forest.Chances(&batch)
		for place, id := range ids[:n] {
			s.worth[id] = chances[place]
		}
	}
}

// caution raises the worth of every term in a session where the model's chances are least to be trusted.
// Doubling it about halves the misses.
func (x *index) caution() float32 {
	// The model cannot learn from sessions that were never pruned what it means that an agent fetches text again.
	const usualRequests, most = 50, 3
	fetchedAgain := float32(x.pace.recalls) + float32(x.pace.refetches)/2
	caution := min(most, 1+usualRequests*fetchedAgain/float32(x.pace.requests+usualRequests))
	if x.editsByPatch() {
		return patchCaution * caution
	}
	return caution
}

func (x *index) editsByPatch() bool {
	isFromCodex := func(e entry) bool { return e.Kind == judge.Result && call.CodexHeader(e.Text) > 0 }
	return x.pace.patches > 0 || slices.ContainsFunc(x.entries, isFromCodex)
}

// A quote is a line of an item that only an edit would need, with its term and its worth by itself.
type quote struct {
	id    int32
	line  int
	worth float32
}

func (s *Scores) appendQuotes(quotes []quote, e *entry) []quote {
	for line := range e.around {
		ids := e.termsOf(line)
		if len(ids) == 0 {
			continue
		}
		// A line's first term is the line itself, if it is long enough to quote.
		if t := &s.terms[ids[0]]; t.quote && t.atRisk() && t.line == e.firstLine+int32(line) {
			quotes = append(quotes, quote{ids[0], line, s.worth[ids[0]]})
		}
	}
	return quotes
}

// joinQuotes averages the worth of neighbouring lines, since an edit quotes a run of them, the long with the short.
func (s *Scores) joinQuotes(quotes []quote) {
	const reach, usualLine = 4, 40
	for i, q := range quotes {
		var sum, lines float32
		for _, near := range quotes[max(0, i-reach):min(len(quotes), i+reach+1)] {
			if near.line >= q.line-reach && near.line <= q.line+reach {
				sum += near.worth
				lines++
			}
		}
		s.worth[q.id] = sum / lines * float32(math.Sqrt(float64(s.terms[q.id].length)/usualLine))
	}
}
