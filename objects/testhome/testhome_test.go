package testhome

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/adrg/xdg"
)

func TestMain(m *testing.M) {
	// These stand for a developer's own environment.
	os.Setenv("CLAUDE_CONFIG_DIR", "/real/claude")
	os.Setenv("ANTHROPIC_API_KEY", "real")
	os.Setenv("XDG_CONFIG_HOME", "/real/config")
	xdg.Reload()
	Main(m)
}

func TestNothingOfTheUsersIsInReach(t *testing.T) {
	scratch := os.Getenv(homeVariable)
	home, err := os.UserHomeDir()
	if err != nil || scratch == "" {
		t.Fatalf("there is no scratch home: %v", err)
	}
	for _, folder := range []string{home, xdg.ConfigHome, xdg.DataHome, xdg.StateHome} {
		if !strings.HasPrefix(folder, scratch) {
			t.Errorf("%s is outside %s", folder, scratch)
		}
	}
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "ANTHROPIC_API_KEY"} {
		if value := os.Getenv(name); value != "" {
			t.Errorf("%s is still %q", name, value)
		}
	}
}

func TestEveryPackageRunsItsTestsInAScratchHome(t *testing.T) {
	project := os.DirFS("../..")
	usesThisPackage := regexp.MustCompile(`testhome\.(Main|Isolated)\(m\)`)
	isolated := map[string]bool{}
	err := fs.WalkDir(project, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(project, name)
		folder := path.Dir(name)
		isolated[folder] = isolated[folder] || usesThisPackage.Match(source)
		return err
	})
	if err != nil || len(isolated) == 0 {
		t.Fatalf("found no tests: %v", err)
	}
	for folder, is := range isolated {
		if !is && folder != "objects/testhome" {
			t.Errorf("%s needs: func TestMain(m *testing.M) { testhome.Main(m) }", folder)
		}
	}
}
