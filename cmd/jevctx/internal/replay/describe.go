package replay

import (
	"fmt"
	"strings"

	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
)

var loginTexts = map[Login]string{
	UnknownLogin: "none found, so sweeps are taken to apply, as on an API key; --login subscription shows the other case",
	APIKey:       "an API key or gateway",
	Subscription: "a subscription, which is swept only by compaction, and only if you choose that",
	Managed:      "a Team or Enterprise login or managed settings, where only new logs are pruned",
}

// Describe says, as labelled lines, what the agent's sessions cost, what jevctx would have saved in one of its rows,
// and what the user can do about that.
func (a *Agent) Describe(own Row) [][2]string {
	lines := [][2]string{{"cost", a.describeCost()}, {"spent on", a.describeSpending()}}
	for _, login := range a.Logins {
		lines = append(lines, [2]string{"login", loginTexts[login]})
	}
	lines = append(lines, [2]string{"jevctx", a.describeOutcome(own)})
	if recorded := a.Rows[0].Summaries; own.Summaries != recorded {
		text := fmt.Sprintf("%d in place of %d, since the context fills later", own.Summaries, recorded)
		lines = append(lines, [2]string{"summaries", text})
	}

	saved := a.Rows[0].Dollars - own.Dollars
	toRun := a.Command
	if saved > 0 && toRun != "" {
		lines = append(lines, [2]string{"turn it on", toRun})
		toRun = ""
	}
	for _, choice := range a.Choices {
		lines = append(lines, [2]string{choice.Setting, a.describeChoice(choice, saved, toRun)})
	}
	return lines
}

func (a *Agent) describeCost() string {
	text := display.Dollars(a.Rows[0].Dollars)
	if a.Unpriced > 0 {
		text += fmt.Sprintf("; for %s no price is known, so $%d for a million input tokens is assumed",
			display.Counted(a.Unpriced, "session"), cost.AssumedPrice)
	}
	if a.Unmetered > 0 {
		text += fmt.Sprintf("; %s recorded no usage", display.Counted(a.Unmetered, "session"))
	}
	return text
}

func (a *Agent) describeSpending() string {
	var parts []string
	add := func(name string, dollars float64) {
		if percent := a.percent(dollars); percent >= 0.5 {
			parts = append(parts, fmt.Sprintf("%s %.0f%%", name, percent))
		}
	}
	add("system prompt and tools", a.Spending.Prefix)
	add("tool results", a.Spending.Results)
	add("thinking", a.Spending.Thinking)
	add("other history", a.Spending.Other)
	add("cache rewrites", a.Spending.Rewrites)
	add("summaries", a.Spending.Summaries)
	add("output", a.Spending.Output)
	return strings.Join(parts, ", ")
}

func (a *Agent) describeOutcome(own Row) string {
	saved := a.Rows[0].Dollars - own.Dollars
	if saved == 0 && own.Misses == 0 {
		return "would have changed nothing"
	}
	text := "would have saved " + a.amount(saved)
	if saved < 0 {
		text = fmt.Sprintf("would have cost %s more (%.0f%%)", display.Dollars(-saved), a.percent(-saved))
	}
	if own.Fee > 0 {
		text += ", with Jev's fee of " + display.Dollars(own.Fee)
	}
	if own.Renewals > 0 {
		text += fmt.Sprintf(", with %s for %s", display.Dollars(own.RenewalDollars), display.Counted(own.Renewals, "renewal"))
	}
	if a.DeferredTokens > 0 {
		text += fmt.Sprintf(", with %s tokens of unused tools deferred", display.Compact(a.DeferredTokens))
	}
	text += fmt.Sprintf(", with a miss in %d of %s (%.1f%%)", own.Misses, display.Counted(a.Requests, "request"), own.MissPercent)
	if own.ThinkingDropped > 0 {
		text += ", and left out " + display.Counted(own.ThinkingDropped, "block") + " of earlier thinking"
	}
	return text
}

// describeChoice gives a choice's command only if it would lower the bill. Saved is what jevctx saves without it,
// and first is what the user must run before it.
func (a *Agent) describeChoice(choice Choice, saved float64, first string) string {
	switch {
	case choice.Dollars < 0:
		return "would have cost " + display.Dollars(-choice.Dollars) + " more"
	case choice.Dollars == 0 || saved+choice.Dollars <= 0:
		return "would not have lowered the bill"
	}
	text := "would add " + a.amount(choice.Dollars)
	if choice.Misses > 0 {
		text += fmt.Sprintf(" and a miss in %s", display.Counted(choice.Misses, "more request"))
	}
	if choice.Caveat != "" {
		text += ", but " + choice.Caveat
	}
	return text + ": " + joinCommands(first, choice.Command)
}

func (a *Agent) percent(dollars float64) float64 { return 100 * dollars / a.Rows[0].Dollars }

func (a *Agent) amount(dollars float64) string {
	return fmt.Sprintf("%s (%.0f%%)", display.Dollars(dollars), a.percent(dollars))
}
