package branch

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jevctx/jevctx/branch/parallel"
	"github.com/jevctx/jevctx/objects"
)

// A Tx is a transaction: it makes the commit that follows a session, and leaves that session as it is.
//
// Loading applies a commit's fields in a fixed order, and a transaction cannot depart from it. What comes ahead of the
// messages is the [Setup] that begins it, and what comes last is the [Conclusion] that commits it.
// The methods in between may be called in any order.
type Tx struct {
	// session is the state with all of commit applied.
	session *Session
	commit  Commit
	writes  writes
	// moreThanMessages says that commit holds something that a later import would not find again, such as a setting.
	moreThanMessages bool
}

// A Setup is what takes effect together with a transaction's messages. What would change nothing is left out.
type Setup struct {
	// Settings change the branch's settings. An empty value removes one.
	Settings map[string]string
	// Suspended, if set, says whether the mode keeps the branch's decisions from being applied.
	Suspended *bool
	// FellBack, if set, says that the requests since the last commit may have carried a view as old as this version.
	FellBack *int
	// Catalog, if set, is how many tokens of the host's list of skills a plugin removes.
	Catalog *int
	// Toolset, if set, is a hash of a plugin's tools and prompt.
	Toolset string
}

// A Conclusion is what a transaction decided about its messages.
type Conclusion struct {
	Op     Op
	Reason string
	// Changes are changes of decision.
	Changes []Decision
	// Planned says that the planner has seen every message.
	Planned bool
	// Sent says that the next request carries the resulting view.
	Sent bool
	// Measure, if set, returns the size of the whole request without and with the changes.
	Measure func(before, after *Session) (int, int)
}

// Begin starts a transaction that brings no messages. [Incoming.Begin] starts one that does.
func (s *Session) Begin(setup Setup) *Tx {
	tx := newTx(s, setup)
	tx.session = s.after(change{Commit: &tx.commit})
	return tx
}

// newTx returns a transaction whose commit has yet to be applied to its session.
func newTx(s *Session, setup Setup) *Tx {
	c := Commit{Settings: map[string]string{}}
	for name, value := range setup.Settings {
		if value != s.Settings[name] {
			c.Settings[name] = value
		}
	}
	if setup.Suspended != nil && *setup.Suspended != s.Suspended {
		c.Suspended = new(*setup.Suspended)
	}
	if setup.FellBack != nil && *setup.FellBack < s.Views.Sent {
		c.FellBack = new(*setup.FellBack)
	}
	if setup.Catalog != nil && *setup.Catalog != s.Views.catalogTokens() {
		c.Catalog = new(*setup.Catalog)
	}
	if setup.Toolset != s.Views.Toolset {
		c.Toolset = setup.Toolset
	}
	return &Tx{session: s, commit: c, moreThanMessages: !c.isEmpty()}
}

// Session returns the state so far. Later calls on the transaction do not change it.
func (tx *Tx) Session() *Session { return tx.session }

// OnlyMessages reports whether the transaction holds nothing that a later import would not find again.
func (tx *Tx) OnlyMessages() bool { return !tx.moreThanMessages }

// apply brings the session up to date with a part that the caller has just added to the commit.
func (tx *Tx) apply(part *Commit) {
	tx.session = tx.session.after(change{Commit: part})
	tx.moreThanMessages = true
}

// SetSource changes what is known of where the messages come from.
func (tx *Tx) SetSource(source Source) {
	if source == tx.session.Source {
		return
	}
	tx.commit.Source = &source
	tx.apply(&Commit{Source: &source})
}

// LinkOutputs makes stored command outputs the whole texts of their calls' results.
func (tx *Tx) LinkOutputs(outputs ...CallOutput) {
	var fresh []CallOutput
	for _, output := range outputs {
		if tx.session.Outputs[output.CallID] != output {
			fresh = append(fresh, output)
		}
	}
	if len(fresh) > 0 {
		tx.commit.Outputs = append(tx.commit.Outputs, fresh...)
		tx.apply(&Commit{Outputs: fresh})
	}
}

// AddVerdicts adds encoded verdicts, and returns their ids.
func (tx *Tx) AddVerdicts(verdicts ...[]byte) []objects.ID {
	if len(verdicts) == 0 {
		return nil
	}
	ids := parallel.Map(verdicts, func(data []byte) objects.ID { return objects.Sum(objects.Verdict, data) })
	for i, data := range verdicts {
		tx.writes.objects = append(tx.writes.objects, newObject{ids[i], objects.Verdict, data})
		tx.session.texts.add(ids[i], data)
	}
	tx.commit.Verdicts = append(tx.commit.Verdicts, ids...)
	tx.apply(&Commit{Verdicts: ids})
	return ids
}

// PutText stores a text together with the commit.
func (tx *Tx) PutText(text string) { tx.writes.put(objects.Text, []byte(text)) }

// LinkText lets an item's text be found by its id. Results, and whatever a decision hides, need no such call.
func (tx *Tx) LinkText(text, message objects.ID) { tx.writes.link(text, message) }

// Commit returns the next session, for [Repo.Save] to store. If nothing has changed, it makes no commit.
func (tx *Tx) Commit(end Conclusion) (*Session, error) {
	before := tx.session
	tokensBefore := before.appliedTokens()
	commit := tx.commit
	commit.Changes = withValidText(end.Changes)
	commit.Planned = end.Planned
	next := before.after(change{Commit: &Commit{Changes: commit.Changes, Planned: commit.Planned}})
	if end.Sent && next.Views.Sent != next.Views.Version {
		commit.Sent = true
		next.Views.Sent = next.Views.Version
	}
	if commit.isEmpty() {
		return before, nil
	}

	commit.Op = end.Op
	commit.Reason = end.Reason
	commit.Time = time.Now().UTC().Truncate(time.Millisecond)
	if !before.Head.IsZero() {
		commit.Parents = []objects.ID{before.Head}
	}
	commit.Tokens = Tokens{Raw: next.Size(nil), Before: tokensBefore, After: next.appliedTokens()}
	if end.Measure != nil && len(commit.Changes) > 0 {
		commit.Tokens.RequestBefore, commit.Tokens.RequestAfter = end.Measure(before, next)
	}
	data, err := encodeCommit(commit)
	if err != nil {
		return nil, fmt.Errorf("encode a commit: %w", err)
	}

	all := tx.writes.clip()
	all.linkHidden(before, commit.Changes)
	next.Head = all.put(objects.Commit, data)
	next.unsaved = append(slices.Clip(next.unsaved), all)
	next.uncached.commits++
	next.uncached.bytes += all.messageBytes() + commit.decisionWork()
	return next, nil
}

// linkHidden lets each text that the changes hide be found by its id, which is all that its marker gives.
func (w *writes) linkHidden(s *Session, changes []Decision) {
	for _, decision := range changes {
		index, isLive := s.resolve().find(decision.Key)
		if isLive && decision.Hides() {
			record := s.Items()[index].Record
			w.link(decision.ID, s.Records[record].ID)
		}
	}
}

// withValidText replaces invalid UTF-8 as encoding the commit would, since a render must not differ after a restart.
func withValidText(changes []Decision) []Decision {
	valid := slices.Clone(changes)
	for i := range valid {
		// The check is many times quicker than the repair.
		if !utf8.ValidString(valid[i].Shown) {
			valid[i].Shown = strings.ToValidUTF8(valid[i].Shown, "\uFFFD")
		}
	}
	return valid
}
