package wrap

import (
	"cmp"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/hooks/proxy"
)

// A router opens routes, as a [proxy.Server] does.
type router interface {
	Route(upstream *url.URL) (baseURL string)
	RouteFunc(path string, upstream proxy.UpstreamFunc) (baseURL string)
}

// A launch is a command that is being pointed at a proxy.
type launch struct {
	router
	command *exec.Cmd
	// mcp is the command line of the server that has the recall tools.
	mcp []string
}

func newLaunch(router router, program string, argv, mcp []string) *launch {
	command := &exec.Cmd{Path: program, Args: slices.Clone(argv), Env: os.Environ()}
	l := &launch{router: router, command: command, mcp: mcp}
	l.bypassNetworkProxy()
	return l
}

func (l *launch) setenv(name, value string) {
	l.command.Env = append(l.command.Env, name+"="+value)
}

// bypassNetworkProxy keeps the command from sending its requests for jevctx to the network's own proxy.
func (l *launch) bypassNetworkProxy() {
	if cmp.Or(getenvAnyCase("http_proxy"), getenvAnyCase("https_proxy"), getenvAnyCase("all_proxy")) == "" {
		return
	}
	bypassed := getenvAnyCase("no_proxy")
	if bypassed != "*" {
		bypassed = strings.TrimPrefix(bypassed+",127.0.0.1", ",")
	}
	l.setenv("no_proxy", bypassed)
	l.setenv("NO_PROXY", bypassed)
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func getenvAnyCase(name string) string { return cmp.Or(getenv(name), getenv(strings.ToUpper(name))) }
