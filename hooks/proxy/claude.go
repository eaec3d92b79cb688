package proxy

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/sessions"
)

// claudeRequest names a conversation's branch as an import of its transcript would, so that the session is one branch.
func claudeRequest(session string, header http.Header) sessions.Request {
	agent := header.Get("X-Claude-Code-Agent-Id")
	request := sessions.Request{Source: branch.Source{Host: hosts.Claude.Name, Session: session, Agent: agent}}
	// A forked session names no parent.
	request.FindParent = true
	name := branch.NameFor(transcript.Claude, session, agent)
	switch header.Get("X-Claude-Code-Request-Class") {
	case "main", "subagent":
		request.Branch = name
	case "":
		// Side requests carry the session's id too, so only the content can tell them apart.
		request.Prefix = name
	default:
		request.Branch = name
		request.Side = true
	}
	return request
}

// pluginGrace is how long replies may go on after the plugin has turned to another route.
const pluginGrace = 30 * time.Second

// A Plugin is Claude Code's plugin, for which a private proxy runs.
type Plugin struct {
	Destination Destination
	// LastURL is the base URL of the proxy that this one replaces, if any. The host may retry a request there.
	LastURL string
	// Stdin ends when the plugin has no more use for the proxy, or the host has ended in any way.
	Stdin io.Reader
	// Tell gives the plugin a line: first the base URL, and later perhaps "unreachable: " and a cause.
	Tell func(line string)
}

// ServePlugin runs a plugin's private proxy.
func ServePlugin(ctx context.Context, config Config, plugin Plugin) error {
	path, upstream, err := plugin.Destination.route()
	if err != nil {
		return err
	}
	s, secret, err := listenInPlaceOf(config, plugin.LastURL)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s.transport = &trialTransport{RoundTripper: s.transport, giveUp: func(cause error) {
		plugin.Tell("unreachable: " + cause.Error())
		<-ctx.Done()
	}}
	plugin.Tell(s.addRoute(secret, path, upstream))
	// Nothing here can panic, and a read of stdin cannot be interrupted, so this is not waited for.
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, plugin.Stdin)
	}()
	return s.Serve(ctx, pluginGrace)
}

// listenInPlaceOf takes over an earlier proxy's port and secret if that port is free, and otherwise new ones.
func listenInPlaceOf(config Config, lastURL string) (_ *Server, secret string, _ error) {
	fresh := rand.Text()
	if last, err := url.Parse(lastURL); err == nil {
		secret, _, _ = strings.Cut(strings.TrimPrefix(last.Path, "/"), "/")
		if len(secret) == len(fresh) {
			if s, err := Listen(config, last.Host); err == nil {
				return s, secret, nil
			}
		}
	}
	s, err := Listen(config, "")
	return s, fresh, err
}

// A trialTransport gives up if a request fails before the upstream has ever answered.
// The host may reach its provider in a way that the proxy does not know, and must then go direct.
type trialTransport struct {
	http.RoundTripper
	// giveUp returns once the plugin has pointed the host elsewhere.
	giveUp   func(cause error)
	answered atomic.Bool
}

func (t *trialTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(r)
	if err == nil {
		t.answered.Store(true)
	}
	if clientLeft := r.Context().Err() != nil; clientLeft || t.answered.Load() {
		return response, err
	}
	t.giveUp(fmt.Errorf("no answer from %s: %w", r.URL.Host, err))
	// The host reads its base URL again after a broken connection, but not after an error status.
	panic(http.ErrAbortHandler)
}
