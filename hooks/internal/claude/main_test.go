package claude

import (
	"testing"

	"github.com/jevctx/jevctx/objects/testhome"
)

func TestMain(m *testing.M) { testhome.Main(m) }
