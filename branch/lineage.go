package branch

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/transcript"
)

// This file decides which branch a transcript belongs to, and which branch a new one descends from.

// sessionFor returns the branch of a file that the user named none for. Last is the branch that it went to before.
func (r *Repo) sessionFor(f *wholeFile, last *Session) (*Session, error) {
	if f.isOf(last.Source) && f.continues(last) {
		return last, nil
	}
	name := NameFor(f.Format, f.Meta.Session, f.Meta.Agent)
	if f.Meta.Session == "" {
		name = fitName(stem(f.input.Path))
	}
	s, err := r.Open(name)
	if err != nil {
		return nil, err
	}
	isProxied := s.Source.Requests && f.Meta.Session != ""
	if isProxied || f.continues(s) {
		return s, nil
	}
	// A copy that has gone its own way gets a branch of its own.
	return r.Open(fmt.Sprintf("%s-%06x", name, xxh3.HashString(f.input.Path)>>40))
}

// isOf reports whether the file is of the source's session, as far as it says.
func (f *wholeFile) isOf(source Source) bool {
	return source.Format == f.Format && source.Session == f.Meta.Session && source.Agent == f.Meta.Agent
}

// continues reports whether the file is a later state of a session: its own file, or another that carries on from it.
func (f *wholeFile) continues(s *Session) bool {
	if s.Source.Path == f.input.Path || f.reverts(s) {
		return true
	}
	ids := f.delta.ids
	if isExport := !f.Lines && f.Meta.Session != ""; isExport {
		// Its records change as a turn goes on, so only its length can tell an older one.
		return f.input.Path == "" || f.startIn(s)+len(ids) >= len(s.Records)
	}
	own := s.Records[s.Source.Inherited:]
	for i := range own {
		if i == len(ids) || own[i].ID != ids[i] {
			return false
		}
	}
	return true
}

// startIn returns the index among a session's records at which this copy of its transcript starts.
// An export that starts at a compaction carries on from the records before it.
func (f *wholeFile) startIn(s *Session) int {
	if f.Lines {
		return s.Source.Inherited
	}
	if len(f.Pieces) == 0 || f.Format != s.Source.Format {
		return 0
	}
	first := transcript.Parse(f.Format, f.Pieces[0].Record)
	if !first.Compaction {
		return 0
	}
	if index := indexOfEntry(s.Entries, first.ID); index >= 0 {
		return index
	}
	return len(s.Records)
}

func indexOfEntry(entries []transcript.Entry, id string) int {
	return slices.IndexFunc(entries, func(entry transcript.Entry) bool { return entry.ID == id })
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

// inherit starts a new branch from the session that the file was forked or resumed from, if that is in the store.
func (r *Repo) inherit(ctx context.Context, empty *Session, f *wholeFile) (*Session, error) {
	parent, before, err := r.rewrittenFrom(f.Document)
	if err != nil {
		return nil, err
	}
	f.delta.first = before
	if before == 0 {
		parent, err = r.parentOf(ctx, empty.Name, f)
		if err != nil {
			return nil, err
		}
	}
	if parent.Head.IsZero() || parent.Source.Format != f.Format {
		return empty, nil
	}
	if f.Meta.ParentBytes > 0 {
		f.delta.first, err = recordsWithin(parent, f.Meta.ParentBytes)
		if err != nil {
			return nil, err
		}
	}
	f.delta.op = OpFork
	if parent.Name == empty.Name {
		return parent, nil
	}
	return r.forkAs(empty.Name, parent)
}

// parentOf returns the session that a file was forked from, or an empty one.
func (r *Repo) parentOf(ctx context.Context, fork string, f *wholeFile) (*Session, error) {
	if f.Meta.ParentBytes > 0 {
		// The fork does not copy its history, so its parent must be up to date.
		path, found := hosts.FindSession(f.Format, f.Meta.Parent, f.input.Path)
		if found && !r.importing[path] {
			return r.importParent(ctx, path, "", fork, f)
		}
		return r.Open(NameFor(f.Format, f.Meta.Parent, ""))
	}
	if f.Meta.Session == "" || f.Meta.Agent != "" {
		return r.emptySession(""), nil
	}
	if f.Meta.Parent != "" {
		parent, err := r.Open(NameFor(f.Format, f.Meta.Parent, ""))
		if err != nil || !parent.Head.IsZero() {
			return parent, err
		}
	}
	return r.originalOf(f)
}

// originalOf finds the session that a host copied under a new id, naming no parent. The two have the same first result.
func (r *Repo) originalOf(f *wholeFile) (*Session, error) {
	for _, piece := range f.Pieces {
		o := outlineOf(f.Format, piece.Record)
		ref, found := firstResultRef(&o.entry, o.measures)
		if !found {
			continue
		}
		original, err := r.follow(ref)
		if err != nil || original.Source.Session != f.Meta.Session {
			return original, err
		}
		break
	}
	return r.emptySession(""), nil
}

// importParent imports the file that a fork relies on, to the named branch or else to its own.
// Where a proxy keeps that, it goes to the fork's branch. There it is left unsaved.
func (r *Repo) importParent(ctx context.Context, path, name, fork string, f *wholeFile) (*Session, error) {
	inner := Repo{Store: r.Store, importing: map[string]bool{path: true, f.input.Path: true}}
	maps.Copy(inner.importing, r.importing)
	defer inner.Close()
	// The outer snapshot does not have what is saved here.
	defer r.Close()

	input := Input{Path: path, Bulk: true}
	parent, imported, err := inner.Import(ctx, name, input, Setup{})
	if imported.Proxied {
		parent, _, err = inner.Import(ctx, fork, input, Setup{})
	}
	if err == nil && parent.Name != fork {
		parent, err = inner.Save(ctx, parent)
	}
	if err != nil {
		return nil, fmt.Errorf("import %s, which this session was forked from: %w", path, err)
	}
	return parent.withRepo(r), nil
}

// recordsWithin counts a session's records up to an offset in its file, inherited ones included.
func recordsWithin(s *Session, offset int64) (int, error) {
	pieces, _, err := s.ownPieces()
	if err != nil {
		return 0, err
	}
	count := s.Source.Inherited
	for _, piece := range pieces {
		offset -= int64(len(piece.Gap) + len(piece.Record))
		if offset < 0 {
			break
		}
		count++
	}
	return count, nil
}
