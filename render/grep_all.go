package render

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"sync"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/objects"
)

// GrepAll searches all that a bundle of the store would carry: every branch with its history, the latest first, and then
// the stored outputs. A branch or output that cannot be read does not keep the others from being searched.
func GrepAll(repo *branch.Repo, pattern *regexp.Regexp, found func(Match)) error {
	tips, err := repo.Branches("")
	if err != nil {
		return err
	}
	outputs, err := branch.Outputs(repo.Snapshot())
	if err != nil {
		return err
	}
	results := make([]branchResult, len(tips))
	errs := make([]error, len(tips))
	filterSize := sync.OnceValue(func() float64 { return filterBytesPerMessage(repo.Store, tips) })
	parallel.ForWorkers(len(tips), func() func(int) {
		worker := searcher{matcher: newMatcher(pattern), store: repo.Store, filterBytesPerMessage: filterSize}
		return func(i int) { results[i], errs[i] = worker.searchBranch(&tips[i]) }
	})
	searched := map[objects.ID]bool{}
	for i, result := range results {
		for _, match := range result.matches {
			match.Branch = tips[i].Name
			found(match)
		}
		for _, id := range result.outputs {
			searched[id] = true
		}
		if errs[i] != nil {
			errs[i] = fmt.Errorf("search %s: %w", tips[i].Name, errs[i])
		}
	}
	outputsErr := newMatcher(pattern).searchOutputs(repo, outputs, searched, found)
	return errors.Join(append(errs, outputsErr)...)
}

// searchOutputs searches each output's command, and its text unless that was searched with a branch.
func (m *matcher) searchOutputs(repo *branch.Repo, outputs []branch.Output, searched map[objects.ID]bool, found func(Match)) error {
	report := func(match Match) bool {
		found(match)
		return true
	}
	var errs []error
	for _, output := range outputs {
		// A hook's output is of a call that its branch has too.
		if output.Host == "" || !searched[output.ID] {
			m.searchText(passage{id: output.ID, from: "command", text: output.Command}, report)
		}
		if !searched[output.ID] {
			_, err := m.searchOutput(repo, outputPassage(output.ID), report)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// A branchResult is what the search of one branch found.
type branchResult struct {
	matches []Match
	// outputs are the stored outputs that were searched with the branch.
	outputs []objects.ID
}

func (r *branchResult) add(match Match) (more bool) {
	r.matches = append(r.matches, match)
	return true
}

// A searcher searches branches one after another, in the same scratch space.
type searcher struct {
	*matcher
	store                 *objects.Store
	filterBytesPerMessage func() float64
}

func (s *searcher) searchBranch(tip *branch.Tip) (branchResult, error) {
	repo := &branch.Repo{Store: s.store}
	defer repo.Close()
	filter, cached := readFilter(s.store, tip)
	if cached && !filter.mayMatch(s.matcher) && !s.mayBeIn(repo, filter.outputs) {
		return branchResult{outputs: filter.outputs}, nil
	}
	session, err := repo.Open(tip.Name)
	if err != nil {
		return branchResult{}, err
	}
	return s.searchSession(session, !cached)
}

// mayBeIn reports whether some stored outputs have a match, or cannot be searched.
func (s *searcher) mayBeIn(repo *branch.Repo, outputs []objects.ID) bool {
	for _, id := range outputs {
		more, err := s.searchOutput(repo, outputPassage(id), func(Match) bool { return false })
		if !more && !errors.Is(err, objects.ErrForgotten) {
			return true
		}
	}
	return false
}

func (s *searcher) searchSession(session *branch.Session, needsFilter bool) (result branchResult, _ error) {
	repo := session.Repo()
	passages, err := (&View{Session: session, Decisions: session.Applied()}).passages()
	if err != nil {
		return result, err
	}
	if err := s.searchEach(repo, passages, result.add); err != nil {
		return result, err
	}
	result.outputs = outputsIn(passages)

	history, err := repo.Log(session.Head, objects.ID{}, 0)
	if err != nil {
		return result, err
	}
	removed, err := removedPassages(session, history, passages)
	if err != nil {
		return result, err
	}
	if err := s.searchEach(repo, removed, result.add); err != nil {
		return result, err
	}
	result.outputs = append(result.outputs, outputsIn(removed)...)
	if len(result.matches) > 0 && !needsFilter {
		return result, nil
	}

	fields, err := fieldsOf(repo.Snapshot(), history)
	if err != nil {
		return result, err
	}
	// The fields repeat the passages, so they only serve to name a branch that would otherwise be missed.
	if len(result.matches) == 0 {
		if match := s.firstInFields(fields); match != nil {
			result.add(*match)
		}
	}
	if needsFilter {
		filter := s.newFilter(session, append(passages, removed...), fields)
		cachedFilter{filter, result.outputs}.save(s.store, session.Name, session.Head)
	}
	return result, nil
}

func (s *searcher) newFilter(session *branch.Session, passages []passage, fields iter.Seq[field]) *wordFilter {
	filter := newWordFilter(int(s.filterBytesPerMessage() * float64(len(session.Records))))
	for _, p := range passages {
		s.copied = append(s.copied[:0], p.text...)
		filter.add(s.copied)
	}
	for f := range fields {
		filter.add(f.text)
	}
	return filter
}
