package cost

import (
	"cmp"
	"slices"

	"github.com/jevctx/jevctx/branch/transcript"
)

// A SideRequest is billed, but adds no message to the conversation: an advisor's request, or a compaction that the
// provider made. Pruning may have made it smaller, but it counts the same with and without jevctx.
type SideRequest struct {
	Model *Model
	Usage transcript.Usage
	// Compaction says that the host's compaction followed it.
	Compaction bool
}

// Bill returns the price of the request, in input tokens of its own model.
func (s *SideRequest) Bill() float64 { return s.Model.PriceOfUsage(s.Usage) }

// readSideRequests gives the side requests that a record reports to the request that they belong to.
func (r *requestReader) readSideRequests(entry *transcript.Entry) {
	last := len(r.requests) - 1
	switch {
	case entry.Compaction:
		r.addCompactionRequest()
	case len(entry.SideRequests) == 0:
	case entry.SideRequests[0].IfCompacts:
		r.lastRecorded = &entry.SideRequests[0]
	case last >= 0 && r.requests[last].ID == entry.Request:
		// Each row of a reply repeats them, and a later row may have more.
		r.requests[last].sideRequests = entry.SideRequests
	}
}

// addCompactionRequest counts the usage that Codex recorded last before a compaction, unless that was a reply's.
func (r *requestReader) addCompactionRequest() {
	compaction := r.lastRecorded
	r.lastRecorded = nil
	if compaction == nil {
		return
	}
	for i := len(r.requests) - 1; i >= 0; i-- {
		request := &r.requests[i]
		if request.Usage == compaction.Usage {
			return
		}
		if request.Usage.Billed() > 0 {
			request.sideRequests = append(slices.Clip(request.sideRequests), *compaction)
			return
		}
	}
}

// sideRequestsOf gives each of a request's side requests its model.
func (m *Meter) sideRequestsOf(request *RecordedRequest, own *Model) (priced []SideRequest) {
	for _, side := range request.sideRequests {
		model := own
		if name := cmp.Or(side.Model, request.Model); name != request.Model {
			model = new(m.modelOf(name, request.Provider, nil))
		}
		priced = append(priced, SideRequest{Model: model, Usage: side.Usage, Compaction: side.IfCompacts})
	}
	return priced
}
