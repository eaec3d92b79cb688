// Package proxy prunes the requests that an agent sends to its provider.
//
// A [Server] listens on loopback, behind a secret path, and forwards to upstreams that are fixed when it starts.
// It edits nothing but the history in a request's body. Headers are neither stored nor logged, and responses pass as they come.
package proxy

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/jevctx/jevctx/objects/hint"
)

// A Server is a proxy on one port.
type Server struct {
	pruner    *pruner
	listener  net.Listener
	http      http.Server
	transport http.RoundTripper
	routes    []route
	// recording counts the requests that have yet to be stored.
	recording sync.WaitGroup
}

// A route leads from a base URL of the proxy's to an upstream's.
type route struct {
	// prefix is the base URL's path: a secret, and then the path that clients expect of the upstream.
	prefix string
	// upstream returns the base URL for a request, or why the request is declined.
	upstream func(*http.Request) (*url.URL, error)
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

func listen(address string, p *pruner) (*Server, error) {
	host, port := splitAddress(address)
	if !isLoopback(host) {
		return nil, hint.With(fmt.Errorf("cannot listen on %s: the proxy serves only this machine, on loopback", address), "use an address such as 127.0.0.1:8787")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, hint.With(err, "use a free address such as 127.0.0.1:8787, or leave out --listen to have one chosen")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Otherwise Go would ask for gzip on the client's behalf, and unpack the answer.
	transport.DisableCompression, transport.MaxIdleConnsPerHost = true, transport.MaxIdleConns
	s := &Server{pruner: p, listener: listener, transport: transport}
	s.http.Handler, s.http.ErrorLog, s.http.ReadHeaderTimeout = http.HandlerFunc(s.handle), silent(), time.Minute
	return s, nil
}

// silent is a logger for net/http, whose messages could hold a URL, and would land in the midst of an agent's screen.
func silent() *log.Logger { return log.New(io.Discard, "", 0) }

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// add opens a route and returns its base URL. All routes are added before the server starts.
func (s *Server) add(secret, path string, upstream func(*http.Request) (*url.URL, error)) string {
	prefix := "/" + secret + strings.TrimRight(path, "/")
	s.routes = append(s.routes, route{prefix, upstream})
	return "http://" + s.listener.Addr().String() + prefix
}

// Serve answers requests until ctx ends. It then gives those in hand some time to finish.
func (s *Server) Serve(ctx context.Context, grace time.Duration) error {
	ctx, stop := context.WithCancel(ctx)
	ended := make(chan error)
	go func() {
		err := s.http.Serve(s.listener)
		stop()
		ended <- err
	}()
	<-ctx.Done()
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if s.http.Shutdown(ending) != nil {
		_ = s.http.Close() // Only the streams that outlast the grace are left.
	}
	s.recording.Wait()
	s.pruner.close()
	if err := <-ended; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	// A web page can reach loopback too, under its own host name or with its origin.
	if _, fromPage := r.Header["Origin"]; fromPage || !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
		refuse(w, http.StatusForbidden, errors.New("the proxy serves only programs on this machine"))
		return
	}
	route, path, found := s.find(r.URL.EscapedPath())
	if !found {
		refuse(w, http.StatusNotFound, errors.New("use the whole base URL that jevctx gave, with its path"))
		return
	}
	upstream, err := route.upstream(r)
	if err == nil && usesClaudeSubscription(r.Header) {
		err = errSubscription
	}
	switch {
	case err != nil:
		s.pruner.failed(r.Header, err)
		// Clients take 401 and 403 for a bad login, and retry most other statuses.
		refuse(w, http.StatusBadRequest, err)
	case r.Header.Get("Upgrade") != "" && strings.HasSuffix(path, "/responses"):
		// A WebSocket carries only new items. On this status Codex turns to HTTP at once, which carries the whole history.
		refuse(w, http.StatusUpgradeRequired, errors.New("send the request over HTTP"))
	default:
		s.forward(w, r, target(upstream, path, r.URL.RawQuery))
	}
}

// find returns the route of a path, and what follows the route's prefix.
func (s *Server) find(path string) (_ route, rest string, found bool) {
	for _, route := range s.routes {
		length := min(len(route.prefix), len(path))
		if rest := path[length:]; subtle.ConstantTimeCompare([]byte(path[:length]), []byte(route.prefix)) == 1 && (rest == "" || rest[0] == '/') {
			return route, rest, true
		}
	}
	return route{}, "", false
}

// target returns an upstream's URL for an escaped path and a query, which stay as the client spelled them.
func target(upstream *url.URL, path, query string) *url.URL {
	// Vercel's SDK adds the version only if it sees Anthropic's own address.
	if upstream.String() == anthropicAPI && !strings.HasPrefix(path, "/v1/") && !strings.HasPrefix(path, "/api/") {
		path = "/v1" + path
	}
	joined := *upstream
	joined.RawPath = strings.TrimRight(upstream.EscapedPath(), "/") + path
	joined.Path, _ = url.PathUnescape(joined.RawPath) // Both halves come from EscapedPath.
	if joined.RawQuery != "" && query != "" {
		joined.RawQuery += "&"
	}
	joined.RawQuery += query
	return &joined
}

func (s *Server) forward(w http.ResponseWriter, r *http.Request, to *url.URL) {
	answered, err := s.prune(r)
	if err != nil {
		refuse(w, http.StatusBadRequest, fmt.Errorf("read the request: %w", err))
		return
	}
	var copied responseCopy
	if answered != nil {
		s.recording.Add(1)
		// The client must not wait for the store.
		defer func() {
			go func() {
				defer s.recording.Done()
				answered(copied.read())
			}()
		}()
	}
	// An upstream may answer while a body that is only passed on is still arriving.
	_ = http.NewResponseController(w).EnableFullDuplex()
	reverse := httputil.ReverseProxy{
		Transport: s.transport, FlushInterval: -1, ErrorLog: silent(),
		Rewrite: func(request *httputil.ProxyRequest) { address(request, to) },
		ModifyResponse: func(response *http.Response) error {
			if _, typed := response.Header["Content-Type"]; !typed {
				w.Header()["Content-Type"] = nil // or Go would guess one
			}
			if answered != nil {
				copied.watch(response)
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if r.Context().Err() == nil {
				err = fmt.Errorf("no answer from %s: %w", to.Host, err)
				s.pruner.failed(r.Header, err)
				refuse(w, http.StatusBadGateway, err)
			}
		},
	}
	reverse.ServeHTTP(w, r)
}

// address points a request at the upstream, with the headers that the client gave it.
func address(request *httputil.ProxyRequest, to *url.URL) {
	out := request.Out
	out.URL, out.Host = to, ""
	for name, values := range request.In.Header {
		if name == "Forwarded" || strings.HasPrefix(name, "X-Forwarded-") {
			out.Header[name] = values
		}
	}
	if to.User != nil && out.Header.Get("Authorization") == "" {
		password, _ := to.User.Password()
		out.SetBasicAuth(to.User.Username(), password)
	}
}

// refuse answers with an error that the clients of both Anthropic and OpenAI can show.
func refuse(w http.ResponseWriter, status int, err error) {
	message := "jevctx: " + err.Error()
	if next := hint.Of(err); next != "" {
		message += "; " + next
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"type": "error", "error": map[string]string{"type": "jevctx_error", "message": message}})
}

var errSubscription = hint.With(errors.New("a Claude subscription's login may not pass through a proxy that edits requests"),
	"run 'jevctx install claude', which prunes with no proxy, or use an API key")

func usesClaudeSubscription(header http.Header) bool {
	return strings.Contains(header.Get("Authorization"), "sk-ant-oat") || strings.Contains(strings.Join(header.Values("Anthropic-Beta"), ","), "oauth-")
}
