package proxy

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/jevctx/jevctx/objects/hint"
)

// The base URLs that clients use unless they are given another.
const (
	AnthropicAPI = "https://api.anthropic.com"
	OpenAIAPI    = "https://api.openai.com/v1"
)

// A route leads from a base URL of the proxy's to an upstream's.
type route struct {
	// prefix is the base URL's path: a secret, and then the path that clients expect of the upstream.
	prefix   string
	upstream UpstreamFunc
}

// An UpstreamFunc returns the base URL that a request is for, or why the request is declined.
type UpstreamFunc func(*http.Request) (*url.URL, error)

// ParseUpstream reads a base URL. Its error names the source and not the text, which may hold a password.
func ParseUpstream(source, text string) (*url.URL, error) {
	upstream, err := url.Parse(text)
	if err != nil || !isWebURL(upstream) {
		err := errors.New(source + " is not an http or https URL")
		return nil, hint.With(err, "give the provider's base URL, such as "+OpenAIAPI)
	}
	return upstream, nil
}

func isWebURL(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

// Route opens a route to one upstream, and returns the base URL that stands in for the upstream's.
// All routes must be opened before the server starts.
func (s *Server) Route(upstream *url.URL) string {
	return s.RouteFunc(upstream.EscapedPath(), always(upstream))
}

// RouteFunc opens a route whose upstream depends on the request. The base URL that it returns ends in path.
func (s *Server) RouteFunc(path string, upstream UpstreamFunc) string {
	return s.addRoute(rand.Text(), path, upstream)
}

func always(upstream *url.URL) UpstreamFunc {
	return func(*http.Request) (*url.URL, error) { return upstream, nil }
}

func (s *Server) addRoute(secret, path string, upstream UpstreamFunc) (baseURL string) {
	prefix := "/" + secret + strings.TrimRight(path, "/")
	s.routes = append(s.routes, route{prefix, upstream})
	return "http://" + s.listener.Addr().String() + prefix
}

// findRoute returns the route of a path, and what follows the route's prefix.
func (s *Server) findRoute(path string) (_ route, rest string, found bool) {
	for _, route := range s.routes {
		length := min(len(route.prefix), len(path))
		hasPrefix := subtle.ConstantTimeCompare([]byte(path[:length]), []byte(route.prefix)) == 1
		rest := path[length:]
		if hasPrefix && (rest == "" || rest[0] == '/') {
			return route, rest, true
		}
	}
	return route{}, "", false
}

// target returns an upstream's URL for an escaped path and a query, which stay as the client spelled them.
func target(upstream *url.URL, path, query string) *url.URL {
	// Vercel's SDK adds the version only if it sees Anthropic's own address.
	lacksVersion := !strings.HasPrefix(path, "/v1/") && !strings.HasPrefix(path, "/api/")
	if lacksVersion && upstream.String() == AnthropicAPI {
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
