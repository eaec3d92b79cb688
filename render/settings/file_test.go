package settings

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/adrg/xdg"

	"github.com/jevctx/jevctx/objects/atomicfile"
)

func withUserFile(t *testing.T, text string) {
	t.Helper()
	t.Cleanup(xdg.Reload)
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	xdg.Reload()
	if err := atomicfile.Write(UserFile(), []byte(text)); err != nil {
		t.Fatal(err)
	}
}

func TestSettingKeepsTheRestOfTheFile(t *testing.T) {
	withUserFile(t, "\ufeff# mine\r\nprotect = [\r\n  \"a\",\r\n  \"b\",\r\n]\r\n# also mine\r\ncompaction = false")
	layers, err := Load()
	if err != nil || layers.User["protect"] != "a,b" || layers.User["compaction"] != "off" {
		t.Fatalf("read %v, %v", layers.User, err)
	}
	for _, change := range [][2]string{{"protect", "c"}, {"buffer", "3"}, {"compaction", ""}} {
		if err := SetUser(change[0], change[1]); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(UserFile()); string(got) != "# mine\r\nprotect = 'c'\r\n# also mine\r\nbuffer = 3\r\n" {
		t.Errorf("file is %q", got)
	}
}

func TestAnyValueStaysText(t *testing.T) {
	withUserFile(t, "")
	random := rand.New(rand.NewPCG(1, 0))
	parts := []string{"\n", `"`, "'", `\`, "#", "judge = 'jev'", "[table]", "0", "7", ".", "e", "é", "\x1b"}
	for range 100 {
		var value string
		for range 1 + random.IntN(4) {
			value += parts[random.IntN(len(parts))]
		}
		if err := SetUser("jev-model", value); err != nil {
			t.Fatal(err)
		}
		if got, err := readUserFile(); err != nil || len(got) != 1 || got["jev-model"] != value {
			t.Fatalf("%q was read as %q, %v", value, got, err)
		}
	}
}

func TestABrokenFileIsNamedAndLeftAlone(t *testing.T) {
	const broken = "buffer = 3\nmode = on\n"
	withUserFile(t, broken)
	if err := SetUser("buffer", "4"); err == nil || !strings.Contains(err.Error(), "config.toml:2") {
		t.Errorf("got %v", err)
	}
	if got, _ := os.ReadFile(UserFile()); string(got) != broken {
		t.Errorf("file is %q", got)
	}
}

func TestHooksIgnoreTheEnvironmentsJudge(t *testing.T) {
	layers := Layers{Env: map[string]string{"judge": JudgeJev, "jev-url": "https://example.test", "buffer": "2"}}
	got, err := layers.ForHook().Resolve(nil)
	if err != nil || got.Judge != JudgeLocal || got.JevURL != "" || got.Buffer != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}
