package wrap

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/hooks/proxy"
)

const gateway = "http://127.0.0.1:1/gateway"

type pairs = map[string]string

// A setup is what a program finds when it starts in ~/project/app. In its files, ~ stands for the home folder.
type setup struct {
	program    string
	env, files pairs
	args       []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// launch routes the program, but does not start it.
func (u setup) launch(t *testing.T) (*launch, error) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", filepath.Join(home, "system.json"))
	t.Setenv("QWEN_CODE_SYSTEM_SETTINGS_PATH", filepath.Join(home, "system.json"))
	for name, value := range u.env {
		t.Setenv(name, value)
	}
	must(t, os.MkdirAll(filepath.Join(home, "project", "app"), 0o700))
	t.Chdir(filepath.Join(home, "project", "app"))
	for name, text := range u.files {
		path := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "~", filepath.ToSlash(home))), 0o600))
	}
	l := newLaunch(fakeRouter{}, u.program, append([]string{u.program}, u.args...), []string{"jevctx", "mcp"})
	l.store = filepath.Join(home, "store")
	return l, agentOf(u.program).route(t.Context(), l)
}

func (u setup) routes(t *testing.T, request *http.Request) pairs {
	l, err := u.launch(t)
	must(t, err)
	return routesOf(l, request)
}

// routesOf returns where each variable that wrap has set would lead a request.
func routesOf(l *launch, request *http.Request) pairs {
	routes := pairs{}
	for _, variable := range l.command.Env {
		name, value, _ := strings.Cut(variable, "=")
		if route := l.router.(fakeRouter)[value]; route != nil {
			upstream, err := route(request)
			routes[name] = upstream.String()
			if err != nil {
				routes[name] = "refused"
			}
		}
	}
	return routes
}

// A fakeRouter keeps each route under its base URL.
type fakeRouter map[string]proxy.UpstreamFunc

func (f fakeRouter) Route(upstream *url.URL) string {
	return f.RouteFunc(upstream.EscapedPath(), func(*http.Request) (*url.URL, error) { return upstream, nil })
}

func (f fakeRouter) RouteFunc(path string, upstream proxy.UpstreamFunc) string {
	baseURL := fmt.Sprint("ROUTE", len(f), strings.TrimRight(path, "/"))
	f[baseURL] = upstream
	return baseURL
}
