package upkeep

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/ingest"
	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// ReadBundle returns the bytes of a file that the user named, if it is a bundle, and otherwise nil.
// A pipe can be read only once, so what it held is left in the file's Data.
func ReadBundle(file *ingest.File) ([]byte, error) {
	if file.Bulk {
		return nil, nil
	}
	if file.Path == "" {
		input, err := file.Open()
		if *file = (ingest.File{Label: file.Label, Input: input}); err != nil || !bytes.HasPrefix(input.Data, []byte(bundleMagic)) {
			return nil, err
		}
		return input.Data, nil
	}
	// A file that cannot be read is left for the import of transcripts to report.
	start := make([]byte, len(bundleMagic))
	if in, err := stream.Open(file.Path, nil); err == nil {
		_, _ = io.ReadFull(in, start)
		_ = in.Close()
	}
	if string(start) != bundleMagic {
		return nil, nil
	}
	return stream.Read(file.Path, nil)
}

// An Import says how to take in a bundle.
type Import struct {
	Allowed SettingFilter
	// Name, if set, renames the bundle's only session.
	Name string
	// Folder is where the user works. A bundle's only session becomes the latest one there, as a transcript would.
	Folder string
}

// Imported is what a bundle did to the store.
type Imported struct {
	Branches []Arrival
	// Outputs counts the stored outputs that are new.
	Outputs int
}

// An Arrival is where one of a bundle's branches went.
type Arrival struct {
	// Tip is the branch as it is now.
	branch.Tip
	// Commits and Added count the commits and the messages that the branch gained.
	Commits, Added int
	// DivergedFrom names the branch that holds another history under the bundle's name for this one, if any does.
	DivergedFrom string
}

// Run checks all of a bundle, and then adds what the store lacks of it in one write.
func (how Import) Run(ctx context.Context, store *objects.Store, file []byte) (*Imported, error) {
	bundle, err := openBundle(ctx, file, how.Allowed)
	if err != nil {
		return nil, err
	}
	repo := &branch.Repo{Store: store}
	defer repo.Close()
	var m *merge
	err = repo.Retry(func() error {
		m = &merge{Import: how, bundle: bundle, local: newHistories(repo.Snapshot(), how.Allowed), placed: map[string]localBranch{}, seen: map[objects.ID]bool{}}
		if err := m.plan(ctx, store.Damaged()); err != nil {
			return err
		}
		return store.Write(ctx, &m.batch)
	})
	if err != nil {
		return nil, err
	}
	return &m.Imported, nil
}

// A merge plans the write that brings a bundle into a store.
type merge struct {
	Import
	Imported
	batch  objects.Batch
	bundle *opened
	local  *histories
	// placed holds the branches that the batch sets, and seen the objects that it has.
	placed map[string]localBranch
	seen   map[objects.ID]bool
}

// A localBranch has no ref if it does not exist, and no history if it is damaged.
type localBranch struct {
	branch.Tip
	ref     []byte
	history []*portable
}

func (m *merge) plan(ctx context.Context, damaged bool) error {
	only := m.bundle.onlySession()
	if m.Name != "" && only == "" {
		return hint.With(errors.New("--branch names one branch, but the bundle does not hold just one session"), "import it without --branch")
	}
	for i, bundled := range m.bundle.Branches {
		latest := bundled.Name == only
		if m.Name != "" {
			bundled.Name = m.Name + strings.TrimPrefix(bundled.Name, only)
		}
		if err := m.addBranch(ctx, bundled, m.bundle.histories[i], latest); err != nil {
			return err
		}
		// The bundle's copies heal the store's, even in a branch that gains nothing.
		if damaged {
			for _, commit := range m.bundle.histories[i] {
				m.addObjects(commit.References())
			}
		}
	}
	for _, output := range m.bundle.Outputs {
		output.Time = notAfterNow(output.Time)
		ref, err := outputRef(output)
		if err != nil {
			return malformed(err)
		}
		old, err := m.local.store.Ref(ref.Name)
		if err != nil {
			return err
		}
		if old == nil || damaged {
			m.addObjects([]branch.Reference{{ID: output.ID, Type: objects.Text}})
		}
		if old == nil {
			m.batch.Expect(ref.Name, nil)
			m.batch.SetRef(ref.Name, ref.Value)
			m.Outputs++
		}
	}
	return nil
}

// onlySession returns the name of the branch whose subagents all the others are, or "".
func (b *opened) onlySession() string {
	shortest := ""
	for _, bundled := range b.Branches {
		if shortest == "" || len(bundled.Name) < len(shortest) {
			shortest = bundled.Name
		}
	}
	for _, bundled := range b.Branches {
		if bundled.Name != shortest && !strings.HasPrefix(bundled.Name, shortest+"/") {
			return ""
		}
	}
	return shortest
}

func notAfterNow(at time.Time) time.Time {
	if now := time.Now().UTC(); at.After(now) {
		return now
	}
	return at
}

func (m *merge) addBranch(ctx context.Context, bundled bundledBranch, history []*portable, latest bool) error {
	onto, shared, err := m.place(bundled.Name, history)
	if err != nil {
		return err
	}
	arrival := Arrival{Tip: onto.Tip, Commits: len(history) - shared}
	if onto.Name != bundled.Name {
		arrival.DivergedFrom = bundled.Name
	}
	if arrival.Commits == 0 {
		m.Branches = append(m.Branches, arrival)
		return nil
	}
	paths := onto.Source
	if latest {
		paths.ImportedIn, bundled.Updated, bundled.Active = cmp.Or(m.Folder, paths.ImportedIn), time.Now().UTC(), time.Now().UTC()
	}
	session, err := m.graft(ctx, onto, history[shared:], paths)
	if err != nil {
		return err
	}
	arrival.Tip = session.Tip(notAfterNow(bundled.Updated))
	arrival.Active, arrival.Added = notAfterNow(bundled.Active), max(0, arrival.Messages-onto.Messages)
	value, err := json.Marshal(arrival.Tip)
	if err != nil {
		return malformed(err)
	}
	if _, again := m.placed[onto.Name]; !again {
		m.batch.Expect(branch.TipRefs+onto.Name, onto.ref)
	}
	m.batch.SetRef(branch.TipRefs+onto.Name, value)
	arrival.Name = onto.Name
	m.placed[onto.Name], m.Branches = localBranch{arrival.Tip, value, history}, append(m.Branches, arrival)
	return nil
}

// place finds the branch that a history belongs on, and counts the commits that it has already.
// Where the two have diverged it tries a name that follows from the first difference, so that later bundles find it again.
func (m *merge) place(name string, history []*portable) (onto localBranch, shared int, err error) {
	for candidate := name; ; {
		if onto, err = m.localBranch(candidate); err != nil || onto.ref == nil {
			return onto, 0, err
		}
		for shared = 0; shared < min(len(history), len(onto.history)) && history[shared].id == onto.history[shared].id; {
			shared++
		}
		if shared > 0 && shared == min(len(history), len(onto.history)) {
			return onto, shared, nil
		}
		suffix := objects.Sum(objects.Text, []byte(candidate+history[shared].id.String()))
		candidate = fmt.Sprintf("%s-%x", strings.ToValidUTF8(name[:min(len(name), 180)], ""), suffix[:3])
	}
}

func (m *merge) localBranch(name string) (found localBranch, err error) {
	if placed, ok := m.placed[name]; ok {
		return placed, nil
	}
	if found.ref, err = m.local.store.Ref(branch.TipRefs + name); err != nil {
		return found, err
	}
	if found.ref == nil {
		_, err = m.bundle.repo.Open(name)
	} else if err = json.Unmarshal(found.ref, &found.Tip); err == nil {
		// A backup of a damaged branch arrives beside it.
		found.history, _ = m.local.of(found.Head)
	}
	found.Name = name
	return found, err
}

// graft puts commits on top of a branch, and returns the session that they lead to.
func (m *merge) graft(ctx context.Context, onto localBranch, commits []*portable, paths branch.Source) (*branch.Session, error) {
	// The session is loaded in the bundle's store, which needs the branch's own commits for that.
	var staged objects.Batch
	for _, commit := range onto.history {
		if object, err := m.local.store.Get(commit.original); err == nil {
			staged.Put(object.Type, object.Data)
		}
	}
	head := onto.Head
	if onto.ref != nil && m.placed[onto.Name].ref == nil {
		m.batch.Need(head)
	}
	for _, commit := range commits {
		data, err := encodeAt(commit.Commit, head, paths)
		if err != nil {
			return nil, malformed(err)
		}
		m.addObjects(commit.References())
		head = m.batch.Put(objects.Commit, data)
		staged.PutSummed(head, objects.Commit, data)
	}
	if err := m.bundle.repo.Write(ctx, &staged); err != nil {
		return nil, err
	}
	return m.bundle.load(head)
}

// addObjects copies objects, which are known to be in the bundle, and links the texts inside them.
func (m *merge) addObjects(references []branch.Reference) {
	for _, id := range objectsIn(references) {
		if m.seen[id] {
			continue
		}
		m.seen[id] = true
		object, _ := m.bundle.repo.Snapshot().Get(id)
		m.batch.PutSummed(id, object.Type, object.Data)
		for _, text := range m.bundle.texts[id] {
			m.batch.Link(text, id)
		}
	}
}
