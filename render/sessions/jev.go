package sessions

import (
	"context"
	"fmt"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/relevance"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
	"github.com/jevctx/jevctx/render/settings"
)

// askJev returns encoded verdicts on the eligible texts that have none. Verdicts that come with an error are sound.
func (a *advance) askJev(ctx context.Context) ([][]byte, error) {
	client, err := a.layers.Jev(a.Settings)
	if err != nil {
		return nil, err
	}
	reach := relevance.NeverAsked
	if a.trigger == onDemand {
		reach = reachOnDemand(a.again)
		if err := client.Resume(); err != nil {
			return nil, fmt.Errorf("end Jev's pause: %w", err)
		}
	}
	round, err := newRound(client, a.Session, a.Settings, reach)
	if err != nil || round == nil {
		return nil, err
	}
	// The store is not held open while Jev is asked.
	a.repo.Close()
	verdicts, failure := round.Ask(ctx, a.Settings.Threshold)

	encoded := make([][]byte, len(verdicts))
	for i := range verdicts {
		encoded[i], err = verdicts[i].Encode()
		if err != nil {
			return nil, fmt.Errorf("encode Jev's verdict: %w", err)
		}
	}
	return encoded, failure
}

// PreviewJev returns the bodies of the requests that judging a session would send, and where to.
// It connects to nothing, and works before Jev is chosen.
func (m *Manager) PreviewJev(s *branch.Session, config settings.Settings, again bool) ([][]byte, string, error) {
	connection, err := m.options.Layers.JevConfig(config)
	if err != nil {
		return nil, "", err
	}
	client, err := jev.New(connection)
	if err != nil {
		return nil, "", err
	}
	round, err := newRound(client, s, config, reachOnDemand(again))
	if err != nil || round == nil {
		return nil, client.BaseURL(), err
	}
	bodies, err := round.Preview()
	return bodies, client.BaseURL(), err
}

// reachOnDemand says what to ask about when the user wants a judgement now. Only then are refused texts tried again.
func reachOnDemand(again bool) relevance.Reach {
	if again {
		return relevance.All
	}
	return relevance.Unscored
}

func newRound(client *jev.Client, s *branch.Session, config settings.Settings, reach relevance.Reach) (*relevance.Round, error) {
	eligible, err := plan.Judgeable(render.DecidedView(s), config, reach == relevance.All)
	if err != nil {
		return nil, fmt.Errorf("list the texts for Jev to score: %w", err)
	}
	return relevance.NewRound(client, s, eligible, reach)
}
