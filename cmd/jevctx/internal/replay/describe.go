package replay

import (
	"fmt"
	"strings"

	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
)

// Describe says, as labelled lines, what the agent's sessions cost and what jevctx would have saved in one of its rows.
func (a *Agent) Describe(own Row) [][2]string {
	whole, s := a.Rows[0].Dollars, a.Spending
	var parts []string
	for _, part := range []struct {
		name    string
		dollars float64
	}{
		{"system prompt and tools", s.Prefix},
		{"tool results", s.Results},
		{"thinking", s.Thinking},
		{"other history", s.Other},
		{"cache rewrites", s.Rewrites},
		{"output", s.Output},
	} {
		if percent := 100 * part.dollars / whole; percent >= 0.5 {
			parts = append(parts, fmt.Sprintf("%s %.0f%%", part.name, percent))
		}
	}
	price := display.Dollars(whole)
	if a.Unpriced > 0 {
		price += fmt.Sprintf("; for %s no price is known, so $%d for a million input tokens is assumed", display.Counted(a.Unpriced, "session"), cost.AssumedPrice)
	}
	if a.Unmetered > 0 {
		price += fmt.Sprintf("; %s recorded no usage", display.Counted(a.Unmetered, "session"))
	}

	saved := whole - own.Dollars
	outcome := fmt.Sprintf("would have saved %s (%.0f%%)", display.Dollars(saved), 100*saved/whole)
	if saved < 0 {
		outcome = fmt.Sprintf("would have cost %s more (%.0f%%)", display.Dollars(-saved), -100*saved/whole)
	}
	if own.Fee > 0 {
		outcome += ", with Jev's fee of " + display.Dollars(own.Fee)
	}
	outcome += fmt.Sprintf(", with a miss in %d of %s (%.1f%%)", own.Misses, display.Counted(a.Requests, "request"), own.MissPercent)
	if own.ThinkingDropped > 0 {
		outcome += ", and left out " + display.Counted(own.ThinkingDropped, "block") + " of earlier thinking"
	}
	if saved == 0 && own.Misses == 0 {
		outcome = "would have changed nothing: no sweep would have paid"
	}
	return [][2]string{{"cost", price}, {"spent on", strings.Join(parts, ", ")}, {"jevctx", outcome}, {"turn it on", a.Command}}
}
