package stream

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAPipeIsReadOnlyIfItHasAWriter(t *testing.T) {
	t.Parallel()
	fed, idle := filepath.Join(t.TempDir(), "fed"), filepath.Join(t.TempDir(), "idle")
	for _, pipe := range []string{fed, idle} {
		if err := syscall.Mkfifo(pipe, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	go func() { _ = os.WriteFile(fed, []byte("text"), 0o600) }()
	if data, err := Read(fed, nil); string(data) != "text" {
		t.Errorf("got %q, %v", data, err)
	}
	for path, cause := range map[string]string{idle: "nothing writes", "/dev/zero": "is a device"} {
		if _, err := Read(path, nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
