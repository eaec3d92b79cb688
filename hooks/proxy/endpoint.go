package proxy

import (
	"net/http"
	"strings"
)

// An endpoint is a call that carries a history.
type endpoint struct {
	// suffix ends the call's path, whatever the base URL.
	suffix string
	// side says that the call sends the history without moving the conversation on.
	side bool
}

var endpoints = []endpoint{
	{suffix: "/messages"},
	{suffix: "/responses"},
	{suffix: "/chat/completions"},
	{suffix: "/messages/count_tokens", side: true},
	{suffix: "/responses/input_tokens", side: true},
	{suffix: "/responses/compact", side: true},
}

func endpointOf(r *http.Request) (_ endpoint, found bool) {
	for _, endpoint := range endpoints {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, endpoint.suffix) {
			return endpoint, true
		}
	}
	return endpoint{}, false
}
