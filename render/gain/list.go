package gain

import (
	"fmt"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/settings"
)

// Listed is a branch with what it has saved.
type Listed struct {
	branch.Tip
	// Saved is the share of the session's whole bill, and SavedDollars the amount.
	Saved        float64 `json:"saved"`
	SavedDollars float64 `json:"saved_usd"`
}

// Saving says what the branch has saved or, if no agent feeds it, how much of its context pruning would hide.
func (l *Listed) Saving() string {
	hidden := 100 * (l.TokensRaw - l.Tokens) / max(1, l.TokensRaw)
	if l.Source.Host == "" && hidden > 0 {
		return fmt.Sprintf("would hide %d%%", hidden)
	}
	return brief(l.SavedDollars, l.Saved)
}

// List returns every branch, the latest first, with the saving that [Sum.AddStore] credits to it.
func List(repo *branch.Repo, layers settings.Layers) ([]Listed, error) {
	tips, err := repo.Branches("")
	if err != nil {
		return nil, fmt.Errorf("list the branches: %w", err)
	}
	fed, err := summarizeAll(repo.Store, layers, fedCache, tips, isFed)
	if err != nil {
		return nil, err
	}
	var sum Sum
	for _, b := range fed {
		// A branch that cannot be read must still be listed, so that it can be deleted.
		if b.err != nil {
			continue
		}
		sum.addSummary(b)
		if b.TokensRaw == 0 {
			b.Title = b.title
			b.TokensRaw = b.rawTokens
			b.Tokens = b.tokens
		}
	}
	savingsOf := map[string]Savings{}
	for _, session := range sum.Report(nil).Sessions {
		savingsOf[session.Branch] = session.Savings
	}
	listed := make([]Listed, len(tips))
	for i, tip := range tips {
		savings := savingsOf[tip.Name]
		listed[i] = Listed{Tip: tip, Saved: savings.Share(), SavedDollars: savings.NetDollars}
	}
	return listed, nil
}
