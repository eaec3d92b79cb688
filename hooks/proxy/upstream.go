package proxy

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/atomicfile"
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
		return nil, objects.WithHint(errors.New(source+" is not an http or https URL"), "give the provider's base URL, such as "+openAIAPI)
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
		if secret, err = keptSecret(filepath.Join(config.Store, "hooks", hostName, "path-"+port), secret); err != nil {
			return nil, "", errors.Join(err, s.listener.Close())
		}
	}
	return s, s.addFixed(secret, parsed), nil
}

func namesPort(address string) bool {
	_, port := splitAddress(address)
	return port != "" && port != "0"
}

// keptSecret returns the secret in a file, which it first writes if there is none.
func keptSecret(path, fresh string) (string, error) {
	kept, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(kept) != len(fresh) {
		return fresh, atomicfile.Write(path, []byte(fresh))
	}
	return string(kept), err
}
