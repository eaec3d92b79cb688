package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/jevctx/jevctx/render/cost"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// A renewal is a request to Claude, changed so that it reads the prompt cache and puts nothing out. That starts the
// cache's lifetime anew, so a session that goes on after a pause is spared writing its whole context again.
//
// It holds the client's key, so it is kept in memory alone, and only until it has been sent for the last time.
type renewal struct {
	to       *url.URL
	header   http.Header
	body     []byte
	lifetime time.Duration
}

// renewalTimeout ends a renewal that gets no answer.
const renewalTimeout = time.Minute

func wantsRenewals(config settings.Settings) bool {
	return config.KeepWarm && config.Mode == settings.ModeOn
}

// beginPause ends the renewals of the conversation's last request, and allows this one's if the user wants them.
func (s *Server) beginPause(x *exchange) {
	branch := x.prepared.Branch()
	if x.request.Side || branch == "" {
		return
	}
	s.pauses.end(branch)
	if wantsRenewals(x.prepared.Settings) && x.endpoint.renewAt != "" {
		x.pause = s.pauses.begin(branch)
	}
}

// renewalOf returns nil for a request whose cache cannot be renewed, or is not worth it.
func renewalOf(x *exchange, r *http.Request, to *url.URL, reply sessions.Reply) *renewal {
	// A subagent that has made its report is seldom asked again.
	isOver := x.request.Source.Agent != "" && reply.EndsTurn
	if x.pause == nil || !reply.Answered || isOver {
		return nil
	}
	body := slices.Concat(x.prepared.Start, x.prepared.Rest)
	config := x.prepared.Settings
	model := cost.Lookup(cmp.Or(config.Model, gjson.GetBytes(body, "model").Str, x.request.Model), "")
	model.UsePricesOf(config)
	cached := cacheRead(reply) + gjson.GetBytes(reply.Usage, "cache_creation_input_tokens").Float()
	if !model.WorthRenewing(cached) || demandsOutput(body) {
		return nil
	}

	// The body is known to be an object, so these edits cannot fail.
	body, _ = sjson.SetBytes(body, "max_tokens", 0)
	body, _ = sjson.DeleteBytes(body, "stream")
	unstreamed := *to
	unstreamed.Path = strings.TrimSuffix(to.Path, x.endpoint.suffix) + x.endpoint.renewAt
	unstreamed.RawPath = strings.TrimSuffix(to.RawPath, x.endpoint.suffix) + x.endpoint.renewAt
	header := r.Header.Clone()
	header.Set("Accept", "application/json")
	header.Del("Content-Encoding")
	header.Del("Idempotency-Key")
	return &renewal{&unstreamed, header, body, cmp.Or(config.CacheTTL, cacheLifetime(body))}
}

func cacheRead(reply sessions.Reply) float64 {
	return gjson.GetBytes(reply.Usage, "cache_read_input_tokens").Float()
}

// demandsOutput reports whether a request has a field that Anthropic refuses beside a max_tokens of 0.
// To take the field out would change what is cached.
func demandsOutput(body []byte) bool {
	request := gjson.ParseBytes(body)
	hasThinkingBudget := request.Get("thinking.type").Str == "enabled"
	forcesTool := slices.Contains([]string{"any", "tool"}, request.Get("tool_choice.type").Str)
	forcesText := request.Get("output_config.format").IsObject() || request.Get("compaction").IsObject()
	return hasThinkingBudget || forcesTool || forcesText
}

// cacheLifetime returns the shortest lifetime that a request's cache markers ask for.
func cacheLifetime(body []byte) time.Duration {
	markers := regexp.MustCompile(`"cache_control"\s*:\s*\{[^}]*\}`).FindAll(body, -1)
	isShort := func(marker []byte) bool { return !bytes.Contains(marker, []byte(`"1h"`)) }
	if len(markers) == 0 || slices.ContainsFunc(markers, isShort) {
		return 5 * time.Minute
	}
	return time.Hour
}

// keepWarm renews a request's cache each time that it is about to expire, until the pause ends or has been too long.
func (s *Server) keepWarm(x *exchange, r *renewal) {
	// The lifetime runs from a request's start, however long its reply takes.
	lastUsed := x.sent
	for range cost.MostRenewals {
		due := lastUsed.Add(cost.RenewalInterval(r.lifetime))
		if !s.pauses.wait(x.pause, due, lastUsed.Add(r.lifetime)) || !s.stillWantsRenewals(x.prepared.Branch()) {
			return
		}
		lastUsed = time.Now()
		if err := s.renew(x, r, lastUsed); err != nil {
			s.log.failed(x.request.Source.Host, fmt.Errorf("keep the cache warm: %w", err))
			return
		}
	}
}

func (s *Server) stillWantsRenewals(branch string) bool {
	current, err := s.sessions.Current(branch)
	if err != nil {
		return false
	}
	defer current.Close()
	return wantsRenewals(current.Settings)
}

// renew sends a renewal and stores what it cost. The agent's next request neither waits for it nor cuts it off.
func (s *Server) renew(x *exchange, r *renewal, now time.Time) error {
	ctx, cancel := context.WithTimeout(s.pauses.serving, renewalTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "/", bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	request.Header = r.header
	var response responseCopy
	s.relay(noClient{}, request, r.to, &response)

	reply := response.reply()
	if reply.Usage != nil {
		if err := x.prepared.NoteRenewal(context.Background(), now, reply.Usage); err != nil {
			return fmt.Errorf("store the renewal: %w", err)
		}
	}
	switch {
	case s.pauses.serving.Err() != nil:
		return nil
	case response.status == 0:
		return errors.New("the renewal got no answer")
	case !reply.Answered:
		return fmt.Errorf("the upstream answered the renewal with status %d", response.status)
	case cacheRead(reply) == 0:
		return errors.New("the renewal read nothing from the cache")
	}
	return nil
}

// noClient takes the response to a request that the proxy has made itself.
type noClient struct{}

func (noClient) Header() http.Header            { return http.Header{} }
func (noClient) WriteHeader(int)                {}
func (noClient) Write(data []byte) (int, error) { return len(data), nil }
