package replay

import (
	"maps"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/judge/local/hindsight"
	"github.com/jevctx/jevctx/render/cost"
)

const (
	// recallLasts is the number of requests for which a recalled block stays in view.
	recallLasts = 20
	// recallCall is the output tokens of the reply that asks for it.
	recallCall = 150
)

// A policy changes the view before a request.
type policy func(now *step, v *view) error

// A view is what a policy shows of one history.
type view struct {
	*history
	meter  *cost.Meter
	layout *cost.Layout
	// shown holds the texts that stand in for items, and cut the same by the items' blocks.
	shown, cut map[int]string
	// sent is how many items the request before held, and unseen counts the later ones that were shortened.
	sent, unseen int
}

// show puts a text of so many estimated tokens in place of an item. An empty text leaves the item out.
func (v *view) show(item int, text string, estimate int) {
	if before, changed := v.shown[item]; changed && before == text {
		return
	}
	v.shown[item], v.cut[v.blocks[item]] = text, text
	if v.sent > 0 && item >= v.sent {
		v.unseen++
	}
	size := 0.0
	if text != "" {
		size = v.meter.BlockTokens(&v.items[item].Block, estimate)
	}
	// The provider does not see a change to thinking that it had dropped by itself.
	if size+v.sizes[item] > 0 {
		v.layout.Set(item, size)
	}
}

// restore shows an item whole again.
func (v *view) restore(item int) {
	delete(v.shown, item)
	delete(v.cut, v.blocks[item])
	v.layout.Set(item, v.sizes[item])
}

// score prices every request under a policy.
func (r *recording) score(prune policy) (total Row, _ error) {
	v := &view{}
	var whole *cost.Layout
	// recalled holds the blocks that were fetched back.
	type recall struct {
		step   int
		tokens float64
	}
	var recalled map[int]recall
	for number := range r.steps {
		now := &r.steps[number]
		if now.history != v.history {
			v = &view{history: now.history, meter: r.meter, layout: cost.NewLayout(slices.Clone(now.history.sizes)), shown: map[int]string{}, cut: map[int]string{}}
			whole, recalled = cost.NewLayout(now.history.sizes), map[int]recall{}
		}
		if now.request >= 0 {
			if err := prune(now, v); err != nil {
				return total, err
			}
		}
		if !now.billed {
			continue
		}
		whole.Send(now.items)
		v.layout.Send(now.items)
		total.Unseen, v.unseen, v.sent = total.Unseen+v.unseen, 0, now.items
		m, edited := now.Model, v.layout.Edited()
		sent := m.Translate(now.Without, whole, v.layout, r.meter.Prefix, now.Cold)
		if edited && now.Without.Cached > now.Without.Input/2 {
			total.Rewrites++
		}
		maps.DeleteFunc(recalled, func(_ int, back recall) bool { return number-back.step > recallLasts })
		warm := !edited && sent.Cached > sent.Input/2
		for _, back := range recalled {
			if sent.Input += back.tokens; warm {
				sent.Cached += back.tokens
			}
		}
		bill := m.Price(sent)
		if now.request >= 0 && len(v.cut) > 0 {
			missed := missedBlocks(r.Requests[now.request].Needs, v.cut, func(block int) bool { return recalled[block].tokens > 0 })
			extra := cost.Tokens{Input: sent.Input, Cached: sent.Input, Output: recallCall}
			for _, block := range missed {
				recalled[block] = recall{number, float64(int(r.blockSize(block)) + 1)}
				extra.Input += recalled[block].tokens
			}
			if len(missed) > 0 {
				total.Misses, bill = total.Misses+1, bill+m.Price(extra)
			}
		}
		total.Sent, total.Cost, total.Dollars = total.Sent+sent.Input, total.Cost+bill, total.Dollars+bill*dollarsEach(m)
	}
	return total, nil
}

// missedBlocks returns the blocks that the agent would have had to fetch back, taking the newest that holds each missing need.
func missedBlocks(needs []hindsight.Need, cut map[int]string, recalled func(block int) bool) []int {
	inView := func(need hindsight.Need) bool {
		for _, block := range slices.Backward(need.Blocks) {
			if text, shortened := cut[block]; !shortened || recalled(block) || holds(text, need.Text) {
				return true
			}
		}
		return false
	}
	var blocks []int
	for missing := slices.DeleteFunc(slices.Clone(needs), inView); len(missing) > 0; {
		newest := 0
		for _, need := range missing {
			newest = max(newest, slices.Max(need.Blocks))
		}
		blocks = append(blocks, newest)
		missing = slices.DeleteFunc(missing, func(need hindsight.Need) bool { return slices.Contains(need.Blocks, newest) })
	}
	return blocks
}

// holds gives no credit for what a marker happens to say.
func holds(shown, text string) bool {
	for line := range strings.Lines(shown) {
		if strings.Contains(line, text) && !strings.HasPrefix(line, "[jevctx") {
			return true
		}
	}
	return false
}
