package ingest

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAFolderYieldsNoFileThatWouldBlock(t *testing.T) {
	file := filepath.Join(t.TempDir(), "chat.jsonl")
	if err := os.WriteFile(file, []byte(`{"role":"user","content":"hi"}`), 0o600); err != nil {
		t.Fatal(err)
	}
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
	if found, err := Find([]string{dir}, false, dir, nil); len(found) != 2 || err != nil {
		t.Errorf("got %v, %v; want the file and the link", found, err)
	}
}
