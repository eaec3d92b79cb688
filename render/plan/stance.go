package plan

// A stance says how readily a warm cache is swept.
type stance struct {
	// A session is expected to make leastAhead more requests, and shareAhead of those made so far, since a long
	// session tends to go on.
	leastAhead, shareAhead float64
	// A sweep waits until reading the stale text has cost this share of the rewrite.
	patience float64
}

// The stances were chosen by replaying recorded sessions.
var (
	// Where an edit loses the whole history, a patience of 1 gives the lowest bill if stale text comes at a steady rate.
	withoutPrefix = stance{leastAhead: 4, shareAhead: 0.2, patience: 1}
	// Where the provider keeps the history before an edit, waiting only puts off most of the rewrite. Within a turn
	// the agent may still need what it has read, so a sweep must pay sooner.
	withPrefixInTurn = stance{leastAhead: 2, shareAhead: 0.2, patience: 0.5}
	// A prompt is the best time there. The last turn's reads are done with, and the cache is often lost anyway.
	withPrefixAtPrompt = stance{leastAhead: 4, shareAhead: 0.8, patience: 0}
)

func (p *planner) stance() stance {
	switch {
	case !p.KeepsPrefix:
		return withoutPrefix
	case p.betweenTurns:
		return withPrefixAtPrompt
	}
	return withPrefixInTurn
}
