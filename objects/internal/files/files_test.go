package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestAnOpenFileCanBeDeletedAndStillRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := openDeletable(path, os.O_RDONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	got, removed := make([]byte, 4), os.Remove(path)
	if _, err := file.ReadAt(got, 0); removed != nil || err != nil || string(got) != "text" || file.Name() != path {
		t.Errorf("read %q from %s: %v, %v", got, file.Name(), removed, err)
	}
	// Older versions of Windows, and Wine, keep the name until the file is closed.
	_ = file.Close()
	if _, err := openDeletable(path, os.O_RDONLY, 0); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening it again = %v", err)
	}
}
