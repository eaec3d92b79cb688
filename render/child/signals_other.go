//go:build !unix

package child

import (
	"io"
	"os"
)

// The console gives Ctrl-C to the command itself. Catching it lets jevctx live to finish its work.
var forwardedSignals = []os.Signal{os.Interrupt}

func typedAt(io.Reader, *os.Process, os.Signal) bool { return true }
