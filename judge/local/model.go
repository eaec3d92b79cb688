package local

import (
	_ "embed" // for the weights
	"encoding/binary"
	"fmt"
	"math"

	"github.com/zeebo/xxh3"
)

// Depth is the number of questions that a tree asks.
const Depth = 5

// A Tree asks the same question of every node on a level, so a leaf is found without branching.
type Tree struct {
	Feature, Above [Depth]uint8
	// Leaves are log odds, in units of 1/LeafScale.
	Leaves [1 << Depth]int16
}

// LeafScale is the value of a leaf that adds one to the log odds.
const LeafScale = 1024

// Leaf returns the index of the leaf that the features lead to.
func (t *Tree) Leaf(f *Features) int {
	// The difference is negative, and so has its top bit set, where the feature is above the threshold.
	answer := func(i int) int { return int((t.Above[i] - f[t.Feature[i]%uint8(len(f))]) >> 7) }
	return answer(0) | answer(1)<<1 | answer(2)<<2 | answer(3)<<3 | answer(4)<<4
}

// A Forest is boosted trees.
type Forest []Tree

// Chance returns the probability that the forest gives to the features.
func (forest Forest) Chance(f *Features) float64 {
	sum := 0
	for i := range forest {
		sum += int(forest[i].Leaves[forest[i].Leaf(f)])
	}
	return 1 / (1 + math.Exp(-float64(sum)/LeafScale))
}

// A Model predicts whether a clue will be needed before it is seen again.
type Model struct{ Names, Quotes Forest }

func (m *Model) chance(quote bool, features Features) float64 {
	if quote {
		return m.Quotes.Chance(&features)
	}
	return m.Names.Chance(&features)
}

//go:embed weights.bin
var weights []byte

// Version names the embedded model.
func Version() string { return fmt.Sprintf("local-%08x", uint32(xxh3.Hash(weights))) }

func embedded() *Model {
	const treeSize = 2*Depth + 2<<Depth
	trees := make(Forest, (len(weights)-2)/treeSize)
	_, _ = binary.Decode(weights[2:], binary.LittleEndian, trees)
	names := binary.LittleEndian.Uint16(weights)
	return &Model{Names: trees[:names], Quotes: trees[names:]}
}

// MarshalBinary encodes the model as it is embedded.
func (m *Model) MarshalBinary() ([]byte, error) {
	data := binary.LittleEndian.AppendUint16(nil, uint16(len(m.Names)))
	return binary.Append(data, binary.LittleEndian, append(m.Names[:len(m.Names):len(m.Names)], m.Quotes...))
}
