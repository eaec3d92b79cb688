package cost

import (
	"slices"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
)

// toolSearch is the tool by which Claude Code loads a deferred tool.
const toolSearch = "ToolSearch"

// markToolLoads marks the searches that loaded a tool which jevctx had deferred, since they cost what a recall does.
// The plugin lowers its count of what it removes just before such a search's result. Other searches are the host's own.
func markToolLoads(s *branch.Session, recalled []bool) {
	items := s.Items()
	counts := s.Views.Catalogs
	for i := 1; i < len(counts) && len(items) > 0; i++ {
		lowered := counts[i].Tokens < counts[i-1].Tokens
		if summarizedSince := counts[i].Records < items[0].Record; summarizedSince || !lowered {
			continue
		}
		result := slices.IndexFunc(items, func(item branch.Item) bool {
			return item.Record >= counts[i].Records && item.Kind == transcript.Result && item.Tool == toolSearch
		})
		if result < 0 || s.CallOf(result) < 0 {
			continue
		}
		recalled[result] = true
		recalled[s.CallOf(result)] = true
		// In a request, the host follows the result with a line that says so.
		if next := result + 1; next < len(items) && items[next].Record == items[result].Record {
			recalled[next] = recalled[next] || items[next].Kind == transcript.Text
		}
	}
}
