package transcript_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript"
)

func TestEveryNameOfARoleIsKnownInAnyCase(t *testing.T) {
	for want, names := range map[transcript.Role][]string{
		transcript.System:    {"system", "developer"},
		transcript.User:      {"user", "human"},
		transcript.Assistant: {"assistant", "ai", "model"},
		transcript.Tool:      {"tool", "function", "toolResult"},
	} {
		for _, name := range names {
			for _, role := range []string{name, strings.ToUpper(name)} {
				blocks := transcript.Parse(transcript.Chat, fmt.Appendf(nil, `{"role":%q,"content":"text"}`, role)).Blocks
				if len(blocks) != 1 || blocks[0].Role != want || blocks[0].Injected {
					t.Errorf("%s: got %+v", role, blocks)
				}
			}
		}
	}
}
