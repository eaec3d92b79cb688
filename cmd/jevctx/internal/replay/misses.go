package replay

import (
	"maps"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/judge/local/hindsight"
)

const (
	// recallLasts is the number of requests for which a recalled block stays in view.
	recallLasts = 20
	// recallCall is the output tokens of the reply that asks for it.
	recallCall = 150
)

// recalls holds the blocks that the agent has had to fetch back.
type recalls map[int]recall

type recall struct {
	// step is the number of the request that missed the block.
	step   int
	tokens float64
}

// tokensAt returns the size of the recalled blocks that are still in view at a request, and forgets the others.
func (r recalls) tokensAt(step int) (tokens float64) {
	maps.DeleteFunc(r, func(_ int, back recall) bool { return step-back.step > recallLasts })
	for _, back := range r {
		tokens += back.tokens
	}
	return tokens
}

// missed returns the blocks that the agent would have had to fetch back. For each need that is out of view, it takes
// the newest block that holds it. Shown has the texts that stand in for blocks.
func (r recalls) missed(needs []hindsight.Need, shown map[int]string) []int {
	inView := func(need hindsight.Need) bool {
		for _, block := range slices.Backward(need.Blocks) {
			text, shortened := shown[block]
			_, recalled := r[block]
			if !shortened || recalled || holds(text, need.Text) {
				return true
			}
		}
		return false
	}
	var blocks []int
	missing := slices.DeleteFunc(slices.Clone(needs), inView)
	for len(missing) > 0 {
		newest := 0
		for _, need := range missing {
			newest = max(newest, slices.Max(need.Blocks))
		}
		blocks = append(blocks, newest)
		missing = slices.DeleteFunc(missing, func(need hindsight.Need) bool { return slices.Contains(need.Blocks, newest) })
	}
	return blocks
}

// holds reports whether a shortened text still has some text. It gives no credit for what a marker happens to say.
func holds(shown, text string) bool {
	for line := range strings.Lines(shown) {
		if strings.Contains(line, text) && !strings.HasPrefix(line, "[jevctx") {
			return true
		}
	}
	return false
}
