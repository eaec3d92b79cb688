package proxy

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/sessions"
)

// claudeCall names a conversation's branch as an import of its transcript would, so that the session is one branch.
func claudeCall(session string, header http.Header) sessions.Call {
	agent := header.Get("X-Claude-Code-Agent-Id")
	call := sessions.Call{Source: branch.Source{Host: hosts.Claude.Name, Session: session, Agent: agent}}
	// A forked session names no parent.
	call.FindParent = true
	name := branch.NameFor(transcript.Claude, session, agent)
	switch header.Get("X-Claude-Code-Request-Class") {
	case "main", "subagent":
		call.Branch = name
	case "":
		// Side requests carry the session's id too, so only the content can tell them apart.
		call.Prefix = name
	default:
		call.Branch = name
		call.Side = true
	}
	return call
}

// pluginGrace is how long replies may go on after the plugin has turned to another route.
const pluginGrace = 30 * time.Second

// ServePlugin is the private proxy of Claude Code's plugin. It passes its base URL to ready, and serves until
// stdin ends, as that does even when the host is killed. An empty upstream is Anthropic's API.
//
// It fails if a request gets no answer before any has had one. The host may reach its provider in a way that
// the proxy does not know, so the plugin then sends requests direct.
func ServePlugin(ctx context.Context, config Config, upstream string, stdin io.Reader, ready func(string) error) error {
	parsed, err := ParseUpstream("ANTHROPIC_BASE_URL", cmp.Or(upstream, AnthropicAPI))
	if err != nil {
		return err
	}
	s, err := Listen(config, "")
	if err != nil {
		return err
	}
	defer s.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	trial := &trialTransport{RoundTripper: s.transport, giveUp: stop}
	s.transport = trial
	if err := ready(s.Route(parsed)); err != nil {
		return fmt.Errorf("print the base URL: %w", err)
	}
	// Nothing here can panic, and a read of stdin cannot be interrupted, so this is not waited for.
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, stdin)
	}()
	if err := s.Serve(ctx, pluginGrace); err != nil {
		return err
	}
	if failure := trial.failure.Load(); failure != nil {
		return fmt.Errorf("no answer from %s: %w", parsed.Host, *failure)
	}
	return nil
}

// A trialTransport gives up if a request fails before the upstream has ever answered.
type trialTransport struct {
	http.RoundTripper
	giveUp   func()
	answered atomic.Bool
	failure  atomic.Pointer[error]
}

func (t *trialTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(r)
	clientLeft := r.Context().Err() != nil
	switch {
	case err == nil:
		t.answered.Store(true)
	case !clientLeft && !t.answered.Load():
		t.failure.Store(&err)
		t.giveUp()
	}
	return response, err
}
