package engine

import (
	"os"
	"testing"

	"github.com/adrg/xdg"
)

// TestMain keeps the settings of whoever runs the tests away from the example.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "jevctx-home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	os.Setenv("XDG_CONFIG_HOME", home)
	xdg.Reload()
	m.Run()
}
