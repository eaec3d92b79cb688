package upkeep

import (
	"context"
	"io"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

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

// Run checks all of a bundle, and then adds what the store lacks of it. It holds one session in memory at a time.
//
// All the branches move in the last write. If Run fails before that, it leaves at most some objects for gc to drop.
func (how Import) Run(ctx context.Context, store *objects.Store, file io.Reader) (*Imported, error) {
	temporary, err := objects.Temporary()
	if err != nil {
		return nil, err
	}
	defer temporary.Close()
	contents, err := unpack(ctx, file, temporary)
	if err != nil {
		return nil, err
	}
	bundle, err := checkBundle(contents, how.Allowed)
	if err != nil {
		return nil, err
	}
	repo := &branch.Repo{Store: store}
	defer repo.Close()
	var m *merge
	err = repo.Retry(func() error {
		m = newMerge(how, bundle, repo)
		if err := m.plan(ctx); err != nil {
			return err
		}
		out := &batchWriter{store: store}
		if err := m.copyObjects(ctx, out); err != nil {
			return err
		}
		return m.moveRefs(ctx, out)
	})
	if err != nil {
		return nil, err
	}
	return &m.done, nil
}

// copyObjects writes the objects that the merge has chosen, but for the last batch.
func (m *merge) copyObjects(ctx context.Context, out *batchWriter) error {
	for _, id := range m.objects {
		if err := m.copyObject(out, id); err != nil {
			return err
		}
		if err := out.flushIfFull(ctx); err != nil {
			return err
		}
	}
	return nil
}

// moveRefs writes the last batch, and with it every change of a ref.
func (m *merge) moveRefs(ctx context.Context, out *batchWriter) error {
	// No ref keeps the objects of the earlier batches yet, so a gc would have dropped them.
	out.batch.ExpectNoGC(m.local.store)
	for _, move := range m.moves {
		out.batch.Expect(move.name, move.from)
		out.batch.SetRef(move.name, move.to)
	}
	return out.flush(ctx)
}

// copyObject adds one of the bundle's objects to a batch, and links the texts inside it.
func (m *merge) copyObject(out *batchWriter, id objects.ID) error {
	data, err := m.bundle.repo.Snapshot().OpenText(id)
	if err != nil {
		return err
	}
	defer data.Close()
	info := m.bundle.objects[id]
	if _, err := out.put(info.kind, info.size, data); err != nil {
		return err
	}
	for _, text := range m.bundle.texts[id] {
		out.batch.Link(text, id)
	}
	return nil
}
