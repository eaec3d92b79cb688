package wrap

import "syscall"

// endsWithParent ends a command whose wrapper is killed. It would otherwise wait for its proxy for ever.
func endsWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
