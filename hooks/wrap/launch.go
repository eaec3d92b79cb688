package wrap

import (
	"cmp"
	"encoding/json"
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
	// store is the store's folder.
	store string
	// bypassCause is the first reason found why requests may go round the proxy.
	bypassCause string
	// cleanUp removes what was written for this run.
	cleanUp func()
}

func newLaunch(router router, program string, argv, mcp []string) *launch {
	command := &exec.Cmd{Path: program, Args: slices.Clone(argv), Env: os.Environ()}
	l := &launch{router: router, command: command, mcp: mcp, cleanUp: func() {}}
	l.bypassNetworkProxy()
	return l
}

func (l *launch) setenv(name, value string) {
	l.command.Env = append(l.command.Env, name+"="+value)
}

// routeVariable points a variable at the proxy, and the proxy at an upstream.
func (l *launch) routeVariable(name, upstream string) (baseURL string, err error) {
	parsed, err := proxy.ParseUpstream(name, upstream)
	if err != nil {
		return "", err
	}
	baseURL = l.Route(parsed)
	// A client may join a path to the value with no slash of its own.
	if strings.HasSuffix(upstream, "/") {
		baseURL += "/"
	}
	l.setenv(name, baseURL)
	return baseURL, nil
}

// routeThoseSet routes each variable that holds a URL. Some clients take a bare host name, which stays as it is.
func (l *launch) routeThoseSet(names []string) {
	for _, name := range names {
		_, _ = l.routeVariable(name, getenv(name))
	}
}

// mayBypass notes why requests may go round the proxy. The user is told only if they all did.
func (l *launch) mayBypass(cause string) { l.bypassCause = cmp.Or(l.bypassCause, cause) }

// flag returns the last flag of the command that has one of the names.
func (l *launch) flag(names ...string) (last flag, found bool) {
	for flag := range flagsIn(l.command.Args) {
		if slices.Contains(names, flag.name) {
			last = flag
			found = true
		}
	}
	return last, found
}

func (l *launch) replaceFlag(old flag, value string) {
	l.command.Args = slices.Replace(l.command.Args, old.start, old.end, old.name+"="+value)
}

func (l *launch) prependArgs(args ...string) {
	l.command.Args = slices.Insert(l.command.Args, 1, args...)
}

type object = map[string]any

// mcpServers lists the server of the recall tools as most agents do, with some settings of one agent's.
func (l *launch) mcpServers(settings object) object {
	settings["command"] = l.mcp[0]
	settings["args"] = l.mcp[1:]
	return object{"jevctx": settings}
}

// asJSON is for strings, and maps and lists of them, which cannot fail to encode.
func asJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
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
