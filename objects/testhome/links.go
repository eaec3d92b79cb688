package testhome

import (
	"os"
	"runtime"
	"testing"
)

// Symlink makes a symbolic link. It skips the test where Windows makes none: without a privilege, or under Wine,
// which reports success all the same.
func Symlink(t testing.TB, target, link string) {
	t.Helper()
	err := os.Symlink(target, link)
	if err == nil {
		_, err = os.Readlink(link)
	}
	if err != nil && runtime.GOOS == "windows" {
		t.Skipf("this system makes no links: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
