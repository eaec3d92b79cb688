package branch

import "github.com/jevctx/jevctx/branch/transcript"

// Held returns a live item as the host now holds it. That is a copy if the host has rewritten its history since
// the item was made. If the host left the item out then, held is false.
func (s *Session) Held(item *Item) (_ Item, held bool) {
	rewrites := s.resolve().context.Rewrites
	if len(rewrites) == 0 {
		return *item, true
	}
	latest := rewrites[len(rewrites)-1]
	if item.Record > latest.Boundary {
		return *item, true
	}
	return s.CopyIn(latest, item)
}

// CopyIn returns the copy that a rewrite made of an earlier item, if it made one.
func (s *Session) CopyIn(rewrite transcript.Rewrite, item *Item) (_ Item, copied bool) {
	record, copied := rewrite.Copies[item.Record]
	block := blockOf(&s.Entries[item.Record], &item.Item, 0)
	if !copied || block < 0 || block >= len(s.Entries[record].Blocks) {
		return Item{}, false
	}
	return s.itemAt(record, block), true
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
		parent, err = r.follow(rewriteRef(first.ID))
		if err != nil {
			return nil, 0, err
		}
		return parent, max(0, indexOfEntry(parent.Entries, first.ID)), nil
	}
	return nil, 0, nil
}
