package train

import (
	"math"
	"math/rand/v2"

	"github.com/jevctx/jevctx/judge/local"
)

const (
	nameTrees, quoteTrees = 100, 60
	rate                  = 0.12
	// shrinkage pulls a leaf with little evidence towards zero.
	shrinkage = 80.0
	// Each question is chosen from so many random features.
	featuresTried = 20
)

// Fit trains a model. The same examples always give the same model.
func Fit(sessions []Examples) *local.Model {
	var all Examples
	for _, examples := range sessions {
		all.Names = append(all.Names, examples.Names...)
		all.Quotes = append(all.Quotes, examples.Quotes...)
	}
	return &local.Model{Names: boost(all.Names, nameTrees), Quotes: boost(all.Quotes, quoteTrees)}
}

// A slope is the first and second derivative of the log loss.
type slope struct{ first, second float64 }

func (s *slope) add(other slope) { s.first, s.second = s.first+other.first, s.second+other.second }

func (s slope) gain() float64 { return s.first * s.first / (s.second + shrinkage) }

func boost(examples []Example, trees int) local.Forest {
	needed, total := 1.0, 2.0
	for _, example := range examples {
		needed, total = needed+float64(example.Needed*example.Weight), total+float64(example.Weight)
	}
	// The first tree holds the base rate.
	forest := make(local.Forest, 1, trees)
	for leaf := range forest[0].Leaves {
		forest[0].Leaves[leaf] = int16(local.LeafScale * math.Log(needed/(total-needed)))
	}
	random := rand.New(rand.NewPCG(1, 1))
	odds, slopes := make([]int, len(examples)), make([]slope, len(examples))
	for len(forest) < trees {
		last := &forest[len(forest)-1]
		for i := range examples {
			example := &examples[i]
			odds[i] += int(last.Leaves[last.Leaf(&example.Features)])
			chance, weight := 1/(1+math.Exp(-float64(odds[i])/local.LeafScale)), float64(example.Weight)
			slopes[i] = slope{weight * (float64(example.Needed) - chance), weight * chance * (1 - chance)}
		}
		forest = append(forest, grow(examples, slopes, random))
	}
	return forest
}

func grow(examples []Example, slopes []slope, random *rand.Rand) local.Tree {
	var tree local.Tree
	leaves := make([]uint8, len(examples))
	for depth := range local.Depth {
		features := random.Perm(len(local.Features{}))
		features = features[:featuresTried]
		histograms := make([][1 << (local.Depth - 1)][local.Levels]slope, len(features))
		for i := range examples {
			for h, feature := range features {
				histograms[h][leaves[i]][examples[i].Features[feature]].add(slopes[i])
			}
		}
		best := -1.0
		for h, feature := range features {
			if above, gain := bestSplit(histograms[h][:1<<depth]); gain > best {
				best, tree.Feature[depth], tree.Above[depth] = gain, uint8(feature), above
			}
		}
		for i := range examples {
			if examples[i].Features[tree.Feature[depth]] > tree.Above[depth] {
				leaves[i] |= 1 << depth
			}
		}
	}
	var sums [1 << local.Depth]slope
	for i, leaf := range leaves {
		sums[leaf].add(slopes[i])
	}
	for leaf, sum := range sums {
		// Needs are rare, which makes the first Newton steps overshoot.
		const longestStep = 3
		tree.Leaves[leaf] = int16(local.LeafScale * rate * min(sum.first/(sum.second+shrinkage), longestStep))
	}
	return tree
}

func bestSplit(nodes [][local.Levels]slope) (above uint8, gain float64) {
	var gains [local.Levels]float64
	for n := range nodes {
		var all, below slope
		for _, bin := range &nodes[n] {
			all.add(bin)
		}
		for value, bin := range &nodes[n] {
			below.add(bin)
			gains[value] += below.gain() + slope{all.first - below.first, all.second - below.second}.gain()
		}
	}
	for value := range gains {
		if gains[value] > gain {
			above, gain = uint8(value), gains[value]
		}
	}
	return above, gain
}
