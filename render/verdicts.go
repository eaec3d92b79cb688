package render

import (
	"context"
	"errors"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render/settings"
)

// askJev returns encoded verdicts on the eligible results that have none.
// It must release the store before it waits for the network. Verdicts that come with an error are still stored.
func (e *Engine) askJev(context.Context, Request, *branch.Session, settings.Settings) ([][]byte, error) {
	return nil, errors.New("this build cannot ask Jev")
}
