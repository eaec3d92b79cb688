package settings

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge"
	"github.com/jevctx/jevctx/judge/local"
	"github.com/jevctx/jevctx/judge/relevance"
)

// JudgeOf returns the judge that the settings choose for a session. Jev works with a local judge too.
// A caller that judges often passes the same one each time, since it remembers the texts that it has parsed.
func (s Settings) JudgeOf(session *branch.Session, warm *local.Judge) judge.Judge {
	if warm == nil {
		warm = new(local.Judge)
	}
	if s.Judge == JudgeJev {
		return relevance.Judge{Session: session, Local: warm}
	}
	return warm
}
