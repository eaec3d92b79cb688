package upkeep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// An opened is a bundle in a store of its own, in memory. All that its roots lead to is there and well formed.
type opened struct {
	manifest
	repo *branch.Repo
	// histories are parallel to the branches.
	histories [][]*portable
	// texts holds the ids of the texts in each message.
	texts map[objects.ID][]objects.ID
	// containers has a message for each of those texts.
	containers map[objects.ID]message
}

// A message is an object with the format that it is read in.
type message struct {
	id     objects.ID
	format transcript.Format
}

func openBundle(ctx context.Context, file []byte, allowed SettingFilter) (*opened, error) {
	list, contents, sizes, err := decodeBundle(file)
	if err != nil {
		return nil, err
	}
	b := &opened{manifest: list, repo: &branch.Repo{Store: objects.Memory()}, texts: map[objects.ID][]objects.ID{}, containers: map[objects.ID]message{}}
	if err := b.repo.Write(ctx, contents); err != nil {
		return nil, err
	}
	if err := b.check(allowed, sizes, freeWork+workPerByte*int64(len(file))); err != nil {
		return nil, malformed(err)
	}
	return b, nil
}

func (b *opened) check(allowed SettingFilter, sizes map[objects.ID]int64, work int64) error {
	// Whoever wrote the bundle may not have made its commits portable.
	made, names := newHistories(b.repo.Snapshot(), allowed), map[string]bool{}
	for _, bundled := range b.Branches {
		// Opening a new branch checks its name.
		if _, err := b.repo.Open(bundled.Name); err != nil || names[bundled.Name] || bundled.Head.IsZero() {
			return fmt.Errorf("it cannot hold a branch %.50q", bundled.Name)
		}
		history, err := made.of(bundled.Head)
		if err != nil {
			return absent(err)
		}
		if work -= workOf(history, func(id objects.ID) int64 { return sizes[id] }); work < 0 {
			return errors.New("its histories are longer than a bundle of its size may hold")
		}
		b.histories, names[bundled.Name] = append(b.histories, history), true
	}
	needed := map[branch.Reference]bool{}
	for _, output := range b.Outputs {
		needed[branch.Reference{ID: output.ID, Type: objects.Text}] = true
	}
	for _, commit := range made.made {
		if commit == nil {
			continue
		}
		if err := checkCommit(&commit.Commit); err != nil {
			return fmt.Errorf("commit %s %w", commit.original.Short(), err)
		}
		for _, ref := range commit.References() {
			needed[ref] = true
		}
	}
	if err := b.findTexts(); err != nil {
		return absent(err)
	}
	return b.checkObjects(needed)
}

func absent(err error) error {
	return errors.New(strings.Replace(err.Error(), objects.ErrNotFound.Error(), "it is missing", 1))
}

// checkCommit looks at what loading a session does not.
func checkCommit(commit *branch.Commit) error {
	// The host names a folder in the store.
	if commit.Source != nil && strings.ContainsAny(commit.Source.Host, `./\:`) {
		return errors.New("names no host")
	}
	if slices.ContainsFunc(commit.Outputs, func(output branch.CallOutput) bool { return output.ID.IsZero() }) || slices.Contains(commit.Verdicts, objects.ID{}) {
		return errors.New("has an empty id")
	}
	for _, change := range commit.Changes {
		last := 0
		for _, kept := range change.Kept {
			if kept.First <= last || kept.Last < kept.First {
				return errors.New("keeps lines out of order")
			}
			last = kept.Last
		}
	}
	return nil
}

// findTexts parses each message as its history's format says.
func (b *opened) findTexts() error {
	var all []message
	var ids []objects.ID
	listed := map[message]bool{}
	for _, history := range b.histories {
		var format transcript.Format
		for _, commit := range history {
			if commit.Source != nil {
				format = commit.Source.Format
			}
			for _, id := range commit.Appended() {
				if m := (message{id, format}); !listed[m] {
					all, ids, listed[m] = append(all, m), append(ids, id), true
				}
			}
		}
	}
	data, err := b.repo.Snapshot().GetAll(ids)
	if err != nil {
		return err
	}
	texts := make([][]objects.ID, len(all))
	parallel.For(len(all), func(i int) { texts[i] = branch.TextsIn(all[i].format, data[i]) })
	for i, id := range ids {
		b.texts[id] = append(b.texts[id], texts[i]...)
		for _, text := range texts[i] {
			b.containers[text] = all[i]
		}
	}
	return nil
}

func (b *opened) checkObjects(needed map[branch.Reference]bool) error {
	for id := range b.containers {
		delete(needed, branch.Reference{ID: id, Type: objects.Text, InMessage: true})
	}
	lengths := map[objects.ID]int{}
	for ref := range needed {
		object, err := b.repo.Snapshot().Get(ref.ID)
		if err != nil || object.Type != ref.Type || ref.InMessage {
			return fmt.Errorf("it lacks %s %s", typeNames[ref.Type], ref.ID.Short())
		}
		if ref.Type != objects.Verdict {
			continue
		}
		var verdict branch.Verdict
		err = json.Unmarshal(object.Data, &verdict)
		if err != nil || slices.ContainsFunc(verdict.Scores, func(s branch.Scored) bool {
			return s.Start < 0 || s.End < s.Start || s.End > b.lengthOf(verdict.Subject, lengths)
		}) {
			return fmt.Errorf("verdict %s cannot be read", ref.ID.Short())
		}
	}
	return nil
}

// lengthOf returns the bytes in a text, or no limit for an id that names none. It keeps what it learns in lengths.
func (b *opened) lengthOf(id objects.ID, lengths map[objects.ID]int) int {
	container, held := b.containers[id]
	if !held {
		return math.MaxInt
	}
	if _, known := lengths[id]; !known {
		object, _ := b.repo.Snapshot().Get(container.id)
		for _, block := range transcript.Parse(container.format, object.Data).Blocks {
			text := block.Text(object.Data)
			lengths[objects.Sum(objects.Text, []byte(text))] = len(text)
		}
	}
	return lengths[id]
}

// load returns the session at a commit, which shows that each commit fits the one before it.
func (b *opened) load(head objects.ID) (*branch.Session, error) {
	session, err := b.repo.Resolve(head.String(), "")
	if err == nil {
		err = transcript.CheckTotals(session.Entries[session.Source.Inherited:])
	}
	if err != nil {
		return nil, malformed(err)
	}
	return session, nil
}
