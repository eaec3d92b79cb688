package wrap

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/proxy"
)

// chatGPTPath ends the base URL of ChatGPT's backend. Codex keeps that backend's features on for any URL that ends so.
const chatGPTPath = "/backend-api/codex"

// routeCodex opens a route for Codex, and adds the argument that sends it there.
func routeCodex(ctx context.Context, l *launch) error {
	args := parseCodexArgs(l.command.Args[1:])
	if args.elsewhere != "" {
		return declined(fmt.Errorf("with %s, Codex's requests cannot pass through jevctx", args.elsewhere))
	}
	home, err := hosts.Codex.ConfigDir()
	if err != nil {
		return fmt.Errorf("find Codex's settings: %w", err)
	}
	key, own, err := codexBaseURL(codexSystemFolder(), home, args)
	if err != nil {
		return err
	}
	router := &codexRouter{
		ask:      func() (workspace, error) { return askCodex(ctx, l.command.Path, args.overrides) },
		accounts: map[string]*url.URL{},
	}
	login := readCodexLogin(home)
	path := chatGPTPath
	if own != "" {
		router.own, err = proxy.ParseUpstream("Codex's "+key, own)
		if err != nil {
			return err
		}
		path = router.own.EscapedPath()
	} else if login.hasKey {
		path = "/v1"
	}
	// A login that is known now is declined now, and not at the first request.
	if login.account != "" && key == builtInBaseURL {
		if _, err := router.forAccount(login.account); errors.Is(err, errPinned) {
			return err
		}
	}
	overrideInCodex(l, key, l.RouteFunc(path, router.upstream))
	return nil
}

func giveCodexRecall(l *launch) error {
	overrideInCodex(l, "mcp_servers.jevctx.command", l.mcp[0])
	overrideInCodex(l, "mcp_servers.jevctx.args", l.mcp[1:])
	overrideInCodex(l, "mcp_servers.jevctx.enabled", true)
	return nil
}

// overrideInCodex adds a -c after all others, since the last for a key wins. JSON's strings and lists are TOML too.
func overrideInCodex(l *launch, key string, value any) {
	last, _ := l.flag("-c", "--config")
	l.command.Args = slices.Insert(l.command.Args, max(1, last.end), "-c", key+"="+asJSON(value))
}

// A codexLogin is an API key or a ChatGPT account. It is neither if the login is in a keyring, or still to come.
type codexLogin struct {
	hasKey  bool
	account string
}

func readCodexLogin(home string) codexLogin {
	text, _ := os.ReadFile(filepath.Join(home, "auth.json"))
	login := gjson.ParseBytes(text)
	usesSavedKey := login.Get("OPENAI_API_KEY").Str != "" && login.Get("auth_mode").Str != "chatgpt"
	if usesSavedKey || getenv("CODEX_API_KEY") != "" {
		return codexLogin{hasKey: true}
	}
	return codexLogin{account: login.Get("tokens.account_id").Str}
}
