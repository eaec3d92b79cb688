package folders_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jevctx/jevctx/branch/internal/folders"
	"github.com/jevctx/jevctx/objects/testhome"
)

func TestLinksAreFollowedOnceAndNeverUpwards(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"root/plain/a", "synced/b", "synced/deep/c", "far/d", "outside"} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		"root/linked": "../synced", "root/same": "../synced", "root/up": "..", "root/file": "../outside",
		"synced/loop": "../root", "synced/deep/on": "../../far", "entrance": "root",
	} {
		testhome.Symlink(t, target, link)
	}
	want := func(enter func(string) bool, want ...string) {
		t.Helper()
		var got []string
		for path, err := range folders.Files("entrance", enter) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, filepath.ToSlash(path)[len("entrance/"):])
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	want(nil, "file", "linked/b", "linked/deep/c", "linked/deep/on/d", "plain/a")
	want(func(name string) bool { return name == "same" }, "file", "same/b", "same/deep/c", "same/deep/on/d")
}
