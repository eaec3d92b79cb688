// Package loopback tells this machine's own addresses from the network's.
package loopback

import "net/netip"

// IsHost reports whether a host name, without a port or brackets, is on loopback. It looks nothing up.
func IsHost(host string) bool {
	if host == "localhost" {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}
