//go:build !unix

package render

import "os"

// The console gives Ctrl-C to the command itself. Catching it lets jevctx live to show the output.
var forwardedSignals = []os.Signal{os.Interrupt}
