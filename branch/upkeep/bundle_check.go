package upkeep

import (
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

// A checked is a bundle in which all that the roots lead to is there and well formed.
type checked struct {
	*unpacked
	// commits makes the commits portable again, since whoever wrote the bundle may not have.
	commits *histories
	// histories are parallel to the branches.
	histories [][]*portable
	// texts holds the ids of the texts in each message.
	texts map[objects.ID][]objects.ID
}

// A checker holds what checking a bundle needs only until it is done.
type checker struct {
	*checked
	// containers has a message for each text that lives in one.
	containers map[objects.ID]message
	// hidden holds the texts that decisions name, and verdicts the verdicts that commits name.
	// Both can be checked only once all messages are parsed.
	hidden, verdicts map[objects.ID]bool
	// lengths holds the length of each text that a verdict has needed.
	lengths map[objects.ID]int
}

// A message is an object with the format that it is read in.
type message struct {
	id     objects.ID
	format transcript.Format
}

func checkBundle(bundle *unpacked, allowed SettingFilter) (*checked, error) {
	c := &checker{
		checked: &checked{
			unpacked: bundle,
			commits:  newHistories(bundle.repo.Store.Snapshot(), allowed, bundle.sizeOf),
			texts:    map[objects.ID][]objects.ID{},
		},
		containers: map[objects.ID]message{},
		hidden:     map[objects.ID]bool{},
		verdicts:   map[objects.ID]bool{},
		lengths:    map[objects.ID]int{},
	}
	if err := c.checkAll(); err != nil {
		return nil, malformed(err)
	}
	return c.checked, nil
}

func (c *checker) checkAll() error {
	if err := c.checkBranches(); err != nil {
		return err
	}
	for _, output := range c.Outputs {
		if err := c.require(branch.Reference{ID: output.ID, Type: objects.Text}); err != nil {
			return err
		}
	}
	for id := range c.hidden {
		if _, held := c.containers[id]; !held {
			return fmt.Errorf("it lacks text %s", id.Short())
		}
	}
	for id := range c.verdicts {
		if err := c.checkVerdict(id); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) checkBranches() error {
	workLeft := freeWork + workPerByte*c.size
	names := map[string]bool{}
	for _, bundled := range c.Branches {
		if branch.CheckName(bundled.Name) != nil || names[bundled.Name] || bundled.Head.IsZero() {
			return fmt.Errorf("it cannot hold a branch %.50q", bundled.Name)
		}
		names[bundled.Name] = true
		history, fresh, err := c.commits.of(bundled.Head)
		if err != nil {
			return err
		}
		c.histories = append(c.histories, history)
		workLeft -= history[len(history)-1].work
		if workLeft < 0 {
			return errors.New("its histories are longer than a bundle of its size may hold")
		}
		if err := c.checkCommits(fresh); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) checkCommits(commits []branch.Logged) error {
	var messages []message
	for _, commit := range commits {
		if err := checkFields(commit.Commit); err != nil {
			return fmt.Errorf("commit %s %w", commit.ID.Short(), err)
		}
		for _, ref := range commit.References() {
			if err := c.require(ref); err != nil {
				return err
			}
		}
		for _, id := range commit.Appended() {
			messages = append(messages, message{id, c.commits.made[commit.ID].format})
		}
	}
	for chunk := range inChunks(messages, func(m message) int64 { return c.sizeOf(m.id) }) {
		if err := c.findTexts(chunk); err != nil {
			return err
		}
	}
	return nil
}

// checkFields looks at what loading a session does not.
func checkFields(commit *branch.Commit) error {
	// The host names a folder in the store.
	if commit.Source != nil && strings.ContainsAny(commit.Source.Host, `./\:`) {
		return errors.New("names no host")
	}
	hasEmptyOutput := slices.ContainsFunc(commit.Outputs, func(o branch.CallOutput) bool { return o.ID.IsZero() })
	if hasEmptyOutput || slices.Contains(commit.Verdicts, objects.ID{}) {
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

// require checks that the bundle has what a reference names, or notes it for later.
func (c *checker) require(ref branch.Reference) error {
	switch {
	case ref.InMessage:
		c.hidden[ref.ID] = true
	case c.objects[ref.ID].kind != ref.Type:
		return fmt.Errorf("it lacks %s %s", typeNames[ref.Type], ref.ID.Short())
	case ref.Type == objects.Verdict:
		c.verdicts[ref.ID] = true
	}
	return nil
}

// findTexts parses messages, and notes the texts in them.
func (c *checker) findTexts(messages []message) error {
	ids := make([]objects.ID, len(messages))
	for i, m := range messages {
		ids[i] = m.id
	}
	data, err := c.repo.Snapshot().GetAll(ids)
	if err != nil {
		return err
	}
	found := make([][]objects.ID, len(messages))
	parallel.For(len(messages), func(i int) { found[i] = branch.TextsIn(messages[i].format, data[i]) })
	for i, m := range messages {
		for _, text := range found[i] {
			if c.containers[text] != m {
				c.containers[text] = m
				c.texts[m.id] = append(c.texts[m.id], text)
			}
		}
	}
	return nil
}

func (c *checker) checkVerdict(id objects.ID) error {
	object, err := c.repo.Snapshot().Get(id)
	if err != nil {
		return err
	}
	var verdict branch.Verdict
	if err := json.Unmarshal(object.Data, &verdict); err != nil {
		return fmt.Errorf("verdict %s cannot be read", id.Short())
	}
	length, err := c.lengthOf(verdict.Subject)
	if err != nil {
		return err
	}
	for _, span := range verdict.Scores {
		if span.Start < 0 || span.End < span.Start || span.End > length {
			return fmt.Errorf("verdict %s scores bytes outside its text", id.Short())
		}
	}
	return nil
}

// lengthOf returns the bytes in a text, or no limit for an id that names none.
func (c *checker) lengthOf(text objects.ID) (int, error) {
	container, held := c.containers[text]
	if !held {
		return math.MaxInt, nil
	}
	if length, known := c.lengths[text]; known {
		return length, nil
	}
	object, err := c.repo.Snapshot().Get(container.id)
	if err != nil {
		return 0, err
	}
	for _, block := range transcript.Parse(container.format, object.Data).Blocks {
		data := []byte(block.Text(object.Data))
		c.lengths[objects.Sum(objects.Text, data)] = len(data)
	}
	return c.lengths[text], nil
}

// load returns the session at a commit, which shows that each commit fits the one before it.
func (b *checked) load(head objects.ID) (*branch.Session, error) {
	session, err := b.repo.Resolve(head.String(), "")
	if err != nil {
		return nil, malformed(err)
	}
	if err := transcript.CheckTotals(session.Entries[session.Source.Inherited:]); err != nil {
		return nil, malformed(err)
	}
	return session, nil
}
