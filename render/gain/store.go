package gain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// A summary is what can be learned about a branch only by loading it.
type summary struct {
	bill
	// forkedAt is when a branch that an agent feeds was forked from another, in Unix milliseconds, or zero.
	forkedAt int64
	// title, rawTokens and tokens are the tip's. The first release kept none of them there.
	title             string
	rawTokens, tokens int
}

// A summarized is a branch with its summary, or with the reason why it has none.
type summarized struct {
	*branch.Tip
	*summary
	err error
}

// AddStore adds every branch of a store. It loads only those that have moved since it last did.
func (g *Sum) AddStore(repo *branch.Repo, layers settings.Layers) error {
	tips, err := repo.Branches("")
	if err != nil {
		return fmt.Errorf("list the branches: %w", err)
	}
	// The listing of branches needs only the first of these, so each has a cache of its own.
	fed, err := summarizeAll(repo.Store, layers, fedCache, tips, isFed)
	if err != nil {
		return err
	}
	imported, err := summarizeAll(repo.Store, layers, importedCache, tips, isOnlyImported)
	if err != nil {
		return err
	}
	for _, b := range slices.Concat(fed, imported) {
		if b.err != nil {
			return b.err
		}
		g.addSummary(b)
	}
	return nil
}

func (g *Sum) addSummary(b summarized) {
	g.sessions = append(g.sessions, &session{b.Name, b.Source, &b.bill})
}

// isFed reports whether an agent feeds a branch, so that it can have saved something.
// A tip from the first release has no size, and must be loaded to be listed, so it goes with those.
func isFed(tip *branch.Tip) bool          { return tip.Source.Host != "" || tip.TokensRaw == 0 }
func isOnlyImported(tip *branch.Tip) bool { return !isFed(tip) }

// summarizeAll returns the wanted branches, each before its forks, so that what they share is credited to it.
func summarizeAll(
	store *objects.Store, layers settings.Layers, cacheName string, tips []branch.Tip, wanted func(*branch.Tip) bool,
) ([]summarized, error) {
	config, err := layers.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	cache := openCache(store, cacheName, config)
	var branches []summarized
	for i := len(tips) - 1; i >= 0; i-- {
		if wanted(&tips[i]) {
			branches = append(branches, summarized{Tip: &tips[i]})
		}
	}
	parallel.For(len(branches), func(i int) {
		b := &branches[i]
		b.summary = cache.get(b.Head)
		if b.summary == nil {
			b.summary, b.err = summarize(store, layers, b.Tip)
		}
	})
	cache.update(branches)
	cache.save()
	slices.SortStableFunc(branches, func(a, b summarized) int { return cmp.Compare(a.forkOrder(), b.forkOrder()) })
	return branches, nil
}

// forkOrder is lower for a branch than for its forks.
func (b summarized) forkOrder() int64 {
	if b.summary == nil {
		return 0
	}
	// 'jevctx branch NAME' makes no commit, so such a fork is known only by a name that is not its session's.
	order := 2 * b.forkedAt
	if b.Name != branch.NameFor(b.Source.Format, b.Source.Session, b.Source.Agent) {
		order++
	}
	return order
}

func summarize(store *objects.Store, layers settings.Layers, tip *branch.Tip) (*summary, error) {
	repo := &branch.Repo{Store: store}
	defer repo.Close()
	// The branch may have moved since it was listed, and the summary is cached under the listed commit.
	s, err := repo.Open(tip.Name)
	if err == nil && s.Head != tip.Head {
		s, err = repo.Resolve(tip.Head.String(), "")
	}
	if err != nil {
		return nil, fmt.Errorf("read the branch %s: %w", tip.Name, err)
	}
	config, err := layers.Resolve(s.Settings)
	if err != nil {
		return nil, fmt.Errorf("read the settings of %s: %w", tip.Name, err)
	}
	b, err := billOf(s, config)
	if err != nil {
		return nil, err
	}
	made := &summary{bill: *b}
	if !isFed(tip) {
		return made, nil
	}
	log, err := repo.Log(s.Head, objects.ID{}, 0)
	if err != nil {
		return nil, fmt.Errorf("read the history of %s: %w", tip.Name, err)
	}
	if at := slices.IndexFunc(log, func(commit branch.Logged) bool { return commit.Op == branch.OpFork }); at >= 0 {
		made.forkedAt = log[at].Time.UnixMilli()
	}
	if tip.TokensRaw == 0 {
		current := s.Tip(tip.Updated)
		made.title = current.Title
		made.rawTokens = current.TokensRaw
		made.tokens = current.Tokens
	}
	return made, nil
}

// A Primer caches the bills of sessions while a bulk import has them in memory, so that no [Sum] has to load them.
// It is not safe for concurrent use.
type Primer struct{ cache *cache }

// NewPrimer returns a primer for the settings that apply outside any branch.
func NewPrimer(store *objects.Store, config settings.Settings) *Primer {
	return &Primer{openCache(store, importedCache, config)}
}

// Add caches the bill of a session under its settings, if it was only imported.
func (p *Primer) Add(s *branch.Session, config settings.Settings) {
	// A branch's own settings, or an import's flags, may have changed the prices.
	if s.Source.Host != "" || p.cache.encoded[s.Head] != nil || stampOf(config) != p.cache.stamp {
		return
	}
	// A failure is left for the sum to meet and report.
	if b, err := billOf(s, config); err == nil {
		p.cache.put(s.Head, &summary{bill: *b})
	}
}

// Save writes the cache.
func (p *Primer) Save() { p.cache.save() }
