package engine

import (
	"bytes"
	"context"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/render/plan"
)

// Prune returns a conversation as it should be sent next. The body is a request to Anthropic's Messages API or to OpenAI's
// Responses or Chat Completions API, or a bare list of their messages. It comes back in the same shape, with the same bytes
// wherever nothing is hidden. Pass the whole, unpruned history each time, under the same name.
//
// All that is hidden is durably stored first. If the store cannot be written, the earlier decisions still apply.
func (e *Engine) Prune(ctx context.Context, name string, body []byte) ([]byte, error) {
	outcome, err := e.advanceOrKeep(ctx, Request{
		Branch: name, Input: &branch.Input{Data: body}, Trigger: BeforeRequest, Host: "api", Conditions: plan.Conditions{Now: time.Now()},
	})
	if err != nil {
		return nil, err
	}
	defer outcome.Close()
	var pruned bytes.Buffer
	err = outcome.View().Write(&pruned, transcript.AsSpliced)
	return pruned.Bytes(), err
}
