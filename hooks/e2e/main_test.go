//go:build hosts && linux

// Package e2e drives the real agent hosts against a scripted model. Run it through .ci/hosts, which installs them.
//
// The tests run in a network namespace that has loopback alone, and each host
// gets an empty environment, a scratch home and a dummy key.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jevctx/jevctx/objects/testhome"
)

// builtVariable names the binary under test. It is set once the tests are inside the namespace.
const builtVariable = "JEVCTX_TEST_BINARY"

var cache = os.Getenv("JEVCTX_HOSTS_CACHE")

func TestMain(m *testing.M) {
	var err error
	if os.Getenv(builtVariable) == "" {
		err = runIsolated()
	} else if err = raiseLoopback(); err == nil {
		testhome.Main(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

// runIsolated builds jevctx and runs the tests again in namespaces of their own.
func runIsolated() error {
	if cache == "" {
		return errors.New("JEVCTX_HOSTS_CACHE is not set; run '.ci/hosts test'")
	}
	folder, err := os.MkdirTemp("", "jevctx-e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	binary := filepath.Join(folder, "jevctx")
	if output, err := exec.Command("go", "build", "-trimpath", "-o", binary, "../../cmd/jevctx").CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, output)
	}
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env = append(os.Environ(), builtVariable+"="+binary)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return tests.Run()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
