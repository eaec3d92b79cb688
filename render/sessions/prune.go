package sessions

import (
	"context"
	"errors"
	"slices"
)

// Pruned is a request as it should be sent.
type Pruned struct {
	Body []byte
	// Edited says that the body differs from the request's.
	Edited bool
	// Failure is why nothing new could be decided. The body then has the last view.
	Failure error
	// Warnings are failures that did not affect the body.
	Warnings []error
}

// Prune is [Manager.Prepare] for a caller that will not see the reply. It takes the request as answered, and saves it.
func (m *Manager) Prune(ctx context.Context, r Request) (Pruned, error) {
	p, likely, err := m.readRequest(r)
	if err != nil {
		return Pruned{}, err
	}
	// This caller never says when a turn ends, so Jev is asked now.
	p.trigger.asksJev = true
	if err := p.prepare(ctx, r, likely); err != nil {
		return Pruned{}, err
	}
	pruned := Pruned{
		Body:     slices.Concat(p.Start, p.Rest),
		Edited:   len(p.Start) > 0,
		Failure:  p.Failure,
		Warnings: p.Warnings,
	}
	// A failure here loses nothing: the next request only knows less about the provider's cache.
	noteErr := p.Note(ctx, Reply{Answered: true})
	saveErr := p.Save(ctx)
	if err := errors.Join(noteErr, saveErr); err != nil && pruned.Failure == nil {
		pruned.Warnings = append(pruned.Warnings, err)
	}
	return pruned, nil
}
