// Package train fits the local judge's model to what recorded sessions went on to use.
package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/call"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/judge/local/internal/trees"
)

const (
	// A sweep is imagined at every stride-th request, and labelled by the horizon requests that follow.
	stride, horizon = 3, 80
	// A need counts half when it is halfLife requests away, since a later sweep may then give its line back.
	halfLife = 45.0
	// buffer is how many of the newest results a sweep leaves alone.
	buffer = 5
	// Nearly all terms go unused, so only one in sampleEvery of those becomes an example.
	sampleEvery = 80
	// reshown is the credit for a term that was used, but only after something newer had shown it again.
	reshown = 0.05
	// The n needs of one reply make at most one miss, so each gets a credit of n to the power of -sharing.
	sharing = 0.9

	nameTrees, quoteTrees = 140, 180
)

// Examples holds the examples for each of a model's forests.
type Examples struct{ Names, Quotes []trees.Example }

// Fit trains a model. The same examples always give the same model.
func Fit(sessions []Examples) trees.Model {
	var all Examples
	for _, examples := range sessions {
		all.Names = append(all.Names, examples.Names...)
		all.Quotes = append(all.Quotes, examples.Quotes...)
	}
	return trees.Model{Names: trees.Fit(all.Names, nameTrees), Quotes: trees.Fit(all.Quotes, quoteTrees)}
}

// Label returns the examples that a session teaches.
func Label(session *hindsight.Session) Examples {
	var examples Examples
	var scorer local.Judge
	random := rand.New(rand.NewPCG(1, uint64(len(session.Blocks))))
	for at := stride; at < len(session.Requests); at += stride {
		items, open := sweepAt(session, at)
		terms := slices.Collect(scorer.Terms(items))
		credit := creditTerms(terms, laterNeeds(session, at, open))
		for i, term := range terms {
			example := trees.Example{Needed: float32(min(credit[i], 1)), Weight: 1}
			if credit[i] == 0 {
				if random.IntN(sampleEvery) != 0 {
					continue
				}
				example.Weight = sampleEvery
			}
			example.Features = term.Features()
			if term.Quote {
				examples.Quotes = append(examples.Quotes, example)
			} else {
				examples.Names = append(examples.Names, example)
			}
		}
	}
	return examples
}

// sweepAt returns the context of a request as a sweep would see it, and the blocks that it could cut.
func sweepAt(session *hindsight.Session, at int) ([]judge.Item, map[int]bool) {
	history := session.Requests[at].History
	items := make([]judge.Item, len(history))
	open := map[int]bool{}
	newer := 0
	for i := len(history) - 1; i >= 0; i-- {
		block := &session.Blocks[history[i]]
		items[i] = block.Item
		items[i].Age = at - block.SentBy
		if block.Kind == judge.Result {
			newer++
			isProtected := block.Call.Action.Instructs() || block.Call.Action == call.Recall
			items[i].Open = newer > buffer && items[i].Age > 0 && !isProtected
			open[history[i]] = items[i].Open
		}
	}
	return items, open
}

type weightedNeed struct {
	hindsight.Need
	value float64
	// sole says that nothing but open blocks could have met the need.
	sole bool
}

// laterNeeds returns the needs that open blocks could have met.
func laterNeeds(session *hindsight.Session, at int, open map[int]bool) []weightedNeed {
	var all []weightedNeed
	seen := map[string]bool{}
	for r := at; r < min(at+horizon, len(session.Requests)) && session.Requests[r].Version == session.Requests[at].Version; r++ {
		var sole, others []hindsight.Need
		for _, need := range session.Requests[r].Needs {
			held := 0
			for _, block := range need.Blocks {
				if open[block] {
					held++
				}
			}
			switch {
			case held == 0 || seen[need.Text]:
			case held == len(need.Blocks):
				sole = append(sole, need)
			default:
				others = append(others, need)
			}
			seen[need.Text] = true
		}
		nearness := math.Exp2(-float64(r-at) / halfLife)
		for _, need := range sole {
			all = append(all, weightedNeed{need, math.Pow(float64(len(sole)), -sharing) * nearness, true})
		}
		for _, need := range others {
			all = append(all, weightedNeed{need, reshown * math.Pow(float64(len(others)), -sharing) * nearness, false})
		}
	}
	return all
}

// creditTerms gives each need's value to the term that equals it, or else divides it among those that contain it.
func creditTerms(terms []local.Term, needs []weightedNeed) []float64 {
	credit := make([]float64, len(terms))
	exact := make(map[string]int, len(terms))
	for i, term := range terms {
		exact[term.Text] = i
	}
	for _, need := range needs {
		if i, found := exact[need.Text]; found {
			credit[i] += need.value
			continue
		}
		// Where the need was shown again, what contains it may have been in view all along.
		if !need.sole {
			continue
		}
		var holding []int
		for i, term := range terms {
			if term.Quote == need.Quote && strings.Contains(term.Text, need.Text) {
				holding = append(holding, i)
			}
		}
		for _, i := range holding {
			credit[i] += need.value / float64(len(holding))
		}
	}
	return credit
}
