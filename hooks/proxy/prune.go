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
	request  sessions.Request
	body     *requestBody
	prepared *sessions.Prepared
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
	request, inConversation := identify(r.Header)
	if !carriesHistory || !inConversation {
		return nil, nil
	}
	s.log.requested()
	if cameThroughProxy(r) {
		return nil, nil
	}
	if isSigned(r) {
		s.log.passedUnpruned(request.Source.Host, errSigned)
		return nil, nil
	}
	body, err := readBody(r)
	if err != nil {
		return nil, fmt.Errorf("read the request: %w", err)
	}
	request.Side = request.Side || endpoint.side
	request.Model = endpoint.modelIn(r.URL.Path)
	request.Recall = s.config.Recall
	request.Source.Folder = s.config.Folder
	prepared, err := s.prepare(request, body)
	if err != nil {
		// What is not understood goes as it came, for the upstream to judge.
		if !errors.Is(err, errNoHistory) {
			s.log.passedUnpruned(request.Source.Host, err)
		}
		return nil, nil
	}
	if prepared.Failure != nil {
		s.log.failed(request.Source.Host, fmt.Errorf("nothing new is hidden: %w", prepared.Failure))
	}
	edited := len(prepared.Start) > 0
	if edited {
		body.replace(r, prepared.Start, prepared.Rest)
	}
	return &exchange{endpoint: endpoint, request: request, body: body, prepared: prepared, edited: edited, sent: time.Now()}, nil
}

// prepare decides what the upstream is to see of a body. What it decides is stored even if the client hangs up.
func (s *Server) prepare(request sessions.Request, body *requestBody) (_ *sessions.Prepared, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	request.Body, err = body.decoded()
	if err != nil {
		return nil, fmt.Errorf("decode its body: %w", err)
	}
	if request.Source.Host == hosts.Claude.Name && !request.Side {
		request.FullOutput = func(_, result string) []byte { return claude.SavedOutput(request.Source.Session, result) }
	}
	prepared, err := s.sessions.Prepare(context.Background(), request)
	if err != nil && lacksHistory(request.Body) {
		return nil, errNoHistory
	}
	return prepared, err
}

// errNoHistory is no failure: there is nothing to prune in a lone prompt, or in another API's call on the same path.
var errNoHistory = errors.New("it has no list of messages")

func lacksHistory(body []byte) bool {
	lists := gjson.GetManyBytes(body, "messages", "input", "contents")
	return gjson.ValidBytes(body) && !slices.ContainsFunc(lists, gjson.Result.IsArray)
}
