package replay

import (
	"maps"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/render"
)

// recallLasts is the number of requests for which a recalled block stays in view.
const recallLasts = 20

// A look is what a policy shows in place of a block.
type look struct {
	text   string
	tokens int
}

// A view holds the looks of the blocks that a policy changed, by their index.
type view map[int]look

// A tally is what a policy cost over some requests. The bill is in uncached tokens.
type tally struct {
	requests, misses, rewrites, unseen, thinking int
	bill, tokens, fee                            float64
}

// A recording is a session with what scoring needs.
type recording struct {
	*hindsight.Session
	cache render.Cache
	// tokens is parallel to the blocks.
	tokens []int
}

func newRecording(session *hindsight.Session, cache render.Cache) *recording {
	r := &recording{Session: session, cache: cache, tokens: make([]int, len(session.Blocks))}
	for i := range session.Blocks {
		r.tokens[i] = branch.EstimateTokens(session.Blocks[i].Text)
	}
	return r
}

// extends reports whether a request's history starts with that of the one before.
func (r *recording) extends(request int) bool {
	return request > 0 && r.Requests[request-1].Epoch == r.Requests[request].Epoch
}

// expired reports whether the cache ran out before a request.
func (r *recording) expired(request int) bool {
	return request > 0 && r.Requests[request-1].Time != 0 && r.cache.Expired(r.Requests[request].Time-r.Requests[request-1].Time)
}

// score prices every request under a policy, which is asked for each view in order.
func (r *recording) score(policy func(request int) (view, error)) (tally, error) {
	var total tally
	var previous view
	// recalled holds the request at which each block was fetched back.
	recalled := map[int]int{}
	for number, request := range r.Requests {
		shown, err := policy(number)
		if err != nil {
			return total, err
		}
		sent := 0
		if r.extends(number) {
			sent = len(r.Requests[number-1].History)
		}
		maps.DeleteFunc(recalled, func(_, at int) bool { return sent == 0 || number-at > recallLasts })
		size, fresh, changed := 0, 0, false
		for place, block := range request.History {
			tokens := r.tokens[block]
			now, cut := shown[block]
			if cut {
				tokens = now.tokens
			}
			if size += tokens; place < sent {
				before, wasCut := previous[block]
				changed = changed || cut != wasCut || now != before
			} else if fresh += tokens; cut && sent > 0 {
				total.unseen++
			}
		}
		for block := range recalled {
			size += r.tokens[block]
		}
		if changed || r.expired(number) {
			fresh = size
		}
		if changed && !r.expired(number) {
			total.rewrites++
		}
		total.requests, total.tokens, total.bill = total.requests+1, total.tokens+float64(size), total.bill+r.cache.Price(float64(size), float64(fresh))
		if missed := recalls(request.Needs, shown, recalled); len(missed) > 0 {
			total.misses, total.bill = total.misses+1, total.bill+r.cache.Read*float64(size)
			for _, block := range missed {
				recalled[block], total.bill = number, total.bill+r.cache.Write*float64(r.tokens[block])
			}
		}
		previous = shown
	}
	return total, nil
}

// recalls returns the blocks that the agent would have had to fetch back, taking the newest that holds each missing need.
func recalls(needs []hindsight.Need, shown view, recalled map[int]int) []int {
	var missing []hindsight.Need
	for _, need := range needs {
		if !slices.ContainsFunc(need.Holders, func(block int) bool {
			now, cut := shown[block]
			_, back := recalled[block]
			return !cut || back || now.holds(need.Text)
		}) {
			missing = append(missing, need)
		}
	}
	var blocks []int
	for len(missing) > 0 {
		newest := 0
		for _, need := range missing {
			newest = max(newest, slices.Max(need.Holders))
		}
		blocks = append(blocks, newest)
		missing = slices.DeleteFunc(missing, func(need hindsight.Need) bool { return slices.Contains(need.Holders, newest) })
	}
	return blocks
}

// holds gives no credit for what a marker happens to say.
func (l look) holds(text string) bool {
	for line := range strings.Lines(l.text) {
		if strings.Contains(line, text) && !strings.HasPrefix(line, "[jevctx") {
			return true
		}
	}
	return false
}
