package transcript

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// callIDs gives every call an id that no other has, and its results the same. The first use of a source's id keeps it.
// fit turns an id into one that the API takes.
func (w *writer) callIDs(fit func(item int, id string) string) []string {
	items := w.Context.Items
	ids := make([]string, len(items))
	running := map[string]string{}
	uses := make(map[string]int, len(ids)/2)
	for i := range items {
		item := &items[i]
		if item.isLaterResult() {
			ids[i] = running[item.CallID]
		}
		if item.Kind != Call {
			continue
		}
		source := cmp.Or(item.CallID, "call")
		preferred := fit(i, source)
		id := preferred
		for uses[id] > 0 {
			uses[preferred]++
			id = fit(i, source+"_"+strconv.Itoa(uses[preferred]))
		}
		uses[id]++
		ids[i] = id
		if result := w.resultOf[i]; result != noResult {
			ids[result] = id
			if items[result].Running {
				running[item.CallID] = id
			}
		}
	}
	return ids
}

// shortenID cuts an id that is too long. A hash of the whole keeps it apart from others that start the same.
func shortenID(id string, maxLength int) string {
	if len(id) <= maxLength {
		return id
	}
	hash := fmt.Sprintf("_%08x", uint32(xxh3.HashString(id)))
	return strings.ToValidUTF8(id[:maxLength-len(hash)], "") + hash
}
