package gain

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// Listed is a branch with what it has saved.
type Listed struct {
	branch.Tip
	// Saved is the share of the session's whole bill.
	Saved float64 `json:"saved"`
}

// Saving says what the branch has saved or, if no agent is known to send its view, how much of its context that would hide.
func (l *Listed) Saving() string {
	switch saved, hidden := math.Round(100*l.Saved), 100*(l.TokensRaw-l.Tokens)/max(1, l.TokensRaw); {
	case saved > 0:
		return fmt.Sprintf("saved %.0f%%", saved)
	case saved < 0:
		return fmt.Sprintf("lost %.0f%%", -saved)
	case hidden > 0 && l.Source.Host == "":
		return fmt.Sprintf("would hide %d%%", hidden)
	}
	return ""
}

// A summary is what a listing can learn only by loading a branch.
type summary struct {
	Title             string
	TokensRaw, Tokens int
	Saved             float64
}

// List returns every branch, the latest first. It loads only those that an agent has moved since the last listing,
// and those whose tip is from a release that kept no title there.
func List(repo *branch.Repo, layers settings.Layers) ([]Listed, error) {
	tips, err := repo.Branches("")
	if err != nil {
		return nil, err
	}
	config, err := layers.Resolve(nil)
	if err != nil {
		return nil, err
	}
	// Settings may change the prices. A cache that is missing or cannot be written only costs time.
	cache := fmt.Sprint("branch-list-1/", config.Model, config.CacheTTL, config.CacheRead, config.CacheWrite)
	var cached map[objects.ID]summary
	_ = json.Unmarshal(repo.Store.ReadCache(cache), &cached)
	summaries := make([]*summary, len(tips))
	parallel.For(len(tips), func(i int) {
		if known, ok := cached[tips[i].Head]; ok {
			summaries[i] = &known
		} else if tips[i].Source.Host != "" || tips[i].TokensRaw == 0 {
			summaries[i] = summarize(repo.Store, tips[i], layers)
		}
	})
	listed, current := make([]Listed, len(tips)), map[objects.ID]summary{}
	for i, tip := range tips {
		if s := summaries[i]; s != nil {
			tip.Title, tip.TokensRaw, tip.Tokens = s.Title, s.TokensRaw, s.Tokens
			current[tip.Head], listed[i].Saved = *s, s.Saved
		}
		listed[i].Tip = tip
	}
	if !maps.Equal(current, cached) {
		if data, err := json.Marshal(current); err == nil {
			_ = repo.Store.WriteCache(cache, data)
		}
	}
	return listed, nil
}

// summarize returns nil for a branch that cannot be read. That one must still be listed, so that it can be deleted.
func summarize(store *objects.Store, tip branch.Tip, layers settings.Layers) *summary {
	repo := &branch.Repo{Store: store}
	defer repo.Close()
	session, err := repo.Open(tip.Name)
	if err != nil {
		return nil
	}
	s := summary{TokensRaw: session.Size(nil), Tokens: session.Size(session.Applied())}
	config, err := layers.Resolve(session.Settings)
	if err == nil {
		s.Title, err = session.Title()
	}
	if err == nil && tip.Source.Host != "" {
		var savings Savings
		savings, err = Of(session, config)
		s.Saved = savings.Share()
	}
	if err != nil {
		return nil
	}
	return &s
}
