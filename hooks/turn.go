package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// turn imports the new messages. Jev is asked by another process, so that the user does not wait for it.
func (h *handler) turn(ctx context.Context, event protocol.Event) (protocol.Answer, error) {
	outcome, err := h.advance(ctx, event, h.sessions.Record)
	if err != nil || outcome.Session.Head.IsZero() {
		return protocol.Answer{}, err
	}
	if event.Edits == nil {
		if event.Edits, err = storedEdits(outcome.Session); err != nil {
			return protocol.Answer{}, err
		}
	}
	if err := h.noteTurn(event); err != nil {
		return protocol.Answer{}, err
	}
	answer := protocol.Answer{Status: statusLine(outcome)}
	// The proxy asks Jev and tidies the store itself.
	if isProxied(event) {
		return answer, nil
	}
	outcome.Session.Repo().Close()
	if outcome.Settings.Judge == settings.JudgeJev && outcome.Settings.Mode != settings.ModeOff {
		return answer, h.sendDetached(protocol.Event{Kind: protocol.KindJudge, Name: outcome.Session.Name})
	}
	return answer, h.Repo.Store.Tidy()
}

func (h *handler) judge(ctx context.Context, event protocol.Event) error {
	outcome, err := h.sessions.AfterTurn(ctx, sessions.Update{Branch: event.Name})
	if err != nil {
		return err
	}
	h.warn(protocol.KindJudge, outcome.Warnings...)
	return h.Repo.Store.Tidy()
}

// storedEdits counts the outputs that a hook replaced, and those that the host then stored with a marker.
// Swept results count as both: one that the host did not store has stopped the sweeps, which doctor reports.
func storedEdits(s *branch.Session) (*protocol.Tally, error) {
	var replaced []branch.Item
	swept := 0
	for _, item := range s.Items() {
		if held, holds := s.Held(&item); holds && held.ID != item.ID {
			swept++
		} else if _, found := s.Replaced(&item); found && s.Decisions[item.Key()].Action != branch.Expand {
			replaced = append(replaced, item)
		}
	}
	texts, err := s.TextsOf(replaced)
	edits := &protocol.Tally{Asked: swept + len(replaced), Applied: swept}
	for _, text := range texts {
		if strings.Contains(text, "[jevctx") {
			edits.Applied++
		}
	}
	return edits, err
}

// noteTurn tells doctor that the hooks fire. A turn that shortened nothing leaves the earlier evidence standing.
func (h *handler) noteTurn(event protocol.Event) error {
	store := h.Repo.Store.Dir()
	turn := health.Activity{
		Time:          time.Now().UTC(),
		Edits:         *event.Edits,
		FellBack:      event.FellBackTo != nil,
		ModuleBlocked: event.ModuleBlocked,
	}
	if turn.Edits.Asked == 0 {
		earlier, _ := health.Read[health.Activity](store, h.Host.Name, health.ActivityFile)
		turn.Edits = earlier.Edits
	}
	return health.Write(store, h.Host.Name, health.ActivityFile, turn)
}

// self returns a command that runs this binary on the same store.
func (h *handler) self(ctx context.Context, args ...string) (*exec.Cmd, error) {
	binary, err := os.Executable()
	return exec.CommandContext(ctx, binary, append([]string{"--store", h.Repo.Store.Dir()}, args...)...), err
}

// sendDetached passes an event to a process that outlives this one and its host.
func (h *handler) sendDetached(event protocol.Event) error {
	command, err := h.self(context.Background(), "hook", h.Host.Name)
	if err != nil {
		return err
	}
	command.SysProcAttr = detached()
	stdin, err := command.StdinPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(stdin).Encode(event), stdin.Close())
}
