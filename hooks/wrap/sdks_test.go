package wrap

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/hooks/proxy"
)

const gateway = "http://127.0.0.1:1/gateway"

// A setup is what a program finds when it starts in ~/project/app.
type setup struct {
	env, files map[string]string
	args       []string
}

// routes returns where each variable that wrap sets would lead a request.
func (u setup) routes(t *testing.T, request *http.Request) map[string]string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	for name, value := range u.env {
		t.Setenv(name, value)
	}
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.MkdirAll(filepath.Join(home, "project", "app"), 0o700))
	t.Chdir(filepath.Join(home, "project", "app"))
	for name, text := range u.files {
		must(os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		must(os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	router := fakeRouter{}
	l := newLaunch(router, "program", append([]string{"program"}, u.args...), nil)
	must(prepareSDKs(t.Context(), l))
	routes := map[string]string{}
	for _, variable := range l.command.Env {
		name, value, _ := strings.Cut(variable, "=")
		if route := router[value]; route != nil {
			upstream, err := route(request)
			routes[name] = upstream.String()
			if err != nil {
				routes[name] = "refused"
			}
		}
	}
	return routes
}

func plainRequest() *http.Request { return httptest.NewRequest(http.MethodPost, "/", nil) }

func TestEachVariableLeadsWhereItLed(t *testing.T) {
	for _, p := range providers {
		for _, variable := range append([]string{p.variable}, p.otherVariables...) {
			t.Run(variable, func(t *testing.T) {
				routes := setup{env: map[string]string{variable: gateway}}.routes(t, plainRequest())
				if routes[variable] != gateway || routes[p.variable] == p.usualURL {
					t.Errorf("the routes are %v", routes)
				}
			})
		}
	}
}

func TestNoVariableIsAddedOverAnotherAddress(t *testing.T) {
	type pairs = map[string]string
	const openAI, anthropic = "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"
	for name, c := range map[string]struct {
		setup
		unset string
	}{
		"an Azure key":      {setup{env: pairs{"AZURE_OPENAI_API_KEY": "dummy"}}, openAI},
		"an API type":       {setup{env: pairs{"OPENAI_API_TYPE": "azure"}}, openAI},
		"a bare host":       {setup{env: pairs{"OPENAI_HOST": "gateway.test"}}, openAI},
		"a program's own":   {setup{env: pairs{"MY_ANTHROPIC_ENDPOINT": gateway}}, anthropic},
		"LangSmith":         {setup{env: pairs{"LANGSMITH_GATEWAY": "true"}}, anthropic},
		".env":              {setup{files: pairs{"project/app/.env": "\ufeffOPENAI_BASE_URL=" + gateway + "\r\n"}}, openAI},
		".env above":        {setup{files: pairs{"project/.env.local": "A=1\nexport ANTHROPIC_BASE_URL = '${GATEWAY}'"}}, anthropic},
		".env by a script":  {setup{files: pairs{"tool/a.py": "", "tool/.env": "OPENAI_API_BASE=" + gateway}, args: []string{"../../tool/a.py"}}, openAI},
		".env after cd":     {setup{files: pairs{"tool/.env": "OPENAI_API_BASE=" + gateway}, args: []string{"-c", "cd ../../tool; ./run"}}, openAI},
		"--env-file":        {setup{files: pairs{"keys/work": "OPENAI_BASE_URL=" + gateway}, args: []string{"--env-file=../../keys/work"}}, openAI},
		"an assignment":     {setup{args: []string{"-c", "OPENAI_API_BASE=$GATEWAY ./run"}}, openAI},
		"Aider's flag":      {setup{args: []string{"--openai-api-base", gateway}}, openAI},
		"Aider's file":      {setup{files: pairs{".aider.conf.yml": "openai-api-base: " + gateway}}, openAI},
		"Goose's file":      {setup{files: pairs{".config/goose/config.yaml": "OPENAI_HOST: " + gateway}}, openAI},
		"an SDK's profile":  {setup{files: pairs{".config/anthropic/configs/work.json": `{"base_url":"` + gateway + `"}`}}, anthropic},
		"a Python default":  {setup{files: pairs{"project/app/a.py": `os.getenv("OPENAI_BASE_URL", "` + gateway + `")`}, args: []string{"a.py"}}, openAI},
		"a Python variable": {setup{files: pairs{"project/app/a.py": `os.environ["OPENAI_API_BASE"] = "` + gateway + `"`}, args: []string{"a.py"}}, openAI},
		"a Node default":    {setup{args: []string{"-e", `process.env.ANTHROPIC_BASE_URL ?? "` + gateway + `"`}}, anthropic},
		"a shell default":   {setup{args: []string{"-c", `curl ${OPENAI_BASE_URL:-` + gateway + `}`}}, openAI},
	} {
		t.Run(name, func(t *testing.T) {
			if to, added := c.routes(t, plainRequest())[c.unset]; added {
				t.Errorf("%s was added, and leads to %s", c.unset, to)
			}
		})
	}
}

func TestTheUsualAddressesAreRoutedWhereNothingNamesAnother(t *testing.T) {
	routes := setup{
		env: map[string]string{"OPENAI_API_KEY": "dummy", "OPENAI_API_BASE": ""},
		files: map[string]string{
			"project/.env":         "# OPENAI_BASE_URL=" + gateway + "\nANTHROPIC_BASE_URL=\nOPENAI_API_KEY=dummy\nOPENAI_API_BASE=" + proxy.OpenAIAPI,
			"project/.env.example": "OPENAI_BASE_URL=" + gateway,
			"project/app/a.py":     `print(os.environ["OPENAI_BASE_URL"], os.getenv("ANTHROPIC_BASE_URL", "` + proxy.AnthropicAPI + `/"))`,
		},
		args: []string{"a.py", "echo $OPENAI_BASE_URL $ANTHROPIC_BASE_URL"},
	}.routes(t, plainRequest())
	if routes["OPENAI_BASE_URL"] != proxy.OpenAIAPI || routes["ANTHROPIC_BASE_URL"] != proxy.AnthropicAPI {
		t.Errorf("the routes are %v", routes)
	}
}

func TestAnotherProvidersKeyDoesNotGoToAnAddressThatWrapChose(t *testing.T) {
	for _, c := range []struct{ header, value, openAI, anthropic string }{
		{"Authorization", "Bearer sk-proj-dummy", proxy.OpenAIAPI, proxy.AnthropicAPI},
		{"X-Api-Key", "sk-ant-dummy", "refused", proxy.AnthropicAPI},
		{"Authorization", "Bearer sk-or-dummy", "refused", "refused"},
		{"Api-Key", "dummy", "refused", "refused"},
	} {
		request := plainRequest()
		request.Header.Set(c.header, c.value)
		if routes := (setup{}).routes(t, request); routes["OPENAI_BASE_URL"] != c.openAI || routes["ANTHROPIC_BASE_URL"] != c.anthropic {
			t.Errorf("with %s, the routes are %v", c.value, routes)
		}
	}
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
