package trees

import (
	"math"
	"math/rand/v2"
)

const (
	rate = 0.09
	// shrinkage pulls a leaf with little evidence towards zero.
	shrinkage = 120.0
	// Each question is chosen from so many random features.
	featuresTried = 16
)

// An Example is some features and how much their thing was needed, from 0 to 1. It stands for Weight things like it.
type Example struct {
	Features       Features
	Needed, Weight float32
}

// A slope is the first and second derivative of the log loss.
type slope struct{ first, second float32 }

func (s *slope) add(other slope) {
	s.first += other.first
	s.second += other.second
}

func (s slope) gain() float64 { return float64(s.first*s.first) / (float64(s.second) + shrinkage) }

// Fit trains a forest of so many trees. The same examples always give the same forest.
func Fit(examples []Example, trees int) Forest {
	var columns [len(Features{})][]uint8
	for feature := range columns {
		columns[feature] = make([]uint8, len(examples))
	}
	needed, total := 1.0, 2.0
	for i := range examples {
		needed += float64(examples[i].Needed * examples[i].Weight)
		total += float64(examples[i].Weight)
		for feature, value := range examples[i].Features {
			columns[feature][i] = value
		}
	}
	// The first tree holds the base rate.
	forest := make(Forest, 1, trees)
	for leaf := range forest[0].Leaves {
		forest[0].Leaves[leaf] = int16(leafScale * math.Log(needed/(total-needed)))
	}
	random := rand.New(rand.NewPCG(1, 1))
	odds := make([]int32, len(examples))
	slopes := make([]slope, len(examples))
	leaves := make([]uint8, len(examples))
	for len(forest) < trees {
		last := &forest[len(forest)-1]
		for i := range examples {
			odds[i] += int32(last.Leaves[leaves[i]])
			p, weight := chance(odds[i]), examples[i].Weight
			slopes[i] = slope{weight * (examples[i].Needed - p), weight * p * (1 - p)}
			leaves[i] = 0
		}
		forest = append(forest, grow(columns[:], slopes, leaves, random))
	}
	return forest
}

// grow returns the tree that best follows the slopes, and fills in the leaf that each example reaches.
func grow(columns [][]uint8, slopes []slope, leaves []uint8, random *rand.Rand) Tree {
	var tree Tree
	for level := range depth {
		best := -1.0
		for _, feature := range random.Perm(len(columns))[:featuresTried] {
			var nodes [1 << (depth - 1)][Levels]slope
			for i, value := range columns[feature] {
				nodes[leaves[i]][value].add(slopes[i])
			}
			if above, gain := bestSplit(nodes[:1<<level]); gain > best {
				best = gain
				tree.Feature[level] = uint8(feature)
				tree.Above[level] = above
			}
		}
		for i, value := range columns[tree.Feature[level]] {
			if value > tree.Above[level] {
				leaves[i] |= 1 << level
			}
		}
	}
	var sums [1 << depth]slope
	for i, leaf := range leaves {
		sums[leaf].add(slopes[i])
	}
	for leaf, sum := range sums {
		// Needs are rare, which makes the first Newton steps overshoot.
		const longestStep = 3
		tree.Leaves[leaf] = int16(leafScale * rate * min(float64(sum.first)/(float64(sum.second)+shrinkage), longestStep))
	}
	return tree
}

func bestSplit(nodes [][Levels]slope) (above uint8, gain float64) {
	var gains [Levels]float64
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
			above = uint8(value)
			gain = gains[value]
		}
	}
	return above, gain
}
