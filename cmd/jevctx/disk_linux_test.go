package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// onSmallDisk runs the test again in a namespace of its own, where it may mount a small disk for the store.
func onSmallDisk(t *testing.T, test func(r *rig, remount func(flags uintptr, size int))) {
	const inside = "JEVCTX_TEST_IN_NAMESPACE"
	if os.Getenv(inside) == "" {
		self, _ := os.Executable()
		again := exec.Command(self, "-test.v", "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), inside+"=1")
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		output, err := again.CombinedOutput()
		if _, failed := errors.AsType[*exec.ExitError](err); failed {
			t.Fatalf("%s", output)
		} else if err != nil || strings.Contains(string(output), "--- SKIP") {
			t.Skipf("mounting is not allowed here: %v %s", err, output)
		}
		return
	}
	r := newRig(t)
	disk := filepath.Join(r.dir, "disk")
	r.store = filepath.Join(disk, "store")
	r.check(os.Mkdir(disk, 0o700))
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=64m"); err != nil {
		t.Skip(err)
	}
	defer func() { r.check(syscall.Unmount(disk, 0)) }()
	test(r, func(flags uintptr, room int) {
		var stat syscall.Statfs_t
		r.check(syscall.Statfs(disk, &stat))
		size := int(stat.Blocks-stat.Bfree)*int(stat.Bsize) + room
		r.check(syscall.Mount("", disk, "", syscall.MS_REMOUNT|flags, fmt.Sprint("size=", size)))
	})
}

// wantWritesRefused checks each kind of writer on a store that cannot take what it brings.
func (r *rig) wantWritesRefused(cause string) {
	r.Helper()
	path := r.write("large", sampleSession(2, 400))
	r.wantClearError(r.try("", "import", path), cause)
	r.wantClearError(r.try("", "gc"), cause)
	if message := r.requestHook(path).Get("error").Str; !strings.Contains(message, cause) {
		r.Errorf("the hook said %q", message)
	}
	// The longer log is streamed to disk before it is written to the store.
	for _, log := range []string{sampleLog(2, 20_000), sampleLog(2, 50_000)} {
		if got := r.try("", "prune", r.write("log", log)); !got.ok || got.stdout != log || !strings.Contains(got.stderr, cause) {
			r.Errorf("prune did not pass its input through: %s", got.stderr)
		}
	}
}

func TestADiskThatFillsLosesNothing(t *testing.T) {
	onSmallDisk(t, func(r *rig, remount func(uintptr, int)) {
		owed := ledger{{"export", "s"}: sampleSession(1, 400)}
		r.must("import", r.write("session", sampleSession(1, 400)), "--branch", "s")
		for _, room := range []int{0, 4 << 10, 60 << 10} {
			remount(0, room)
			r.wantWritesRefused("no space left")
			r.must("fsck")
			owed.verify(r)
		}
		// There is room for the import, but not for the index that would follow it.
		remount(0, 1<<20)
		r.must("import", r.write("many", manyMessages(0)), "--branch", "many")
		remount(0, 64<<20)
		r.must("gc")
		r.must("fsck")
		owed[[2]string{"export", "many"}] = manyMessages(0)
		owed.verify(r)
	})
}

func TestAReadOnlyStoreCanBeRead(t *testing.T) {
	onSmallDisk(t, func(r *rig, remount func(uintptr, int)) {
		r.must("import", r.write("many", manyMessages(0)), "--branch", "many")
		remount(syscall.MS_RDONLY, 1<<20)
		r.wantWritesRefused("read-only")
		r.must("fsck")
		r.must("gc", "--dry-run")
		ledger{{"export", "many"}: manyMessages(0)}.verify(r)
	})
}
