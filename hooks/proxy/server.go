// Package proxy prunes the requests that an agent sends to its provider.
//
// A [Server] listens on loopback, behind secret paths, and forwards to upstreams that are fixed when it starts.
// It edits nothing but the history in a request's body. Headers are neither stored nor logged, and responses pass as
// they come.
//
// A request takes these steps, each in the file of that name:
//
//   - route: its path says which upstream it is for.
//   - endpoint: its path also says whether it carries a history. Any other request is only forwarded.
//   - conversation: its headers may say which conversation it belongs to.
//   - prune: package sessions turns its body into the one to send, and stores whatever that hides.
//   - forward: it goes to the upstream, and the response streams back.
//   - reply: the usage is read from a copy of the response.
//   - record: that is stored, with the request's new messages.
//   - renew: if the user has asked for it, the request is sent again in a pause, to keep the provider's cache.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/objects/loopback"
	"github.com/jevctx/jevctx/objects/task"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// A Config says where a proxy keeps its conversations, and what it knows of its client.
type Config struct {
	// Store is the store's folder.
	Store string
	// Folder is the working directory. Commands that are run there take the proxy's conversations for the latest.
	Folder string
	// Recall says that the client has the recall tool, even if its requests do not list it.
	Recall bool
	// Warn reports trouble, one call at a time. It is logged for status and doctor as well.
	Warn func(error)
}

// A Server is a proxy on one port.
type Server struct {
	config    Config
	listener  net.Listener
	routes    []route
	transport http.RoundTripper
	sessions  *sessions.Manager
	log       activityLog
	pauses    *pauses
	// recording holds a task for each request that has yet to be stored, or may be renewed.
	recording task.Group
}

// Listen opens a loopback address, or a bare port. With neither, it takes a free port.
// The caller adds routes, and then calls Serve or Close.
func Listen(config Config, address string) (*Server, error) {
	host, port := splitAddress(address)
	if !loopback.IsHost(host) {
		err := fmt.Errorf("cannot listen on %s: the proxy serves only this machine, on loopback", address)
		return nil, hint.With(err, "use an address such as 127.0.0.1:8787")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, hint.With(err, "use a free address such as 127.0.0.1:8787, or leave out --listen to have one chosen")
	}
	options := sessions.Options{ReloadSettings: true, LockTimeout: sessions.HookLockTimeout}
	return &Server{
		config:    config,
		listener:  listener,
		pauses:    newPauses(),
		transport: newTransport(config.Warn),
		sessions:  sessions.New(settings.OpenStore(config.Store), options),
		log:       activityLog{store: config.Store, warn: config.Warn, activity: Activity{Branches: map[string]bool{}}},
	}, nil
}

// splitAddress takes a bare port, or none, to be on 127.0.0.1.
func splitAddress(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	return host, port
}

// Close frees the port of a server that will not serve.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers requests until ctx ends. Those in hand then have the grace period to finish.
// It returns once all that it has seen is stored.
func (s *Server) Serve(ctx context.Context, grace time.Duration) error {
	server := &http.Server{Handler: http.HandlerFunc(s.handle), ErrorLog: silentLogger(), ReadHeaderTimeout: time.Minute}
	ctx, stop := context.WithCancel(ctx)
	var stopping task.Group
	stopping.Go(func() {
		<-ctx.Done()
		s.pauses.stop()
		shutDown(server, grace)
	})
	err := server.Serve(s.listener)
	stop()
	stopping.Wait()

	s.recording.Wait()
	if err := s.sessions.Close(); err != nil {
		s.log.failed(genericHost, fmt.Errorf("close the store: %w", err))
	}
	if !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve on %s: %w", s.listener.Addr(), err)
	}
	return nil
}

// shutDown cuts off the streams that outlast the grace period.
func shutDown(server *http.Server, grace time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		_ = server.Close()
	}
}

// silentLogger is for net/http, whose messages could hold a URL, and would land in the midst of an agent's screen.
func silentLogger() *log.Logger { return log.New(io.Discard, "", 0) }

// handle refuses what must not pass, and forwards the rest.
func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	if isFromWebPage(r) {
		refuse(w, http.StatusForbidden, errors.New("the proxy serves only programs on this machine"))
		return
	}
	route, path, found := s.findRoute(r.URL.EscapedPath())
	if !found {
		refuse(w, http.StatusNotFound, errors.New("use the whole base URL that jevctx gave, with its path"))
		return
	}
	upstream, err := route.upstream(r)
	if err == nil && usesClaudeSubscription(r.Header) {
		err = errSubscription
	}
	if err != nil {
		s.log.failed(hostOf(r.Header), err)
		// Clients take 401 and 403 for a bad login, and retry most other statuses.
		refuse(w, http.StatusBadRequest, err)
		return
	}
	if r.Header.Get("Upgrade") != "" && strings.HasSuffix(path, "/responses") {
		// A WebSocket carries only new items. On this status Codex turns to HTTP, which carries the whole history.
		refuse(w, http.StatusUpgradeRequired, errors.New("send the request over HTTP"))
		return
	}
	s.forward(w, r, target(upstream, path, r.URL.RawQuery))
}

// isFromWebPage spots a page that reaches loopback, which it does under its own host name or with its origin.
func isFromWebPage(r *http.Request) bool {
	_, hasOrigin := r.Header["Origin"]
	host := (&url.URL{Host: r.Host}).Hostname()
	return hasOrigin || !loopback.IsHost(host)
}

var errSubscription = hint.With(
	errors.New("a Claude subscription's login may not pass through a proxy that edits requests"),
	"run 'jevctx install claude', which prunes with no proxy, or use an API key")

func usesClaudeSubscription(header http.Header) bool {
	betas := strings.Join(header.Values("Anthropic-Beta"), ",")
	return strings.Contains(header.Get("Authorization"), "sk-ant-oat") || strings.Contains(betas, "oauth-")
}
