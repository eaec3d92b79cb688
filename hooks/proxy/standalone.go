package proxy

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/objects/atomicfile"
)

// Open makes a proxy for one upstream, and returns the base URL that stands in for the upstream's.
// With no address, it takes a free port. A port that is named keeps its URL, so that clients outlast a restart.
func Open(config Config, upstream, address string) (_ *Server, baseURL string, err error) {
	parsed, err := ParseUpstream("the upstream", upstream)
	if err != nil {
		return nil, "", err
	}
	s, err := Listen(config, address)
	if err != nil {
		return nil, "", err
	}
	if _, port := splitAddress(address); port == "" || port == "0" {
		return s, s.Route(parsed), nil
	}
	_, port := splitAddress(s.listener.Addr().String())
	secret, err := lastingSecret(filepath.Join(health.Folder(config.Store, genericHost), "path-"+port))
	if err != nil {
		config.Warn(fmt.Errorf("the base URL will differ after a restart: %w", err))
	}
	return s, s.addRoute(secret, parsed.EscapedPath(), always(parsed)), nil
}

// lastingSecret returns the secret in a file, or writes a new one there. The secret can be used despite an error.
func lastingSecret(path string) (string, error) {
	secret := rand.Text()
	if kept, _ := os.ReadFile(path); len(kept) == len(secret) {
		return string(kept), nil
	}
	return secret, atomicfile.Write(path, []byte(secret))
}
