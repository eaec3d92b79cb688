package branch

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch/transcript"
)

// Held returns a live item as the host now holds it. That is a copy if the host has rewritten its history since
// the item was made. If the host left the item out then, held is false.
func (s *Session) Held(item *Item) (_ Item, held bool) {
	rewrites := s.Context().Rewrites
	if len(rewrites) == 0 || item.Record > rewrites[len(rewrites)-1].Boundary {
		return *item, true
	}
	return s.CopyIn(rewrites[len(rewrites)-1], item)
}

// CopyIn returns the copy that a rewrite made of an earlier item, if it made one.
func (s *Session) CopyIn(rewrite transcript.Rewrite, item *Item) (_ Item, copied bool) {
	record, copied := rewrite.Copies[item.Record]
	block := s.blockOf(&item.Item, 0)
	if !copied || block < 0 || block >= len(s.Entries[record].Blocks) {
		return Item{}, false
	}
	return Item{Item: transcript.Item{Block: s.Entries[record].Blocks[block], Record: record}, Measure: s.Records[record].Measures[block]}, true
}

// rewriteRef is the look-up ref of the session in which a rewrite's boundary has this id.
func rewriteRef(boundary string) string {
	return fmt.Sprintf("%s%016x", originRefs, xxh3.HashString(boundary))
}

// stageRewrite lets forks find the session, through the rewrites among the records from index first on.
// A fork's file starts at the newest, so only this session has the originals.
func (s *Session) stageRewrite(first int) {
	if s.Source.Format != transcript.Claude {
		return
	}
	for _, rewrite := range s.Context().Rewrites {
		if slices.Max(slices.Collect(maps.Values(rewrite.Copies))) >= first {
			s.staged.batch.SetRef(rewriteRef(s.Entries[rewrite.Boundary].ID), []byte(s.Name))
		}
	}
}

// rewrittenFrom returns the session in whose rewrite a transcript starts, and how many of its records come before that.
// The count is zero if there is no such session.
func (r *Repo) rewrittenFrom(doc transcript.Document) (parent *Session, before int, err error) {
	if doc.Format != transcript.Claude {
		return nil, 0, nil
	}
	for _, piece := range doc.Pieces {
		first := transcript.Parse(doc.Format, piece.Record)
		if first.ID == "" {
			continue
		}
		if !first.Compaction {
			break
		}
		if parent, err = r.follow(rewriteRef(first.ID)); err != nil {
			return nil, 0, err
		}
		return parent, max(0, slices.IndexFunc(parent.Entries, func(entry transcript.Entry) bool { return entry.ID == first.ID })), nil
	}
	return nil, 0, nil
}
