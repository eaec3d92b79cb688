package upkeep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// A merge plans how a bundle joins what a store has. It writes only to the bundle's own store.
type merge struct {
	how    Import
	bundle *checked
	local  *histories
	// healing says that the store is damaged, so the bundle's copies are written even of what it has.
	healing bool

	done Imported
	// objects are those to copy, in order, and chosen is the same as a set while the plan is made.
	objects []objects.ID
	chosen  map[objects.ID]bool
	moves   []refMove
	// placed holds the branches that the moves set.
	placed map[string]localBranch
}

// A refMove changes a ref, if it still has the value that the store had. A nil value stands for no ref.
type refMove struct {
	name     string
	from, to []byte
}

// A localBranch is one of the store's branches, or what an earlier part of the bundle makes of it.
type localBranch struct {
	branch.Tip
	exists bool
	// storedRef is the value of its ref in the store.
	storedRef []byte
	// history is empty if the branch does not exist or is damaged.
	history []*portable
}

func newMerge(how Import, bundle *checked, repo *branch.Repo) *merge {
	noSize := func(objects.ID) int64 { return 0 }
	return &merge{
		how: how, bundle: bundle, healing: repo.Store.Damaged(),
		local:  newHistories(repo.Snapshot(), how.Allowed, noSize),
		chosen: map[objects.ID]bool{},
		placed: map[string]localBranch{},
	}
}

func (m *merge) plan(ctx context.Context) error {
	only := m.bundle.onlySession()
	if m.how.Name != "" && only == "" {
		return hint.With(errors.New("--branch names one branch, but the bundle does not hold just one session"),
			"import it without --branch")
	}
	for i, bundled := range m.bundle.Branches {
		isOnly := bundled.Name == only
		if m.how.Name != "" {
			bundled.Name = m.how.Name + strings.TrimPrefix(bundled.Name, only)
		}
		if err := m.addBranch(ctx, bundled, m.bundle.histories[i], isOnly); err != nil {
			return err
		}
		if m.healing {
			if err := m.chooseAllOf(m.bundle.histories[i]); err != nil {
				return err
			}
		}
	}
	for _, output := range m.bundle.Outputs {
		if err := m.addOutput(output); err != nil {
			return err
		}
	}
	m.chosen = nil
	return nil
}

// onlySession returns the name of the branch whose subagents all the others are, or "".
func (list manifest) onlySession() string {
	shortest := ""
	for _, bundled := range list.Branches {
		if shortest == "" || len(bundled.Name) < len(shortest) {
			shortest = bundled.Name
		}
	}
	for _, bundled := range list.Branches {
		if bundled.Name != shortest && !strings.HasPrefix(bundled.Name, shortest+"/") {
			return ""
		}
	}
	return shortest
}

func (m *merge) addOutput(output branch.Output) error {
	output.Time = notAfterNow(output.Time)
	ref, err := outputRef(output)
	if err != nil {
		return malformed(err)
	}
	stored, err := m.local.store.Ref(ref.Name)
	if err != nil {
		return err
	}
	if stored == nil || m.healing {
		m.choose(output.ID)
	}
	if stored == nil {
		m.moves = append(m.moves, refMove{name: ref.Name, to: ref.Value})
		m.done.Outputs++
	}
	return nil
}

// notAfterNow keeps another machine's clock from making something the newest for good.
func notAfterNow(at time.Time) time.Time {
	if now := time.Now().UTC(); at.After(now) {
		return now
	}
	return at
}

func (m *merge) addBranch(ctx context.Context, bundled bundledBranch, history []*portable, isOnly bool) error {
	onto, shared, err := m.place(bundled.Name, history)
	if err != nil {
		return err
	}
	arrival := Arrival{Tip: onto.Tip, Commits: len(history) - shared}
	if onto.Name != bundled.Name {
		arrival.DivergedFrom = bundled.Name
	}
	if arrival.Commits == 0 {
		m.done.Branches = append(m.done.Branches, arrival)
		return nil
	}
	paths := onto.Source
	if isOnly {
		paths.ImportedIn = cmp.Or(m.how.Folder, paths.ImportedIn)
		bundled.Updated = time.Now().UTC()
		bundled.Active = bundled.Updated
	}
	session, err := m.graft(ctx, onto, history[shared:], paths)
	if err != nil {
		return err
	}
	arrival.Tip = session.Tip(notAfterNow(bundled.Updated))
	arrival.Active = notAfterNow(bundled.Active)
	arrival.Added = max(0, arrival.Messages-onto.Messages)
	value, err := json.Marshal(arrival.Tip)
	if err != nil {
		return malformed(err)
	}
	arrival.Name = onto.Name
	m.moves = append(m.moves, refMove{name: branch.TipRefs + onto.Name, from: onto.storedRef, to: value})
	m.placed[onto.Name] = localBranch{Tip: arrival.Tip, exists: true, storedRef: onto.storedRef, history: history}
	m.done.Branches = append(m.done.Branches, arrival)
	return nil
}

// place finds the branch that a history belongs on, and counts the commits that it has already.
func (m *merge) place(name string, history []*portable) (onto localBranch, shared int, err error) {
	candidate := name
	for {
		onto, err = m.localBranch(candidate)
		if err != nil || !onto.exists {
			return onto, 0, err
		}
		shared = sharedLength(history, onto.history)
		oneContinuesTheOther := shared > 0 && shared == min(len(history), len(onto.history))
		if oneContinuesTheOther {
			return onto, shared, nil
		}
		candidate = divergedName(name, candidate, history[shared])
	}
}

func sharedLength(a, b []*portable) int {
	n := 0
	for n < min(len(a), len(b)) && a[n].id == b[n].id {
		n++
	}
	return n
}

// divergedName follows from the first commit that differs from a taken name's, so that later bundles find it again.
func divergedName(name, taken string, first *portable) string {
	const longestStem = 180
	stem := strings.ToValidUTF8(name[:min(len(name), longestStem)], "")
	suffix := objects.SumText(taken + first.id.String())
	return fmt.Sprintf("%s-%x", stem, suffix[:3])
}

func (m *merge) localBranch(name string) (found localBranch, err error) {
	if placed, ok := m.placed[name]; ok {
		return placed, nil
	}
	found.storedRef, err = m.local.store.Ref(branch.TipRefs + name)
	if err != nil {
		return found, err
	}
	if found.storedRef == nil {
		found.Name = name
		return found, branch.CheckName(name)
	}
	if err := json.Unmarshal(found.storedRef, &found.Tip); err != nil {
		return found, fmt.Errorf("read the branch %s: %w", name, err)
	}
	found.Name = name
	found.exists = true
	found.history, _, err = m.local.of(found.Head)
	// Any other failure is damage, and the backup of a damaged branch arrives beside it.
	if errors.Is(err, objects.ErrRead) {
		return found, fmt.Errorf("read the branch %s: %w", name, err)
	}
	return found, nil
}

// graft puts commits on top of a branch, and returns the session that they lead to.
func (m *merge) graft(ctx context.Context, onto localBranch, commits []*portable, paths branch.Source) (*branch.Session, error) {
	// The session is loaded in the bundle's store, which needs the branch's own commits for that.
	var staged objects.Batch
	if _, placed := m.placed[onto.Name]; onto.exists && !placed {
		for _, commit := range onto.history {
			object, err := m.local.store.Get(commit.original)
			if err != nil {
				return nil, fmt.Errorf("read the branch %s: %w", onto.Name, err)
			}
			staged.Put(object.Type, object.Data)
		}
	}
	head := onto.Head
	for _, p := range commits {
		commit, err := m.bundle.commits.read(p.original)
		if err != nil {
			return nil, err
		}
		data, err := encodeAt(*commit, head, paths)
		if err != nil {
			return nil, malformed(err)
		}
		head = staged.Put(objects.Commit, data)
		m.bundle.objects[head] = objectInfo{objects.Commit, int64(len(data))}
		m.choose(objectsIn(commit.References())...)
		m.choose(head)
	}
	if err := m.bundle.repo.Write(ctx, &staged); err != nil {
		return nil, err
	}
	return m.bundle.load(head)
}

// chooseAllOf chooses every object that a history's commits name.
func (m *merge) chooseAllOf(history []*portable) error {
	for _, p := range history {
		commit, err := m.bundle.commits.read(p.original)
		if err != nil {
			return err
		}
		m.choose(objectsIn(commit.References())...)
	}
	return nil
}

func (m *merge) choose(ids ...objects.ID) {
	for _, id := range ids {
		if !m.chosen[id] {
			m.chosen[id] = true
			m.objects = append(m.objects, id)
		}
	}
}
