package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

type jevCommands struct {
	Judge judgeCmd `cmd:"" help:"Judge and sweep now, or preview what Jev would be sent."`
	Login loginCmd `cmd:"" help:"Store a key and choose Jev as the judge."`
}

// jevStatus reports Jev's model, latency and fee, a pause, or a key that is not in use.
func jevStatus(_ *env, s *branch.Session, config settings.Settings) ([]fact, error) {
	layers, err := settings.Load()
	if err != nil {
		return nil, err
	}
	fields := map[string]any{"chosen": config.Judge == settings.JudgeJev}
	facts := []fact{{fields: map[string]any{"jev": fields}}}
	add := func(label, field string, value any, text string) {
		fields[field], facts = value, append(facts, fact{label: label, text: text})
	}
	client, err := layers.Jev(config)
	switch login, _ := settings.ReadLogin(); {
	case err != nil:
		add("jev", "error", err.Error(), err.Error())
	case client != nil:
		add("jev", "endpoint", client.BaseURL(), client.Model()+" at "+client.BaseURL())
		if failure, when := client.LastFailure(); failure != nil {
			failure.Paused = client.Ready() != nil
			fields["paused"] = failure.Paused
			add("jev error", "error", failure.Error(), fmt.Sprintf("%v, %s; %s", failure, ago(when), failure.Hint()))
		} else if err := client.Ready(); err != nil {
			add("jev error", "error", err.Error(), err.Error()+"; run 'jevctx login'")
		}
	case config.Judge == settings.JudgeJev:
	case login.Key != "":
		add("jev", "unused_key", true, "a key is stored but not in use; 'jevctx config judge jev' turns Jev on")
	case strings.TrimSpace(os.Getenv(jev.KeyVariable)) != "":
		add("jev", "unused_key", true, jev.KeyVariable+" is set but not in use; 'jevctx login' turns Jev on")
	}
	rounds, err := s.Rounds(settings.JudgeJev)
	if err != nil || len(rounds) == 0 {
		return facts, err
	}
	var total branch.Round
	for _, verdict := range rounds {
		total.Requests += verdict.Round.Requests
		total.InputTokens += verdict.Round.InputTokens
		total.Fee += verdict.Round.Fee
	}
	latest := rounds[0]
	fields["model"], fields["latency_ms"] = latest.Model, latest.Round.LatencyMillis
	fields["requests"], fields["input_tokens"] = total.Requests, total.InputTokens
	add("verdicts", "fee_usd", total.Fee, fmt.Sprintf("by %s: %s, %s tokens, fee %s; the last round took %s",
		latest.Model, counted(total.Requests, "request"), compact(total.InputTokens), feeText(total.Fee), latencyText(latest.Round)))
	return facts, nil
}

// describeVerdicts says in a few words, for log, who gave a commit's verdicts and at what cost.
func describeVerdicts(e *env, ids []objects.ID) (string, error) {
	var first branch.StoredVerdict
	var scores []float64
	subjects := 0
	for _, id := range ids {
		verdict, err := e.repo.ReadVerdict(id)
		if err != nil {
			return "", err
		}
		if verdict.Judge != settings.JudgeJev {
			continue
		}
		if subjects++; verdict.Round != nil {
			first = verdict
		}
		for _, chunk := range verdict.Scores {
			scores = append(scores, chunk.Score)
		}
	}
	if first.Round == nil {
		return "", nil
	}
	did := "answered"
	if len(scores) > 0 {
		did = fmt.Sprintf("scored %s from %.2f to %.2f", counted(subjects, "text"), slices.Min(scores), slices.Max(scores))
	}
	return fmt.Sprintf("%s %s in %s, fee %s", first.Model, did, latencyText(first.Round), feeText(first.Round.Fee)), nil
}

// describeScores gives, for diff, the judge and scores of one verdict, whose id may be zero.
func describeScores(e *env, id objects.ID) (string, error) {
	if id.IsZero() {
		return "", nil
	}
	verdict, err := e.repo.ReadVerdict(id)
	if err != nil {
		return "", err
	}
	const most = 12
	scores := ""
	for _, chunk := range verdict.Scores[:min(len(verdict.Scores), most)] {
		scores += fmt.Sprintf(" %.2f", chunk.Score)
	}
	if len(verdict.Scores) > most {
		scores += fmt.Sprintf(" and %d more", len(verdict.Scores)-most)
	}
	if scores != "" {
		scores = ", scores" + scores
	}
	return fmt.Sprintf("verdict %s: judge %s (%s)%s", id.Short(), verdict.Judge, verdict.Model, scores), nil
}

// feeText shows fees far below a cent.
func feeText(dollars float64) string {
	if dollars > 0 && dollars < 0.0001 {
		return "under $0.0001"
	}
	return fmt.Sprintf("$%.4f", dollars)
}

func latencyText(round *branch.Round) string {
	return (time.Duration(max(1, round.LatencyMillis)) * time.Millisecond).String()
}
