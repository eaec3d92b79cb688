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
func (a *updateRun) askJev(ctx context.Context) ([][]byte, error) {
	config := a.outcome.Settings
	client, err := a.layers.Jev(config)
	if err != nil {
		return nil, err
	}
	if a.trigger.force == plan.OnRequest {
		if err := client.Resume(); err != nil {
			return nil, err
		}
	}
	round, err := newRound(client, a.outcome.Session, config, a.trigger.reach)
	if err != nil || round == nil {
		return nil, err
	}
	// The store is not held open while Jev is asked.
	a.repo.Close()
	verdicts, failure := round.Ask(ctx, config.Threshold)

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
	layers, err := m.layers(nil)
	if err != nil {
		return nil, "", err
	}
	connection, err := layers.JevConfig(config)
	if err != nil {
		return nil, "", err
	}
	client, err := jev.New(connection)
	if err != nil {
		return nil, "", err
	}
	reach := relevance.Unscored
	if again {
		reach = relevance.All
	}
	round, err := newRound(client, s, config, reach)
	if err != nil || round == nil {
		return nil, client.BaseURL(), err
	}
	bodies, err := round.Preview()
	return bodies, client.BaseURL(), err
}

func newRound(
	client *jev.Client, s *branch.Session, config settings.Settings, reach relevance.Reach,
) (*relevance.Round, error) {
	eligible, err := plan.Judgeable(render.DecidedView(s), config, reach == relevance.All)
	if err != nil {
		return nil, fmt.Errorf("list the texts for Jev to score: %w", err)
	}
	return relevance.NewRound(client, s, eligible, reach)
}
