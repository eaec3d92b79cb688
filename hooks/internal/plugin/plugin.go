// Package plugin holds the JavaScript that the hosts' plugins share.
package plugin

import "embed"

// Scripts are installed beside each host's own.
//
//go:embed *.js
var Scripts embed.FS
