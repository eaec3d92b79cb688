package skills

import (
	"context"
	"strings"
	"time"

	"github.com/jevctx/jevctx/hooks/ask"
	"github.com/jevctx/jevctx/hooks/skills/internal/words"
)

const (
	// hintWait is the longest that a prompt waits for Jev.
	hintWait = 2 * time.Second
	// closeSecond is the share of the best lexical score that a further skill needs to be named.
	closeSecond = 0.75
)

// Hint returns one line that names the skills a prompt needs, or "" if it needs none.
//
// The line belongs after the prompt, and must be sent unchanged in later requests to keep the provider's cache.
func (c *Catalog) Hint(ctx context.Context, judge ask.Judge, prompt string, floor float64) string {
	if !WantsHint(prompt) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, hintWait)
	defer cancel()
	var names []string
	least := strongMatch
	for _, hit := range c.Search(ctx, judge, prompt, DefaultLimit, floor).Hits {
		if hit.Judge == ask.ByLocal {
			if hit.Score < least {
				break
			}
			least = max(least, closeSecond*hit.Score)
		}
		names = append(names, hit.Name)
	}
	if len(names) == 0 {
		return ""
	}
	return "[jevctx: skills that may fit this request: " + strings.Join(names, ", ") + "]"
}

// WantsHint is false for a bare acknowledgement, and for a slash command, which has chosen already.
// A caller can ask before it looks for skills.
func WantsHint(prompt string) bool {
	command, _, _ := strings.Cut(strings.TrimSpace(prompt), " ")
	if name, ok := strings.CutPrefix(command, "/"); ok && !strings.ContainsAny(name, "/.") {
		return false
	}
	for word := range words.In(prompt) {
		if !word.Part && !words.IsStop(word.Text) && !words.IsAcknowledgement(word.Text) {
			return true
		}
	}
	return false
}
