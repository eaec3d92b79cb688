//go:build !linux

package wrap

import "syscall"

func endsWithParent() *syscall.SysProcAttr { return nil }
