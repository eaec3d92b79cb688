package proxy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jevctx/jevctx/render/sessions"
)

// saveDelay lets a loop that never pauses send its next request before the disk is written to.
const saveDelay = 10 * time.Millisecond

// record stores a request's new messages, and what came of it.
func (s *Server) record(x *exchange, reply sessions.Reply) {
	host := x.request.Source.Host
	newlyPruned := reply.Answered && x.prepared.Changed
	s.log.answered(host, x.prepared.Branch(), x.response.status, newlyPruned)

	ctx := context.Background()
	noteErr := x.prepared.Note(ctx, reply)
	x.body.release()
	time.Sleep(saveDelay)
	saveErr := x.prepared.Save(ctx)
	// A store that failed before the request has been reported already.
	err := errors.Join(noteErr, saveErr)
	if err != nil && x.prepared.Failure == nil {
		s.log.failed(host, fmt.Errorf("store the request: %w", err))
	}
}

// logPanic keeps a panic in the work that follows a response from ending the proxy. It must be deferred.
func (s *Server) logPanic(x *exchange) {
	if cause := recover(); cause != nil {
		s.log.failed(x.request.Source.Host, fmt.Errorf("internal error: %v", cause))
	}
}
