package wrap

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAnAgentIsChainedToTheURLThatItWouldHaveUsed(t *testing.T) {
	const (
		gemini, openAI = "GOOGLE_GEMINI_BASE_URL", "OPENAI_BASE_URL"
		other          = "http://127.0.0.1:2/other"
		trusted        = `{"~/project/app": "TRUST_PARENT"}`
		distrusted     = `{"~": "TRUST_FOLDER", "~/project": "DO_NOT_TRUST"}`
	)
	for name, c := range map[string]struct {
		setup
		// With no upstream, the variable must be left alone and the user be told why.
		variable, upstream string
	}{
		"gemini":         {setup{"gemini", nil, nil, nil}, gemini, geminiAPI},
		"gemini's env":   {setup{"gemini", pairs{gemini: gateway}, pairs{".gemini/.env": gemini + "=" + other}, nil}, gemini, gateway},
		"a trusted .env": {setup{"gemini", nil, pairs{"project/.env": gemini + "=" + gateway, ".gemini/trustedFolders.json": trusted}, nil}, gemini, gateway},
		"an untrusted":   {setup{"gemini", nil, pairs{"project/.env": gemini + "=" + gateway, ".gemini/trustedFolders.json": distrusted}, nil}, gemini, ""},
		"a hidden .env":  {setup{"gemini", nil, pairs{"project/.env": "", ".gemini/.env": gemini + "=" + other}, []string{"--skip-trust"}}, gemini, geminiAPI},
		"--ignore-env": {
			setup{"gemini", nil, pairs{"project/.env": gemini + "=" + other, ".gemini/.env": gemini + "=" + gateway}, []string{"--skip-trust", "--ignore-env"}},
			gemini, gateway,
		},
		"copilot":         {setup{"copilot", pairs{"COPILOT_PROVIDER_BASE_URL": gateway}, nil, nil}, "COPILOT_PROVIDER_BASE_URL", gateway},
		"qwen with none":  {setup{"qwen", nil, nil, nil}, openAI, ""},
		"qwen's .env":     {setup{"qwen", nil, pairs{"project/.env": "A=1", ".qwen/.env": openAI + `="` + gateway + `" # ours`}, nil}, openAI, gateway},
		"qwen's settings": {setup{"qwen", nil, pairs{".qwen/settings.json": `{/* old */ "security": {"auth": {"baseUrl": "` + gateway + `"}}}`}, nil}, openAI, gateway},
		"qwen's flag":     {setup{"qwen", pairs{openAI: other}, nil, []string{"--openai-base-url", gateway}}, openAI, gateway},
		"qwen on Claude":  {setup{"qwen", pairs{"ANTHROPIC_BASE_URL": gateway}, nil, []string{"--auth-type=anthropic"}}, "ANTHROPIC_BASE_URL", gateway},
		"qwen's cache": {
			setup{"qwen", pairs{openAI: "https://dashscope.aliyuncs.com/v1"}, nil, nil},
			"DASHSCOPE_PROXY_BASE_URL", "https://dashscope.aliyuncs.com/v1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			l, err := c.launch(t)
			must(t, err)
			routes := routesOf(l, plainRequest())
			if routes[c.variable] != c.upstream || strings.Contains(l.bypassCause, c.variable) != (c.upstream == "") {
				t.Errorf("the routes are %v, and the user would be told %q", routes, l.bypassCause)
			}
			if slices.Contains(l.command.Args, gateway) {
				t.Errorf("the arguments go round the proxy: %q", l.command.Args)
			}
		})
	}
}

func TestALoginThatCannotBeHonouredIsDeclinedWithTheReason(t *testing.T) {
	login := func(folder, kind string) pairs {
		return pairs{folder + "/settings.json": `{"security":{"auth":{"selectedType":"` + kind + `"}}}`}
	}
	for _, c := range []struct {
		setup
		reason string
	}{
		{setup{"gemini", pairs{"GEMINI_API_KEY": "dummy"}, login(".gemini", "oauth-personal"), nil}, "terms"},
		{setup{"gemini", pairs{"GOOGLE_GENAI_USE_GCA": "true"}, nil, nil}, "terms"},
		{setup{"gemini", nil, nil, []string{"--sandbox"}}, "sandbox"},
		{setup{"gemini", pairs{"GOOGLE_VERTEX_BASE_URL": "nowhere"}, nil, nil}, "GOOGLE_VERTEX_BASE_URL is not"},
		{setup{"copilot", nil, nil, nil}, "GitHub login"},
		{setup{"qwen", nil, login(".qwen", "qwen-oauth"), nil}, "Qwen account"},
		{setup{"qwen", pairs{"QWEN_SANDBOX": "docker"}, nil, nil}, "sandbox"},
		{setup{"qwen", pairs{"OPENAI_BASE_URL": "https://api.cerebras.ai/v1"}, nil, nil}, "adapt"},
	} {
		t.Run(c.program, func(t *testing.T) {
			if _, err := c.launch(t); err == nil || !strings.Contains(err.Error(), c.reason) {
				t.Errorf("%+v gave %v", c.setup, err)
			}
		})
	}
}

func TestARequestToVertexStaysInItsRegion(t *testing.T) {
	for _, c := range []struct{ chosen, path, host string }{
		{"europe-west4", "/v1/projects/p/locations/europe-west4/publishers/google/models/m", "europe-west4-aiplatform.googleapis.com"},
		{"global", "/v1/projects/p/locations/global/publishers/google/models/m", "aiplatform.googleapis.com"},
		{"eu", "/v1/projects/p/locations/eu/publishers/google/models/m", "aiplatform.eu.rep.googleapis.com"},
		{"eu", "/v1/publishers/google/models/m", "aiplatform.eu.rep.googleapis.com"},
		{"", "/v1/locations/site.test/models/m", "aiplatform.googleapis.com"},
	} {
		gemini := setup{program: "gemini", env: pairs{"GOOGLE_CLOUD_LOCATION": c.chosen}}
		routes := gemini.routes(t, httptest.NewRequest(http.MethodPost, c.path, nil))
		if to := routes["GOOGLE_VERTEX_BASE_URL"]; to != "https://"+c.host {
			t.Errorf("%s goes to %s", c.path, to)
		}
	}
}

func TestGeminisRecallLastsUntilItsLastRunEnds(t *testing.T) {
	first, err := setup{program: "gemini", files: pairs{".gemini/policies/own.toml": ""}}.launch(t)
	must(t, err)
	second := *first
	must(t, giveGeminiRecall(first))
	must(t, giveGeminiRecall(&second))
	files := func() int {
		found, _ := filepath.Glob(filepath.Join(geminiFolder(), "*", "*"))
		return len(found)
	}
	first.cleanUp()
	whileOneRuns := files()
	second.cleanUp()
	if whileOneRuns != 3 || files() != 1 || !exists(filepath.Join(geminiFolder(), "policies", "own.toml")) {
		t.Errorf("there were %d files while one ran, and %d after", whileOneRuns, files())
	}
}

func TestQwenKeepsTheUsersOwnServers(t *testing.T) {
	const own = `{"mcpServers": {"own": {"command": "own"}}}`
	for _, value := range []string{own, "../servers.json"} {
		l, err := setup{"qwen", nil, pairs{"project/servers.json": own}, []string{"--mcp-config", value, "hi"}}.launch(t)
		must(t, err)
		must(t, giveQwenRecall(l))
		config, _ := l.flag("--mcp-config")
		if servers := gjson.Parse(config.value); len(l.command.Args) != 3 || !servers.Get("own").Exists() || !servers.Get("jevctx").Exists() {
			t.Errorf("the arguments are %q", l.command.Args)
		}
	}
}

func TestQwensOtherCommandsKeepTheirArguments(t *testing.T) {
	l, err := setup{program: "qwen", args: []string{"mcp", "list"}}.launch(t)
	must(t, err)
	must(t, giveQwenRecall(l))
	if line := strings.Join(l.command.Args, " "); line != "qwen mcp list" {
		t.Errorf("the command is %s", line)
	}
}

func TestCodexsSystemAndManagedSettingsCount(t *testing.T) {
	const (
		builtIn  = "openai_base_url = '" + gateway + "'"
		provider = "[model_providers.company]\nbase_url = '" + gateway + "'"
	)
	for _, c := range []struct {
		system pairs
		want   string
	}{
		{pairs{"config.toml": builtIn}, "openai_base_url " + gateway},
		{pairs{"config.toml": provider, "requirements.toml": "model_provider = 'company'"}, "model_providers.company.base_url " + gateway},
		{pairs{"managed_config.toml": builtIn}, "organization"},
		{pairs{"requirements.toml": "model_provider = 'company'\n" + provider}, "organization"},
		{pairs{"requirements.toml": "= broken"}, "requirements.toml"},
	} {
		if runtime.GOOS == "windows" && c.system["managed_config.toml"] != "" {
			continue // On Windows it is not in the system's folder.
		}
		system := t.TempDir()
		for name, text := range c.system {
			must(t, os.WriteFile(filepath.Join(system, name), []byte(text), 0o600))
		}
		key, value, err := codexBaseURL(system, t.TempDir(), codexArgs{overrides: []string{"model_provider=openai"}})
		got := key + " " + value
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%v gave %s", c.system, got)
		}
	}
}
