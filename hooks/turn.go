package hooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/protocol"
	"github.com/jevctx/jevctx/render/sessions"
)

// turn imports the new messages. Jev is asked by another process, so that the user does not wait for it.
func (h *handler) turn(ctx context.Context) (protocol.Answer, error) {
	outcome, err := h.record(ctx)
	if err != nil || outcome.Session.Head.IsZero() {
		return protocol.Answer{}, err
	}
	if err := h.noteTurn(outcome.Session); err != nil {
		return protocol.Answer{}, fmt.Errorf("note the turn for doctor: %w", err)
	}
	var answer protocol.Answer
	// A command hook has no status bar to answer for.
	if h.host.Translate == nil {
		answer.Status = statusLine(outcome)
	}
	// The proxy asks Jev and tidies the store itself.
	if h.isProxied() {
		return answer, nil
	}
	name := outcome.Session.Name
	asksJev := outcome.Settings.AsksJev()
	outcome.Close()
	if asksJev {
		return answer, h.sendDetached(protocol.Event{Kind: protocol.KindJudge, Name: name})
	}
	return answer, h.sessions.Store().Tidy()
}

// judge asks Jev about the branch that the event names.
func (h *handler) judge(ctx context.Context) (protocol.Answer, error) {
	outcome, err := h.sessions.AfterTurn(ctx, sessions.Update{Branch: h.event.Name})
	if err != nil {
		return protocol.Answer{}, err
	}
	h.warn(outcome.Warnings...)
	return protocol.Answer{}, h.sessions.Store().Tidy()
}

// noteTurn tells doctor that the hooks fire. A turn that shortened nothing leaves the earlier evidence standing.
func (h *handler) noteTurn(s *branch.Session) (err error) {
	turn := health.Activity{
		Time:          time.Now().UTC(),
		FellBack:      h.event.FellBackTo != nil,
		ModuleBlocked: h.event.ModuleBlocked,
	}
	if h.event.Edits != nil {
		turn.Edits = *h.event.Edits
	} else {
		turn.Edits, err = storedEdits(s)
	}
	if err != nil {
		return err
	}
	if turn.Edits.Asked == 0 {
		earlier, _ := health.Read[health.Activity](h.store, h.host.Name, health.ActivityFile)
		turn.Edits = earlier.Edits
	}
	return health.Write(h.store, h.host.Name, health.ActivityFile, turn)
}

// storedEdits counts the outputs that a hook replaced, and those that the host then stored with a marker.
// Swept results count as both: one that the host did not store has stopped the sweeps, which doctor reports.
func storedEdits(s *branch.Session) (protocol.Tally, error) {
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
	edits := protocol.Tally{Asked: swept + len(replaced), Applied: swept}
	for _, text := range texts {
		if strings.Contains(text, "[jevctx") {
			edits.Applied++
		}
	}
	return edits, err
}

// sendDetached passes an event to a process that outlives this one and its host.
func (h *handler) sendDetached(event protocol.Event) error {
	binary, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find jevctx's own path: %w", err)
	}
	command := exec.CommandContext(context.Background(), binary, "--store", h.store, "hook", h.host.Name)
	command.SysProcAttr = detached()
	stdin, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return fmt.Errorf("start the %s hook: %w", event.Kind, err)
	}
	return errors.Join(json.NewEncoder(stdin).Encode(event), stdin.Close())
}
