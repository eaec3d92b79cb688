package wrap

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"testing"

	"github.com/jevctx/jevctx/hooks/proxy"
)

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
			if runtime.GOOS == "windows" && name == "an SDK's profile" {
				t.Skip("Windows keeps the profiles in APPDATA")
			}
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

func TestACloudsVariableIsRoutedUnlessItsRequestsAreSigned(t *testing.T) {
	for _, variable := range slices.Concat(googleVariables, bedrockVariables) {
		for _, token := range []string{"", "dummy"} {
			t.Run(variable+token, func(t *testing.T) {
				routes := setup{env: pairs{variable: gateway, "AWS_BEARER_TOKEN_BEDROCK": token}}.routes(t, plainRequest())
				if signed := token == "" && slices.Contains(bedrockVariables, variable); (routes[variable] == gateway) == signed {
					t.Errorf("the routes are %v", routes)
				}
			})
		}
	}
}
