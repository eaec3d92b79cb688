package render

import (
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/settings"
)

// An Occasion is why the planner runs.
type Occasion struct {
	Moment Moment
	// First says that the branch has never been planned, which counts as a cold cache.
	First bool
	// Again asks to reconsider earlier decisions under fresh scores.
	Again bool
	// Preview says that the plan will only be shown, so nothing may be staged on the session.
	Preview bool
	// Wholes are the full outputs, by call id, of new results that the host has cut.
	Wholes map[string][]byte
}

// A Plan is a set of changes, and the reason for sweeping or waiting.
type Plan struct {
	Changes []branch.Decision
	Reason  string
}

const (
	cacheLifetimeMillis = 5 * 60 * 1000
	smallestCandidate   = 100
)

// plan hides the results that a later call repeats, when the cache is cold.
func plan(s *branch.Session, config settings.Settings, occasion Occasion) (Plan, error) {
	automatic := occasion.Moment != Now && occasion.Moment != Compaction
	if automatic && !occasion.First && !cold(s) {
		return Plan{Reason: "waited: the cache is warm"}, nil
	}
	if automatic && BindsThinking(s) && !s.BetweenTurns() {
		return Plan{Reason: "waited: signed thinking is bound to this turn"}, nil
	}
	texts, err := s.AllTexts()
	if err != nil {
		return Plan{}, err
	}
	items, later := s.Items(), map[string]bool{}
	result, buffer := Plan{Reason: "swept: the cache is cold"}, config.Buffer
	for i := range slices.Backward(items) {
		item := &items[i]
		if item.Kind != transcript.Result || s.CallOf(i) < 0 {
			continue
		}
		call := item.Tool + texts[s.CallOf(i)]
		repeated := later[call]
		later[call] = true
		buffer--
		_, decided := s.Decisions[item.Key()]
		protected := buffer >= 0 || i >= s.Unseen() || item.Media || slices.Contains(config.Protect, item.Tool) || strings.Contains(strings.ToLower(item.Tool), "todo")
		if repeated && !decided && !protected && item.Tokens >= smallestCandidate {
			result.Changes = append(result.Changes, Shortened(item, texts[i], nil, branch.Sweep, "the same call was made again later"))
		}
	}
	return result, nil
}

func cold(s *branch.Session) bool {
	items, unseen := s.Items(), s.Unseen()
	if unseen == 0 || unseen == len(items) {
		return false
	}
	return s.Entries[items[len(items)-1].Record].Time-s.Entries[items[unseen-1].Record].Time > cacheLifetimeMillis
}
