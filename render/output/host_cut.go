package output

import (
	"fmt"
	"strings"

	"github.com/jevctx/jevctx/branch/hosts"
)

// hostCut returns a marker for a result that the host has cut without saving the rest, or else nothing.
// Claude Code does that to a failing command's output, whose last lines may then not be its real ending.
func (r Result) hostCut() (marker string) {
	if r.Host != hosts.Claude.Name || !r.Failed || r.Saved != "" {
		return ""
	}
	number := 0
	for line := range strings.Lines(r.Text) {
		number++
		if strings.HasPrefix(line, "... [") && strings.Contains(line, " truncated] ...") {
			marker = fmt.Sprintf("[jevctx: Claude Code had already cut this output at line %d, and may have cut its end. "+
				"To see all of it, send it to a file.]", number)
		}
	}
	return marker
}
