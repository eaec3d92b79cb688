package claude

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAPreviewOfTheSessionsOwnFileGivesASavedOutput(t *testing.T) {
	config := t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", config)
	write := func(name string) string {
		path := filepath.Join(config, "projects", "shop", filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("the whole log"), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	preview := func(path string) string {
		return previewTag + "\nOutput too large (30KB). Full output saved to: " + path + "\n\nPreview (first 2KB):\nthe"
	}
	write("s.jsonl")
	own := write("s/tool-results/a.txt")
	for result, want := range map[string]string{
		preview(own):                               "the whole log",
		"a command printed\n" + preview(own):       "",
		preview(write("other/tool-results/a.txt")): "",
		preview(own + ".gone"):                     "",
		"the whole":                                "",
	} {
		if got := string(SavedOutput("s", result)); got != want {
			t.Errorf("%q gave %q, want %q", result, got, want)
		}
	}
	if got := SavedOutput("unknown", preview(own)); got != nil {
		t.Errorf("a session without a transcript gave %q", got)
	}
}
