package wrap

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/hooks/proxy"
)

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

var errPinned = declined(
	errors.New("this ChatGPT workspace is pinned to a region, and Codex would not keep to it behind a proxy"))

func (c *codexRouter) upstream(r *http.Request) (*url.URL, error) {
	if account := r.Header.Get("Chatgpt-Account-Id"); account != "" {
		return c.forAccount(account)
	}
	if c.own != nil {
		return c.own, nil
	}
	return url.Parse(proxy.OpenAIAPI)
}

// forAccount asks Codex about an account once, unless the account is declined.
func (c *codexRouter) forAccount(account string) (*url.URL, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.accounts[account]; known != nil {
		return known, nil
	}
	upstream, err := c.workspaceUpstream()
	c.accounts[account] = upstream
	return upstream, err
}

func (c *codexRouter) workspaceUpstream() (*url.URL, error) {
	found, err := c.ask()
	switch {
	case found.region != "":
		return nil, errPinned
	case c.own != nil:
		// Codex applies no region to a user's own base URL, so nothing is lost if it cannot say.
		return c.own, nil
	case err != nil:
		return nil, declined(fmt.Errorf("cannot tell whether this ChatGPT workspace is pinned to a region: %w", err))
	}
	origin := cmp.Or(found.origin, "https://chatgpt.com")
	return proxy.ParseUpstream("the workspace's address", cmp.Or(found.baseURL, origin+chatGPTPath))
}

const (
	appServerTimeout = 20 * time.Second
	appServerCalls   = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"jevctx","version":"1"}}}
{"method":"initialized"}
{"id":"config","method":"config/read","params":{}}
{"id":"account","method":"account/read","params":{}}
`
)

// askCodex learns of the workspace from Codex's app server, so that jevctx makes no use of the login itself.
func askCodex(ctx context.Context, program string, overrides []string) (workspace, error) {
	answers, err := callAppServer(ctx, program, overrides)
	if err != nil {
		return workspace{}, fmt.Errorf("ask 'codex app-server': %w", err)
	}
	account := answers["account"]
	config := answers["config"]
	found := workspace{
		origin:  account.Get("result.workspaceRouting.backendOrigin").Str,
		region:  account.Get("result.workspaceRouting.accountRoutingOverride").Str,
		baseURL: config.Get("result.config." + builtInBaseURL).Str,
	}
	if found.region == "NO_CONSTRAINT" {
		found.region = ""
	}
	if failure := cmp.Or(account.Get("error.message").Str, config.Get("error.message").Str); failure != "" {
		return found, errors.New(failure)
	}
	return found, nil
}

// callAppServer makes [appServerCalls], and returns the answers by their ids.
func callAppServer(ctx context.Context, program string, overrides []string) (map[string]gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, appServerTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, "app-server")
	for _, override := range overrides {
		command.Args = append(command.Args, "-c", override)
	}
	stdin, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	defer func() {
		// The server ends with its input. Were it killed, it could lose a login that it is renewing.
		_ = stdin.Close()
		_ = command.Wait()
	}()
	context.AfterFunc(ctx, func() { _ = stdout.Close() })
	if _, err := io.WriteString(stdin, appServerCalls); err != nil {
		return nil, err
	}

	answers := map[string]gjson.Result{}
	lines := bufio.NewReader(stdout)
	for !answers["config"].Exists() || !answers["account"].Exists() {
		line, err := lines.ReadString('\n')
		if err != nil {
			return nil, errors.New("it gave no answer")
		}
		if message := gjson.Parse(line); !message.Get("method").Exists() {
			answers[message.Get("id").String()] = message
		}
	}
	return answers, nil
}
