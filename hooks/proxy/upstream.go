package proxy

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/objects/atomicfile"
	"github.com/jevctx/jevctx/objects/hint"
)

// The base URLs that clients use unless they are given another.
const (
	anthropicAPI = "https://api.anthropic.com"
	openAIAPI    = "https://api.openai.com/v1"
	chatGPTPath  = "/backend-api/codex"
)

// parseUpstream reads a base URL. Its error does not quote the text, which may hold a password.
func parseUpstream(source, text string) (*url.URL, error) {
	upstream, err := url.Parse(text)
	if err != nil || upstream.Scheme != "http" && upstream.Scheme != "https" || upstream.Hostname() == "" {
		return nil, hint.With(errors.New(source+" is not an http or https URL"), "give the provider's base URL, such as "+openAIAPI)
	}
	return upstream, nil
}

// addFixed opens a route to one upstream.
func (s *Server) addFixed(secret string, upstream *url.URL) string {
	return s.add(secret, upstream.EscapedPath(), func(*http.Request) (*url.URL, error) { return upstream, nil })
}

// Open makes a proxy for one upstream, and returns the base URL that stands in for the upstream's.
// With no address, it takes a free port. A port that is named keeps its URL, so that clients outlast a restart.
func Open(config Config, upstream, address string) (_ *Server, baseURL string, err error) {
	parsed, err := parseUpstream("the upstream", upstream)
	if err != nil {
		return nil, "", err
	}
	s, err := listen(address, newPruner(config))
	if err != nil {
		return nil, "", err
	}
	secret := rand.Text()
	if _, port, _ := net.SplitHostPort(s.listener.Addr().String()); namesPort(address) {
		if err := keepSecret(filepath.Join(config.Store, "hooks", hostName, "path-"+port), &secret); err != nil {
			config.Warn(fmt.Errorf("the base URL will differ after a restart: %w", err))
		}
	}
	return s, s.addFixed(secret, parsed), nil
}

func namesPort(address string) bool {
	_, port := splitAddress(address)
	return port != "" && port != "0"
}

// keepSecret writes a secret to a file, unless that holds one already, which then takes its place.
func keepSecret(path string, secret *string) error {
	if kept, _ := os.ReadFile(path); len(kept) == len(*secret) {
		*secret = string(kept)
		return nil
	}
	return atomicfile.Write(path, []byte(*secret))
}
