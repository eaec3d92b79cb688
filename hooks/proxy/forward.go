package proxy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"github.com/jevctx/jevctx/objects/hint"
)

// forward prunes a request, relays it, and has it stored once the client has the whole response.
func (s *Server) forward(w http.ResponseWriter, r *http.Request, to *url.URL) {
	exchange, err := s.prune(r)
	if err != nil {
		refuse(w, http.StatusBadRequest, err)
		return
	}
	isEdited := exchange != nil && exchange.edited
	markForNextProxy(r, to, isEdited)
	if exchange == nil {
		s.relay(w, r, to, nil)
		return
	}
	offerOnlyKnownEncodings(r.Header)
	s.beginPause(exchange)
	// The client must not wait for the store, so another goroutine records the exchange once it is relayed.
	// The close is deferred because ReverseProxy panics, with http.ErrAbortHandler, when a stream is cut.
	relayed := make(chan struct{})
	defer close(relayed)
	s.recording.Go(func() {
		<-relayed
		defer s.logPanic(exchange)
		reply := exchange.response.reply()
		// The renewal copies the body, so it must come before record, which frees that.
		renewal := renewalOf(exchange, r, to, reply)
		s.record(exchange, reply)
		if renewal != nil {
			s.keepWarm(exchange, renewal)
		}
	})
	s.relay(w, r, to, &exchange.response)
}

// relay sends a request to the upstream and streams the response back. If copied is not nil, it gets a copy.
func (s *Server) relay(w http.ResponseWriter, r *http.Request, to *url.URL, copied *responseCopy) {
	// An upstream may answer while a body that is only passed on is still arriving.
	_ = http.NewResponseController(w).EnableFullDuplex()
	reverse := httputil.ReverseProxy{
		Transport:     s.transport,
		FlushInterval: -1,
		ErrorLog:      silentLogger(),
		Rewrite:       func(request *httputil.ProxyRequest) { readdress(request, to) },
		ModifyResponse: func(response *http.Response) error {
			if _, hasType := response.Header["Content-Type"]; !hasType {
				w.Header()["Content-Type"] = nil // Otherwise Go would guess one.
			}
			if copied != nil {
				copied.watch(response)
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			clientLeft := r.Context().Err() != nil
			if clientLeft {
				return
			}
			err = fmt.Errorf("no answer from %s: %w", to.Host, err)
			s.log.failed(hostOf(r.Header), err)
			refuse(w, http.StatusBadGateway, err)
		},
	}
	reverse.ServeHTTP(w, r)
}

// readdress points a request at the upstream, with the headers that the client gave it.
func readdress(request *httputil.ProxyRequest, to *url.URL) {
	out := request.Out
	out.URL = to
	out.Host = ""
	// ReverseProxy has removed these headers, but the upstream should get what the client sent.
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

// refuse answers with an error that the clients of every provider can show.
func refuse(w http.ResponseWriter, status int, err error) {
	message := "jevctx: " + err.Error()
	if next := hint.Of(err); next != "" {
		message += "; " + next
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{
		"type":  "error",
		"error": map[string]string{"type": "jevctx_error", "message": message},
	})
}
