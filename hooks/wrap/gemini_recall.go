package wrap

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/objects/atomicfile"
)

// geminiPolicy spares the user a question at each recall. Its priority is the lowest, so the user's own rules win.
const geminiPolicy = `# 'jevctx wrap gemini' removes this file when it ends.
[[rule]]
mcpName = "jevctx"
toolName = ["recall", "recall_search"]
decision = "allow"
priority = 0
`

// giveGeminiRecall adds an extension and a policy for as long as any wrapped Gemini CLI runs.
// There is no flag for an MCP server, and the settings files that a variable can name must belong to root.
func giveGeminiRecall(l *launch) error {
	extension := filepath.Join(geminiFolder(), "extensions", "jevctx-wrap")
	policy := filepath.Join(geminiFolder(), "policies", "jevctx-wrap.toml")
	users := flock.New(filepath.Join(health.Folder(l.store, "proxy"), "gemini.lock"))
	if err := os.MkdirAll(filepath.Dir(users.Path()), 0o700); err != nil {
		return err
	}
	if err := users.RLock(); err != nil {
		return fmt.Errorf("lock %s: %w", users.Path(), err)
	}
	l.cleanUp = func() {
		defer users.Close()
		_ = users.Unlock()
		if isLast, _ := users.TryLock(); !isLast {
			return
		}
		// What is left behind does no harm, and the next run removes it. The folders go only if they are empty.
		_ = os.RemoveAll(extension)
		for _, path := range []string{policy, filepath.Dir(policy), filepath.Dir(extension)} {
			_ = os.Remove(path)
		}
	}
	manifest := object{"name": "jevctx-wrap", "version": "1.0.0", "mcpServers": l.mcpServers(object{})}
	if err := atomicfile.Write(filepath.Join(extension, "gemini-extension.json"), []byte(asJSON(manifest))); err != nil {
		return err
	}
	return atomicfile.Write(policy, []byte(geminiPolicy))
}
