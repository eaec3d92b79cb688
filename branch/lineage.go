package branch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/transcript"
)

// This file decides which branch a transcript belongs to, and which branch a new one descends from.

// The look-up refs are named by hashes, so that they keep no text of a forgotten session.
func sourceRef(path string) string { return fmt.Sprintf("%s%016x", sourceRefs, xxh3.HashString(path)) }

// originOf returns the look-up ref of a session whose first result is in this record, if the record holds one.
// Call ids such as "call_1" recur in unrelated sessions, but only a copy has the same time too.
func originOf(entry transcript.Entry, measures []Measure) (ref string, found bool) {
	for i, block := range entry.Blocks {
		if block.Kind == transcript.Result {
			return fmt.Sprintf("%s%016x", originRefs, xxh3.HashStringSeed(block.CallID+measures[i].ID.String(), uint64(entry.Time))), true
		}
	}
	return "", false
}

// follow opens the branch that a look-up ref names, or returns an empty session.
func (r *Repo) follow(ref string) (*Session, error) {
	name, err := r.Snapshot().Ref(ref)
	if err != nil || name == nil {
		return r.newSession(""), err
	}
	return r.Open(string(name))
}

// openFor opens the named branch, or else the one that the file was last imported to.
// Meanwhile it reads what was appended to the file. That is nil if the file changed in any other way.
func (r *Repo) openFor(name string, input Input) (*Session, *update, error) {
	if name == "" {
		last, err := r.Snapshot().Ref(sourceRef(input.Path))
		if name = string(last); err != nil || name == "" {
			return r.newSession(""), nil, err
		}
	}
	tip, _, err := r.tipOf(name)
	if err != nil {
		return nil, nil, err
	}
	var appended *update
	var reading errgroup.Group
	if tip.Source.Lines {
		reading.Go(func() (err error) {
			appended, err = readAppended(tip, input)
			return err
		})
	}
	session, err := r.Open(name)
	if err = cmp.Or(reading.Wait(), err); err == nil {
		// After gc there is no cache, and a hook that decides nothing would never save one.
		session.refreshCache()
	}
	return session, appended, err
}

// sessionFor returns the branch of a transcript that the user did not name one for.
func (r *Repo) sessionFor(doc transcript.Document, u *update, path string, last *Session) (*Session, error) {
	if last.Source.describes(doc) && last.continuedBy(doc, u, path) {
		return last, nil
	}
	name := NameFor(doc.Format, doc.Meta.Session, doc.Meta.Agent)
	if doc.Meta.Session == "" {
		name = fitName(stem(path))
	}
	session, err := r.Open(name)
	if err != nil || session.continuedBy(doc, u, path) || session.Source.Requests && doc.Meta.Session != "" {
		return session, err
	}
	return r.Open(fmt.Sprintf("%s-%06x", name, xxh3.HashString(path)>>40))
}

// describes reports whether a transcript is of the source's session, as far as it says.
func (s Source) describes(doc transcript.Document) bool {
	return s.Format == doc.Format && s.Session == doc.Meta.Session && s.Agent == doc.Meta.Agent
}

// continuedBy reports whether a transcript is a later state of the session: its own file, or another that carries on from it.
func (s *Session) continuedBy(doc transcript.Document, u *update, path string) bool {
	if s.Source.Path == path || s.isRevertedBy(doc, u, path) {
		return true
	}
	own := update{first: s.Source.Inherited, ids: u.ids}
	if exported := !doc.Lines && doc.Meta.Session != ""; exported {
		// Its records change as a turn goes on, so only its length can tell an older one.
		return path == "" || s.startOf(doc)+len(u.ids) >= len(s.Records)
	}
	return own.first+own.shared(s) == len(s.Records)
}

func stem(path string) string {
	if path == "" {
		return "stdin"
	}
	name := filepath.Base(path)
	for _, suffix := range []string{".gz", ".zst", ".jsonl", ".json"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

// inherit starts a new branch from the session that it was forked or resumed from, if that is in the store.
func (r *Repo) inherit(ctx context.Context, fresh *Session, doc transcript.Document, u *update, input Input) (*Session, error) {
	parent, before, err := r.rewrittenFrom(doc)
	if u.first = before; err == nil && before == 0 {
		parent, err = r.parentOf(ctx, fresh.Name, doc, input)
	}
	if err != nil || parent.Head.IsZero() || parent.Source.Format != doc.Format {
		return fresh, err
	}
	if doc.Meta.ParentBytes > 0 {
		if u.first, err = parent.recordsWithin(doc.Meta.ParentBytes); err != nil {
			return nil, err
		}
	}
	if u.op = OpFork; parent.Name == fresh.Name {
		return parent, nil
	}
	return parent, parent.forkAs(fresh.Name)
}

func (r *Repo) parentOf(ctx context.Context, fork string, doc transcript.Document, input Input) (*Session, error) {
	meta, none := doc.Meta, r.newSession("")
	if meta.ParentBytes > 0 {
		return r.inheritedFrom(ctx, fork, doc, input)
	}
	if meta.Session == "" || meta.Agent != "" {
		return none, nil
	}
	if meta.Parent != "" {
		if parent, err := r.Open(NameFor(doc.Format, meta.Parent, "")); err != nil || !parent.Head.IsZero() {
			return parent, err
		}
	}
	// Some hosts copy a session under a new id and name no parent. The copy has the same first result.
	for _, piece := range doc.Pieces {
		o := outlineOf(doc.Format, piece.Record)
		if origin, found := originOf(o.entry, o.measures); found {
			parent, err := r.follow(origin)
			if err != nil || parent.Source.Session == meta.Session {
				return none, err
			}
			return parent, nil
		}
	}
	return none, nil
}

// inheritedFrom returns the parent of a fork that does not copy its history, brought up to date from its file.
// Where a proxy keeps the parent's branch, the file is staged on the fork's own.
func (r *Repo) inheritedFrom(ctx context.Context, fork string, doc transcript.Document, input Input) (*Session, error) {
	name := NameFor(doc.Format, doc.Meta.Parent, "")
	path, found := hosts.FindSession(doc.Format, doc.Meta.Parent, input.Path)
	if !found || r.importing[path] {
		return r.Open(name)
	}
	return r.importParent(ctx, path, "", fork, input)
}

// importParent imports the file that a fork relies on, to the named branch or else to its own.
// It is left unsaved if that is the fork's branch.
func (r *Repo) importParent(ctx context.Context, path, name, fork string, input Input) (*Session, error) {
	inner := Repo{Store: r.Store, importing: map[string]bool{path: true, input.Path: true}}
	defer r.Close()
	defer inner.Close()
	maps.Copy(inner.importing, r.importing)
	importTo := func(name string) (*Session, Imported, error) {
		return inner.Import(ctx, name, Input{Path: path, Bulk: true}, func(*Session) error { return nil })
	}
	parent, imported, err := importTo(name)
	if imported.Proxied {
		parent, imported, err = importTo(fork)
	}
	if err == nil {
		_, err = parent.Commit(imported.Op, "")
	}
	if err == nil && parent.Name != fork {
		err = parent.Save(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("import %s, which this session was forked from: %w", path, err)
	}
	parent.repo = r
	return parent, nil
}

// startOf returns the index among the session's records at which a new copy of its transcript starts.
// An export that starts at a compaction carries on from the records before it.
func (s *Session) startOf(doc transcript.Document) int {
	if doc.Lines {
		return s.Source.Inherited
	}
	if len(doc.Pieces) == 0 || doc.Format != s.Source.Format {
		return 0
	}
	first := transcript.Parse(doc.Format, doc.Pieces[0].Record)
	if !first.Compaction {
		return 0
	}
	if index := slices.IndexFunc(s.Entries, func(entry transcript.Entry) bool { return entry.ID == first.ID }); index >= 0 {
		return index
	}
	return len(s.Records)
}

// recordsWithin counts the records up to an offset in the session's file, inherited ones included.
func (s *Session) recordsWithin(offset int64) (int, error) {
	pieces, err := s.ownPieces()
	count := s.Source.Inherited
	for _, piece := range pieces {
		if offset -= int64(len(piece.Gap) + len(piece.Record)); offset >= 0 {
			count++
		}
	}
	return count, err
}

// stageOrigin lets copies of this session find it, if its first result is among the records from index first on.
func (s *Session) stageOrigin(first int) {
	if s.Source.Session == "" || s.Source.Agent != "" {
		return
	}
	s.stageRewrite(first)
	for index := range s.Entries {
		if origin, found := originOf(s.Entries[index], s.Records[index].Measures); found {
			if index >= first {
				s.staged.batch.SetRef(origin, []byte(s.Name))
			}
			return
		}
	}
}
