package proxy

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"

	"github.com/jevctx/jevctx/objects/loopback"
)

// Two proxies form a chain when one's upstream is the other, as when a wrapped agent runs wrap itself.
// Only the first prunes and stores. The second would take the markers for the history, and store them over it.

// viaMark is the Via header with which the first proxy tells the second to leave a request alone.
const viaMark = "1.1 jevctx"

func cameThroughProxy(r *http.Request) bool {
	return strings.Contains(strings.Join(r.Header.Values("Via"), ","), viaMark)
}

// markForNextProxy sets or clears the mark. Proxies listen only on loopback, so no other upstream is sent it.
// An edited request is marked for any upstream there, which may be a gateway with a proxy behind it.
func markForNextProxy(r *http.Request, to *url.URL, edited bool) {
	switch {
	case loopback.IsHost(to.Hostname()) && (edited || startsWithSecret(to.Path)):
		if !cameThroughProxy(r) {
			r.Header.Add("Via", viaMark)
		}
	case r.Header.Get("Via") == viaMark:
		r.Header.Del("Via")
	}
}

// startsWithSecret reports whether a path starts as a route's does, with what [rand.Text] returns.
func startsWithSecret(path string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return len(first) == len(rand.Text()) && strings.Trim(first, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}
