package hooks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/sessions"
)

// largestRestore is about the most that Claude Code lets one result hold. A longer log stays pruned.
const largestRestore = 100 << 10

// sweep plans again, now that the transcript is whole, and returns what the host must change in its history.
func (h *handler) sweep(ctx context.Context) (protocol.Answer, error) {
	_, isWhole, err := h.recordThroughRow(ctx, transcriptLag)
	if err != nil || !isWhole {
		return protocol.Answer{}, err
	}
	outcome, err := h.planRequest(ctx, nil)
	if err != nil {
		return protocol.Answer{}, err
	}
	return h.rewriteFor(outcome)
}

// pendingEdits are what the history that a host holds lacks of a view. They are keyed by the index of an item.
type pendingEdits struct {
	// results holds the texts that results should have.
	results map[int]string
	// thinking lists the blocks that a decision has dropped.
	thinking []int
}

func (p pendingEdits) isEmpty() bool { return len(p.results) == 0 && len(p.thinking) == 0 }

func (h *handler) pendingEdits(view *render.View) (pendingEdits, error) {
	pending := pendingEdits{results: map[int]string{}}
	items := view.Session.Items()
	for i := range items {
		item := &items[i]
		isDroppedThinking := item.Kind == transcript.Thinking && view.Decision(item).Action == branch.Drop
		if item.Kind != transcript.Result && !isDroppedThinking {
			continue
		}
		held, holds := view.Session.Held(item)
		if !holds {
			continue
		}
		if isDroppedThinking {
			pending.thinking = append(pending.thinking, i)
			continue
		}
		text, differs, err := h.textInPlaceOf(held.ID, view, i)
		if err != nil {
			return pending, fmt.Errorf("read the result of %s: %w", item.CallID, err)
		}
		if differs {
			pending.results[i] = text
		}
	}
	return pending, nil
}

// textInPlaceOf returns the text that a view gives a result, unless that is the text which the host holds.
func (h *handler) textInPlaceOf(held objects.ID, view *render.View, result int) (_ string, differs bool, _ error) {
	s := view.Session
	item := &s.Items()[result]
	decision := view.Decision(item)
	isNew := func(text string) bool { return objects.SumText(text) != held }
	if decision.Action == branch.Shorten {
		return decision.Shown, isNew(decision.Shown), nil
	}
	if output, wasPruned := s.Replaced(item); wasPruned && decision.Action == branch.Expand {
		log, err := h.sessions.Recall(output.ID.String())
		if err != nil {
			return "", false, err
		}
		if len(log) <= largestRestore {
			// The host holds only valid text.
			log = strings.ToValidUTF8(log, "\uFFFD")
			return log, isNew(log), nil
		}
	}
	if held == item.ID {
		return "", false, nil
	}
	original, err := s.Texts(result)
	if err != nil {
		return "", false, err
	}
	return original[0], true, nil
}

// rewriteFor returns the edits that bring the host's history up to an outcome's view, with a line for the user.
func (h *handler) rewriteFor(outcome *sessions.Outcome) (protocol.Answer, error) {
	s := outcome.Session
	pending, err := h.pendingEdits(outcome.View())
	if err != nil || pending.isEmpty() {
		return protocol.Answer{}, err
	}
	// Where thinking is bound, it all goes with the first new text, since a gap in it would be refused.
	allThinkingGoes := len(pending.results) > 0 && cost.Binds(s)
	view := &protocol.View{Version: s.Views.Version, Results: map[string]string{}}
	items := s.Items()
	keys := resultKeys(items)
	var notice rewriteNotice
	for i := range items {
		held, holds := s.Held(&items[i])
		if !holds {
			continue
		}
		row := &s.Entries[held.Record]
		isRowOfThinking := held.Kind == transcript.Thinking && len(row.Blocks) == 1
		if text, changes := pending.results[i]; changes {
			view.Results[keys[i]] = text
			notice.addResult(held.Tokens, branch.EstimateTokens(text))
		} else if isRowOfThinking && (allThinkingGoes || slices.Contains(pending.thinking, i)) {
			view.DropRows = append(view.DropRows, row.ID)
			notice.dropsThinking = true
		}
	}
	return protocol.Answer{View: view, Text: notice.line(outcome)}, nil
}

// A rewriteNotice sums up a rewrite for the user.
type rewriteNotice struct {
	shortened, restored int
	dropsThinking       bool
}

func (n *rewriteNotice) addResult(oldSize, newSize int) {
	if newSize < oldSize {
		n.shortened++
	} else {
		n.restored++
	}
}

func (n *rewriteNotice) line(outcome *sessions.Outcome) string {
	var done []string
	if n.shortened > 0 {
		done = append(done, "shortened "+display.Counted(n.shortened, "old result"))
	}
	if n.restored > 0 {
		done = append(done, "brought back "+display.Counted(n.restored, "result"))
	}
	if n.dropsThinking {
		done = append(done, "dropped earlier thinking")
	}
	line := strings.Join(done, " and ")
	// What an earlier command decided has been told with its sizes then.
	if len(outcome.Plan.Changes) == 0 {
		return fmt.Sprintf("%s; the request is now %s tokens", line, display.Compact(outcome.View().Measure().After))
	}
	line += ", " + outcome.Size.String()
	if _, why, given := strings.Cut(outcome.Plan.Reason, ": "); given {
		line += ", because " + why + ". See /jev diff."
	}
	return line
}
