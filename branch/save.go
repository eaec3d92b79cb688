package branch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/task"
)

// writes is what one commit adds to the store.
type writes struct {
	objects []newObject
	links   []textLink
	// lookUps are the look-up refs to point at the branch.
	lookUps []string
	// imported says that messages were taken in.
	imported bool
	// bulk says that they are an old session's, so the branch is dated by its last message and not by the import.
	bulk bool
}

type newObject struct {
	id   objects.ID
	kind objects.Type
	data []byte
}

// A textLink says which message holds a text.
type textLink struct{ text, message objects.ID }

func (w *writes) put(kind objects.Type, data []byte) objects.ID {
	id := objects.Sum(kind, data)
	w.objects = append(w.objects, newObject{id, kind, data})
	return id
}

func (w *writes) link(text, message objects.ID) { w.links = append(w.links, textLink{text, message}) }

// clip returns a copy that can be added to without changing w.
func (w *writes) clip() *writes {
	same := *w
	same.objects = slices.Clip(w.objects)
	same.links = slices.Clip(w.links)
	return &same
}

// messageBytes is the size of the messages among the writes.
func (w *writes) messageBytes() (size int) {
	for _, object := range w.objects {
		if object.kind == objects.Message {
			size += len(object.data)
		}
	}
	return size
}

func (w *writes) addTo(batch *objects.Batch, branchName string) {
	for _, object := range w.objects {
		batch.PutSummed(object.id, object.kind, object.data)
	}
	for _, link := range w.links {
		batch.Link(link.text, link.message)
	}
	for _, ref := range w.lookUps {
		batch.SetRef(ref, []byte(branchName))
	}
}

// Save durably stores a session's commits, moves its branch to them, and returns the session as it is then stored.
// It fails with [objects.ErrConflict] if another writer moved the branch first.
func (r *Repo) Save(ctx context.Context, s *Session) (*Session, error) {
	if !s.Unsaved() {
		return s, nil
	}
	return r.moveBranch(ctx, s)
}

// moveBranch writes all that is unsaved and the branch's ref in one batch, unless the ref has changed since it was read.
func (r *Repo) moveBranch(ctx context.Context, s *Session) (*Session, error) {
	ref, err := encodeTip(s)
	if err != nil {
		return nil, err
	}
	// The cache is encoded meanwhile, but written only once the commits are.
	var encoded []byte
	var encoding task.Group
	if r.cacheIsDue(s) {
		encoding.Go(func() { encoded = s.encodeForCache() })
	}

	var batch objects.Batch
	for _, w := range s.unsaved {
		w.addTo(&batch, s.Name)
	}
	if s.stored.forked && !s.stored.head.IsZero() {
		// The new branch has no ref yet, so nothing keeps gc from taking the commit that it starts at.
		batch.Need(s.stored.head)
	}
	batch.Expect(TipRefs+s.Name, s.stored.ref)
	batch.SetRef(TipRefs+s.Name, ref)
	err = r.Write(ctx, &batch)
	encoding.Wait()
	if err != nil {
		return nil, err
	}
	saved := s.withRepo(r)
	saved.stored = storedTip{head: s.Head, ref: ref}
	saved.unsaved = nil
	if encoded == nil {
		return saved, nil
	}
	return r.writeCache(saved, encoded), nil
}

// Fork makes a new branch at the commit of from.
func (r *Repo) Fork(ctx context.Context, name string, from *Session) error {
	if err := CheckName(name); err != nil {
		return err
	}
	fork, err := r.forkAs(name, from)
	if err != nil {
		return err
	}
	_, err = r.moveBranch(ctx, fork)
	if errors.Is(err, objects.ErrConflict) {
		return hint.With(fmt.Errorf("branch %q already exists", name),
			"choose another name, or delete it with 'jevctx branch --delete'")
	}
	return err
}

// forkAs returns a session as the start of a new branch. Saving that also stores whatever of it is unsaved.
func (r *Repo) forkAs(name string, parent *Session) (*Session, error) {
	// A state can load from the cache although its commit is lost. Saving would then report a conflict for ever.
	if head := parent.stored.head; !head.IsZero() {
		if _, err := r.Snapshot().Get(head); err != nil {
			return nil, fmt.Errorf("fork from commit %s: %w", head.Short(), err)
		}
	}
	fork := parent.withRepo(r)
	fork.Name = name
	fork.stored = storedTip{head: parent.stored.head, forked: true}
	fork.unsaved = nil
	for _, w := range parent.unsaved {
		fork.unsaved = append(fork.unsaved, &writes{objects: w.objects, links: w.links})
	}
	// The new branch has no cached state, so this makes one due at its first save.
	fork.uncached.commits = cacheEvery.commits
	return fork, nil
}
