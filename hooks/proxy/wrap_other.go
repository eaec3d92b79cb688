//go:build !linux

package proxy

import "syscall"

func endsWithParent() *syscall.SysProcAttr { return nil }
