package wrap

import (
	"context"
	"encoding/json"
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

// prepareCodex opens a route for Codex, and adds the arguments that send it there and give it the recall tools.
func prepareCodex(ctx context.Context, l *launch) error {
	args := parseCodexArgs(l.command.Args[1:])
	if args.elsewhere != "" {
		return withoutWrap(fmt.Errorf("with %s, Codex's requests cannot pass through jevctx", args.elsewhere))
	}
	home, err := hosts.Codex.ConfigDir()
	if err != nil {
		return fmt.Errorf("find Codex's settings: %w", err)
	}
	config, err := readCodexConfig("/etc/codex", home, args)
	if err != nil {
		return err
	}
	key, err := config.baseURLKey()
	if err != nil {
		return err
	}
	router := &codexRouter{
		ask:      func() (workspace, error) { return askCodex(ctx, l.command.Path, args.overrides) },
		accounts: map[string]*url.URL{},
	}
	login := readCodexLogin(home)
	path := chatGPTPath
	if config[key] != "" {
		router.own, err = proxy.ParseUpstream("Codex's "+key, config[key])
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
	l.command.Args = slices.Insert(l.command.Args, 1+args.end,
		"-c", override(key, l.RouteFunc(path, router.upstream)),
		"-c", override("mcp_servers.jevctx.command", l.mcp[0]),
		"-c", override("mcp_servers.jevctx.args", l.mcp[1:]),
		"-c", override("mcp_servers.jevctx.enabled", true))
	return nil
}

// override spells a setting for Codex's -c. JSON's strings, and lists of them, are TOML too.
func override(key string, value any) string {
	encoded, _ := json.Marshal(value)
	return key + "=" + string(encoded)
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
