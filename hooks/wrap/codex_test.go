package wrap

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/hooks/proxy"
)

// routed sets up Codex's route under some files of its home. It returns Codex's arguments, and the upstream of a request made with a key.
func routed(t *testing.T, files map[string]string, args ...string) (line, upstream string, err error) {
	home := t.TempDir()
	t.Setenv("CODEX_HOME", home)
	t.Setenv("CODEX_API_KEY", "")
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	router := fakeRouter{}
	l := newLaunch(router, "codex", append([]string{"codex"}, args...), []string{`/my "bin"/jevctx`, "mcp"})
	if err := errors.Join(routeCodex(t.Context(), l), giveCodexRecall(l)); err != nil {
		return "", "", err
	}
	to, err := slices.Collect(maps.Values(router))[0](new(http.Request))
	recall := ` -c mcp_servers.jevctx.command="/my \"bin\"/jevctx" -c mcp_servers.jevctx.args=["mcp"] -c mcp_servers.jevctx.enabled=true`
	line = strings.Replace(strings.Join(l.command.Args[1:], " "), recall, " RECALL", 1)
	return regexp.MustCompile(`"ROUTE0(.*?)"`).ReplaceAllString(line, "PROXY$1"), to.String(), err
}

func TestCodexIsChainedToTheBaseURLThatItWouldHaveUsed(t *testing.T) {
	const custom = "\ufeffmodel_provider = 'own'\r\n[model_providers.own]\r\nbase_url = 'http://127.0.0.1:1/own'\r\n"
	user := map[string]string{"config.toml": "openai_base_url = 'http://127.0.0.1:1/user/'", "work.config.toml": custom}
	for _, c := range []struct {
		files                map[string]string
		args, line, upstream string
	}{
		{nil, "exec hi", "-c openai_base_url=PROXY/backend-api/codex RECALL exec hi", proxy.OpenAIAPI},
		{map[string]string{"auth.json": `{"OPENAI_API_KEY":"dummy"}`}, "hi", "-c openai_base_url=PROXY/v1 RECALL hi", proxy.OpenAIAPI},
		{user, "resume --last", "-c openai_base_url=PROXY/user RECALL resume --last", "http://127.0.0.1:1/user/"},
		{user, "exec --ignore-user-config", "-c openai_base_url=PROXY/backend-api/codex RECALL exec --ignore-user-config", proxy.OpenAIAPI},
		{user, "exec -pwork", "-c model_providers.own.base_url=PROXY/own RECALL exec -pwork", "http://127.0.0.1:1/own"},
		{user, "--profile=work -c model_provider=openai", "--profile=work -c model_provider=openai -c openai_base_url=PROXY/user RECALL", "http://127.0.0.1:1/user/"},
		{user, "exec -c openai_base_url=http://127.0.0.1:1/flag hi", "exec -c openai_base_url=http://127.0.0.1:1/flag -c openai_base_url=PROXY/flag RECALL hi", "http://127.0.0.1:1/flag"},
		{
			user, "-cmodel_provider='x' --config=model_providers.x={base_url='http://127.0.0.1:1'} -- -c --oss",
			"-cmodel_provider='x' --config=model_providers.x={base_url='http://127.0.0.1:1'} -c model_providers.x.base_url=PROXY RECALL -- -c --oss", "http://127.0.0.1:1",
		},
	} {
		if line, upstream, err := routed(t, c.files, strings.Fields(c.args)...); line != c.line || upstream != c.upstream {
			t.Errorf("codex %s\nruns as %s\nfor %s: %v", c.args, line, upstream, err)
		}
	}
}

func TestCodexIsNotStartedWhereItCannotBeRouted(t *testing.T) {
	for _, c := range [][3]string{
		{"", "--oss", "--oss"},
		{"", "--remote=unix://", "--remote"},
		{"model_provider = 'amazon-bedrock'", "hi", "no base_url"},
		{"openai_base_url = 'nowhere'", "hi", "openai_base_url is not"},
		{"openai_base_url = ", "hi", "config.toml"},
	} {
		if _, _, err := routed(t, map[string]string{"config.toml": c[0]}, c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q with %s gave %v", c[0], c[1], err)
		}
	}
}

func TestAChatGPTLoginGoesToItsOwnBackendUnlessItIsPinned(t *testing.T) {
	own, unknown := &url.URL{Scheme: "http", Host: "127.0.0.1:1"}, errors.New("no discovery")
	for _, c := range []struct {
		own     *url.URL
		found   workspace
		failure error
		want    string
	}{
		{nil, workspace{}, nil, "https://chatgpt.com/backend-api/codex"},
		{nil, workspace{origin: "https://workspace.test"}, nil, "https://workspace.test/backend-api/codex"},
		{nil, workspace{origin: "https://workspace.test", baseURL: "https://gateway.test/v1"}, nil, "https://gateway.test/v1"},
		{nil, workspace{region: "us"}, nil, "is pinned"},
		{nil, workspace{}, unknown, "cannot tell"},
		{own, workspace{origin: "https://workspace.test"}, nil, own.String()},
		{own, workspace{}, unknown, own.String()},
		{own, workspace{region: "us_cr"}, nil, "is pinned"},
	} {
		router := &codexRouter{own: c.own, accounts: map[string]*url.URL{}, ask: func() (workspace, error) { return c.found, c.failure }}
		to, err := router.upstream(&http.Request{Header: http.Header{"Chatgpt-Account-Id": {"dummy"}}})
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && to.String() != c.want {
			t.Errorf("%+v goes to %v, %v", c, to, err)
		}
	}
}
