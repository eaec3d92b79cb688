// Package trees fits and evaluates boosted decision trees over small whole-number features.
package trees

import (
	"encoding/binary"
	"math"
)

const (
	// Levels is how many values a feature can take.
	Levels = 64
	// depth is the number of questions that a tree asks.
	depth = 6
	// leafScale is the value of a leaf that adds one to the log odds.
	leafScale = 1024
)

// Features describe one thing to judge. Each is below [Levels].
type Features [102]uint8

// A Tree asks the same question of every node on a level, so a leaf is found without branching.
type Tree struct {
	Feature, Above [depth]uint8
	Leaves         [1 << depth]int16
}

// A Forest is boosted trees, whose leaves add up to log odds.
type Forest []Tree

// A Batch holds each feature of eight things in one machine word, so that one addition compares them all.
type Batch [len(Features{})][BatchSize]uint8

// BatchSize is how many things a batch holds.
const BatchSize = 8

// Set puts features in a place of the batch.
func (b *Batch) Set(place int, features *Features) {
	for i, value := range features {
		b[i][place] = value
	}
}

// leaves returns, in each byte, the leaf that the thing in that place reaches.
func (t *Tree) leaves(b *Batch) (leaves uint64) {
	const eachByte = 0x0101010101010101
	// The sum carries into a byte's top bit just where its feature is above the threshold.
	answer := func(level int) uint64 {
		return (binary.LittleEndian.Uint64(b[t.Feature[level]][:]) + uint64(127-t.Above[level])*eachByte) >> 7 & eachByte << level
	}
	return answer(0) | answer(1) | answer(2) | answer(3) | answer(4) | answer(5)
}

// Chances returns the probability that the forest gives to each thing in a batch.
func (f Forest) Chances(b *Batch) (chances [BatchSize]float32) {
	var sums [BatchSize]int32
	for i := range f {
		tree := &f[i]
		leaves := tree.leaves(b)
		value := func(place int) int32 { return int32(tree.Leaves[leaves>>(8*place)%(1<<depth)]) }
		sums[0] += value(0)
		sums[1] += value(1)
		sums[2] += value(2)
		sums[3] += value(3)
		sums[4] += value(4)
		sums[5] += value(5)
		sums[6] += value(6)
		sums[7] += value(7)
	}
	for place, sum := range sums {
		chances[place] = chance(sum)
	}
	return chances
}

func chance(logOdds int32) float32 { return float32(1 / (1 + math.Exp(-float64(logOdds)/leafScale))) }

// A Model has a forest for names, and one for lines that an edit might quote.
type Model struct{ Names, Quotes Forest }

// Encode returns the model as it is embedded: the number of trees for names, and then all the trees.
func (m Model) Encode() []byte {
	data := binary.LittleEndian.AppendUint16(nil, uint16(len(m.Names)))
	for _, forest := range []Forest{m.Names, m.Quotes} {
		data, _ = binary.Append(data, binary.LittleEndian, forest) // Trees have a fixed size.
	}
	return data
}

// Decode reads what [Model.Encode] wrote.
func Decode(data []byte) Model {
	all := make(Forest, (len(data)-2)/binary.Size(Tree{}))
	_, _ = binary.Decode(data[2:], binary.LittleEndian, all) // The length fits by construction.
	names := binary.LittleEndian.Uint16(data)
	return Model{Names: all[:names], Quotes: all[names:]}
}
