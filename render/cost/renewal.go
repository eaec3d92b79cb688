package cost

import "time"

// A renewal sends the last request again just before its cache expires, for the price of a read.
// If the session then goes on, it is spared writing the whole context again.
const (
	// MostRenewals is how many renewals one pause gets. A pause that outlasts two tends to outlast many more.
	MostRenewals = 2
	// smallestRenewed is the fewest input tokens that are worth a renewal. Most of a smaller request is the system
	// prompt and tools, which other sessions often keep cached.
	smallestRenewed = 30_000
	// renewalMargin leaves a renewal the time to reach the provider.
	renewalMargin = 30 * time.Second
)

// RenewalInterval returns how long after a request, or after its last renewal, the next renewal is due.
// The lifetime is that of the request's cache.
func RenewalInterval(lifetime time.Duration) time.Duration {
	return lifetime - min(renewalMargin, lifetime/10)
}

// CanRenew reports whether renewals can pay with this model. Only Claude documents a request that puts nothing out.
func (m *Model) CanRenew() bool {
	return m.family == claudeFamily && MostRenewals*m.ReadPrice < m.WritePrice-m.ReadPrice
}

// WorthRenewing reports whether the cache of a request with so many input tokens should be renewed in a pause.
func (m *Model) WorthRenewing(input float64) bool { return m.CanRenew() && input >= smallestRenewed }
