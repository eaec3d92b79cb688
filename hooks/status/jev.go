package status

import (
	"fmt"
	"os"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/settings"
)

// addJev reports Jev's model, latency and fee, a pause, or a key that is not in use.
func (st *Status) addJev(s *branch.Session, config settings.Settings, layers settings.Layers) error {
	fields := map[string]any{"chosen": config.Judge == settings.JudgeJev}
	st.Fields["jev"] = fields
	add := func(label, field string, value any, text string) {
		fields[field] = value
		st.Add(label, text, nil)
	}
	client, err := layers.Jev(config)
	login, _ := settings.ReadLogin()
	switch {
	case err != nil:
		add("jev", "error", err.Error(), err.Error())
	case client != nil:
		add("jev", "endpoint", client.BaseURL(), client.Model()+" at "+client.BaseURL())
		if failure, when := client.LastFailure(); failure != nil {
			failure.Paused = client.Ready() != nil
			fields["paused"] = failure.Paused
			add("jev error", "error", failure.Error(), fmt.Sprintf("%v, %s; %s", failure, display.Ago(when), failure.Hint()))
		} else if err := client.Ready(); err != nil {
			add("jev error", "error", err.Error(), err.Error()+"; run 'jevctx login'")
		}
	case config.Judge == settings.JudgeJev:
	case login.Key != "":
		add("jev", "unused_key", true, "a key is stored but not in use; 'jevctx config judge jev' turns Jev on")
	case strings.TrimSpace(os.Getenv(jev.KeyVariable)) != "":
		add("jev", "unused_key", true, jev.KeyVariable+" is set but not in use; 'jevctx login' turns Jev on")
	}
	return st.addRounds(s, fields)
}

// addRounds sums up the session's questions to Jev.
func (st *Status) addRounds(s *branch.Session, fields map[string]any) error {
	rounds, err := s.Rounds(settings.JudgeJev)
	if err != nil {
		return fmt.Errorf("read Jev's verdicts: %w", err)
	}
	if len(rounds) == 0 {
		return nil
	}
	var total branch.Round
	for _, verdict := range rounds {
		total.Requests += verdict.Round.Requests
		total.InputTokens += verdict.Round.InputTokens
		total.Fee += verdict.Round.Fee
	}
	latest := rounds[0]
	fields["model"] = latest.Model
	fields["latency_ms"] = latest.Round.LatencyMillis
	fields["requests"] = total.Requests
	fields["input_tokens"] = total.InputTokens
	fields["fee_usd"] = total.Fee
	text := fmt.Sprintf("by %s: %s, %s tokens, fee %s; the last round took %s",
		latest.Model, display.Counted(total.Requests, "request"), display.Compact(total.InputTokens),
		display.Dollars(total.Fee), display.Millis(latest.Round.LatencyMillis))
	st.Add("verdicts", text, nil)
	return nil
}
