package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/hosts"
)

// routeCodex opens a route for Codex, and adds the arguments that send it there and give it the recall tools.
func (s *Server) routeCodex(ctx context.Context, command *exec.Cmd, mcp []string) error {
	args := parseCodexArgs(command.Args[1:])
	if args.elsewhere != "" {
		return withoutWrap(fmt.Errorf("with %s, Codex's requests cannot pass through jevctx", args.elsewhere))
	}
	home, err := hosts.Codex.ConfigDir()
	if err != nil {
		return err
	}
	config, err := readCodexConfig("/etc/codex", home, args)
	if err != nil {
		return err
	}
	key, err := config.baseURLKey()
	if err != nil {
		return err
	}
	router := &codexRouter{accounts: map[string]*url.URL{}, ask: func() (workspace, error) { return askCodex(ctx, command.Path, args.overrides) }}
	// Codex keeps the features of ChatGPT's backend on for a base URL that ends as that backend's does.
	path := chatGPTPath
	login, _ := os.ReadFile(filepath.Join(home, "auth.json")) // The login may be elsewhere, or still to come.
	hasKey := os.Getenv("CODEX_API_KEY") != "" || gjson.GetBytes(login, "OPENAI_API_KEY").Str != "" && gjson.GetBytes(login, "auth_mode").Str != "chatgpt"
	if config[key] != "" {
		if router.own, err = parseUpstream("Codex's "+key, config[key]); err != nil {
			return err
		}
		path = router.own.EscapedPath()
	} else if hasKey {
		path = "/v1"
	}
	// A login that is known now is declined now, and not at the first request.
	if account := gjson.GetBytes(login, "tokens.account_id").Str; account != "" && !hasKey && key == builtInBaseURL {
		if _, err := router.forAccount(account); errors.Is(err, errPinned) {
			return err
		}
	}
	baseURL := s.add(rand.Text(), path, router.upstream)
	command.Args = slices.Insert(slices.Clone(command.Args), 1+args.end,
		"-c", override(key, baseURL),
		"-c", override("mcp_servers.jevctx.command", mcp[0]),
		"-c", override("mcp_servers.jevctx.args", mcp[1:]),
		"-c", override("mcp_servers.jevctx.enabled", true))
	return nil
}

// override spells a setting for Codex's -c. JSON's strings, and lists of them, are TOML too.
func override(key string, value any) string {
	encoded, _ := json.Marshal(value)
	return key + "=" + string(encoded)
}

// A codexRouter sends each request where Codex would have sent it.
type codexRouter struct {
	// own is the user's base URL, if there is one.
	own *url.URL
	ask func() (workspace, error)

	mu sync.Mutex
	// accounts holds the upstream of each ChatGPT account that may pass.
	accounts map[string]*url.URL
}

// A workspace is what Codex knows of a ChatGPT account.
type workspace struct {
	origin, region string
	// baseURL may come from an organization's settings, which are in no file.
	baseURL string
}

var errPinned = withoutWrap(errors.New("this ChatGPT workspace is pinned to a region, and Codex would not keep to it behind a proxy"))

func (c *codexRouter) upstream(r *http.Request) (*url.URL, error) {
	if account := r.Header.Get("Chatgpt-Account-Id"); account != "" {
		return c.forAccount(account)
	}
	if c.own != nil {
		return c.own, nil
	}
	return url.Parse(openAIAPI)
}

func (c *codexRouter) forAccount(account string) (_ *url.URL, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.accounts[account] != nil {
		return c.accounts[account], nil
	}
	switch found, failure := c.ask(); {
	case found.region != "":
		err = errPinned
	case c.own != nil:
		// Codex applies no region to a user's own base URL, so nothing is lost if it cannot say.
		c.accounts[account] = c.own
	case failure != nil:
		err = withoutWrap(fmt.Errorf("cannot tell whether this ChatGPT workspace is pinned to a region: %w", failure))
	default:
		c.accounts[account], err = parseUpstream("the workspace's address", cmp.Or(found.baseURL, cmp.Or(found.origin, "https://chatgpt.com")+chatGPTPath))
	}
	return c.accounts[account], err
}

const (
	askPatience = 20 * time.Second
	askLines    = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"jevctx","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"config/read","params":{}}
{"id":3,"method":"account/read","params":{}}
`
)

// askCodex learns of the workspace from Codex's app server, so that jevctx makes no use of the login itself.
func askCodex(ctx context.Context, program string, overrides []string) (found workspace, err error) {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	command := exec.CommandContext(ctx, program, "app-server")
	for _, override := range overrides {
		command.Args = append(command.Args, "-c", override)
	}
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	if err := cmp.Or(inErr, outErr, command.Start()); err != nil {
		return found, err
	}
	// The server ends with its input. Were it killed, it could lose a login that it is renewing.
	defer func() { _, _ = stdin.Close(), command.Wait() }()
	context.AfterFunc(ctx, func() { _ = stdout.Close() })
	if _, err := io.WriteString(stdin, askLines); err != nil {
		return found, err
	}
	answers := map[int64]gjson.Result{}
	for lines := bufio.NewReader(stdout); !answers[2].Exists() || !answers[3].Exists(); {
		line, err := lines.ReadString('\n')
		if err != nil {
			return found, errors.New("'codex app-server' gave no answer")
		}
		if answer := gjson.Parse(line); !answer.Get("method").Exists() {
			answers[answer.Get("id").Int()] = answer
		}
	}
	if failure := cmp.Or(answers[3].Get("error.message").Str, answers[2].Get("error.message").Str); failure != "" {
		err = errors.New(failure)
	}
	routing := answers[3].Get("result.workspaceRouting")
	found = workspace{routing.Get("backendOrigin").Str, routing.Get("accountRoutingOverride").Str, answers[2].Get("result.config." + builtInBaseURL).Str}
	if found.region == "NO_CONSTRAINT" {
		found.region = ""
	}
	return found, err
}
