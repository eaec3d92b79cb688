package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/render/sessions"
)

// An exchange is a request of a conversation, and the response to it.
type exchange struct {
	endpoint endpoint
	call     sessions.Call
	body     *requestBody
	sending  *sessions.Sending
	// edited says that the upstream gets another body than the client sent.
	edited   bool
	sent     time.Time
	response responseCopy
	// pause ends with the conversation's next request. It is nil unless the cache may be kept warm until then.
	pause context.Context
}

// prune gives a request the body that is to be sent. It returns nil for a request that only passes through.
// It fails only if the body cannot be read. After any other trouble the request still goes, since the proxy is the
// agent's only way to its model.
func (s *Server) prune(r *http.Request) (*exchange, error) {
	endpoint, carriesHistory := endpointOf(r)
	call, inConversation := identify(r.Header)
	if !carriesHistory || !inConversation {
		return nil, nil
	}
	s.log.requested()
	if cameThroughProxy(r) {
		return nil, nil
	}
	if isSigned(r) {
		s.log.passedUnpruned(call.Source.Host, errSigned)
		return nil, nil
	}
	body, err := readBody(r)
	if err != nil {
		return nil, fmt.Errorf("read the request: %w", err)
	}
	call.Side = call.Side || endpoint.side
	call.Model = endpoint.modelIn(r.URL.Path)
	call.Recall = s.config.Recall
	call.Source.Folder = s.config.Folder
	sending, err := s.prepare(call, body)
	if err != nil {
		// What is not understood goes as it came, for the upstream to judge.
		if !errors.Is(err, errNoHistory) {
			s.log.passedUnpruned(call.Source.Host, err)
		}
		return nil, nil
	}
	if sending.Failure != nil {
		s.log.failed(call.Source.Host, fmt.Errorf("nothing new is hidden: %w", sending.Failure))
	}
	edited := len(sending.Start) > 0
	if edited {
		body.replace(r, sending.Start, sending.Rest)
	}
	return &exchange{endpoint: endpoint, call: call, body: body, sending: sending, edited: edited, sent: time.Now()}, nil
}

// prepare decides what the upstream is to see of a body. What it decides is stored even if the client hangs up.
func (s *Server) prepare(call sessions.Call, body *requestBody) (_ *sessions.Sending, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	call.Body, err = body.decoded()
	if err != nil {
		return nil, fmt.Errorf("decode its body: %w", err)
	}
	if call.Source.Host == hosts.Claude.Name && !call.Side {
		call.FullOutputs = claude.SavedOutputs(call.Source.Session, call.Body)
	}
	sending, err := s.sessions.Send(context.Background(), call)
	if err != nil && lacksHistory(call.Body) {
		return nil, errNoHistory
	}
	return sending, err
}

// errNoHistory is no failure: there is nothing to prune in a lone prompt, or in another API's call on the same path.
var errNoHistory = errors.New("it has no list of messages")

func lacksHistory(body []byte) bool {
	lists := gjson.GetManyBytes(body, "messages", "input", "contents")
	return gjson.ValidBytes(body) && !slices.ContainsFunc(lists, gjson.Result.IsArray)
}
