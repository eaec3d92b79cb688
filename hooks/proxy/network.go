package proxy

import "net/http"

// newTransport returns the way to the upstreams.
func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Otherwise Go would ask for gzip on the client's behalf, and unpack the answer.
	transport.DisableCompression = true
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return transport
}
