package sessions

import (
	"context"
	"errors"
	"slices"
)

// Pruned is a request as it should be sent.
type Pruned struct {
	Body []byte
	// Edited says that the body differs from the call's.
	Edited bool
	// Failure is why nothing new could be decided. The body then has the last view.
	Failure error
	// Warnings are failures that did not affect the body.
	Warnings []error
}

// Prune is [Manager.Send] for a caller that will not see the reply. It takes the request as answered, and saves it.
func (m *Manager) Prune(ctx context.Context, c Call) (Pruned, error) {
	s, likely, err := m.newSending(c)
	if err != nil {
		return Pruned{}, err
	}
	// This caller never says when a turn ends, so Jev is asked now.
	s.trigger.asksJev = true
	if err := s.send(ctx, c, likely); err != nil {
		return Pruned{}, err
	}
	pruned := Pruned{
		Body:     slices.Concat(s.Start, s.Rest),
		Edited:   len(s.Start) > 0,
		Failure:  s.Failure,
		Warnings: s.Warnings,
	}
	// A failure here loses nothing: the next call only knows less about the provider's cache.
	noteErr := s.Note(ctx, Reply{Answered: true})
	saveErr := s.Save(ctx)
	if err := errors.Join(noteErr, saveErr); err != nil && pruned.Failure == nil {
		pruned.Warnings = append(pruned.Warnings, err)
	}
	return pruned, nil
}
