package branch

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAFolderYieldsNoFileThatWouldBlock(t *testing.T) {
	file := fileOf(t, exchange(0)).Path
	dir := filepath.Dir(file)
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe.jsonl"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(file, filepath.Join(dir, "link.jsonl")); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(filepath.Join(dir, "pipe.jsonl"), filepath.Join(dir, "linked-pipe.jsonl")); err != nil {
		t.Fatal(err)
	}
	if found, err := Gather([]string{dir}, false, dir, nil); len(found) != 2 || err != nil {
		t.Errorf("got %v, %v; want the file and the link", found, err)
	}
}

func TestAPipeIsReadOnlyIfItHasAWriter(t *testing.T) {
	t.Parallel()
	fed, idle := filepath.Join(t.TempDir(), "fed"), filepath.Join(t.TempDir(), "idle")
	for _, pipe := range []string{fed, idle} {
		if err := syscall.Mkfifo(pipe, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	go func() { _ = os.WriteFile(fed, []byte("text"), 0o600) }()
	if data, err := ReadInput(fed, nil); string(data) != "text" {
		t.Errorf("got %q, %v", data, err)
	}
	for path, cause := range map[string]string{idle: "nothing writes", "/dev/zero": "is a device"} {
		if _, err := ReadInput(path, nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
