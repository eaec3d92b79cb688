package cost

import "slices"

// Overhead returns the tokens that a request holds besides the session's items: the system prompt, the tools, and
// whatever the host adds. It is what the last recorded request held beyond its items, or else [Meter.Prefix].
func (m *Meter) Overhead() float64 {
	start := len(m.session.Entries)
	for start > 0 && !replacesHistory(m.session, start-1) {
		start--
	}
	requests := slices.DeleteFunc(m.Requests(), func(e Entry) bool {
		return e.Record < start || e.Renewal || e.Usage.Input() == 0
	})
	if len(requests) == 0 {
		return m.Prefix
	}
	l := ledger{Meter: m}
	p := l.newPart(m.session)
	l.addPart(p, requests)
	sent := p.stored
	if l.maySendView() && !p.unapplied {
		sent = p.view
	}
	return max(0, float64(requests[len(requests)-1].Usage.Input())-sent.total())
}
