package proxy

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/objects/hint"
)

// A provider says how SDKs are pointed at one company's API.
type provider struct {
	// variable is the one that the provider's own SDKs read. Without it they use usualURL.
	variable, usualURL string
	// otherVariables hold a base URL for other clients, or for the same models in a cloud.
	otherVariables []string
	// settingNames is a pattern for the name of any setting that says where the API is.
	settingNames string
}

var providers = []provider{
	{
		variable:       "OPENAI_BASE_URL",
		usualURL:       openAIAPI,
		otherVariables: []string{"OPENAI_API_BASE", "OPENAI_API_URL", "OPENAI_HOST", "AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"},
		settingNames:   `openai[\w-]*` + addressWords + `|openai[_-]api[_-](?:type|version)|azure_(?:openai|api)_\w+|` + gatewayName,
	},
	{
		variable:       "ANTHROPIC_BASE_URL",
		usualURL:       anthropicAPI,
		otherVariables: []string{"ANTHROPIC_API_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_HOST"},
		settingNames:   `anthropic[\w-]*` + addressWords + `|` + gatewayName,
	},
}

const (
	addressWords = `(?:url|uri|base|host|endpoint)`
	// gatewayName sends LangChain to a gateway, unless a base URL is set.
	gatewayName = `langsmith_gateway`
)

// routeByEnvironment points the variables that SDKs read at the proxy, and the proxy at where each of them pointed.
func (s *Server) routeByEnvironment(command *exec.Cmd) error {
	for _, p := range providers {
		if err := s.routeProvider(command, p); err != nil {
			return err
		}
	}
	// With this, Claude Code says which of its requests are on the side.
	command.Env = append(command.Env, "CLAUDE_CODE_GATEWAY_HINT_HEADERS=1")
	return nil
}

func (s *Server) routeProvider(command *exec.Cmd, p provider) error {
	for _, variable := range p.otherVariables {
		// Some clients take a bare host name here. That stays as it is.
		if upstream, err := parseUpstream(variable, getenv(variable)); err == nil {
			command.Env = append(command.Env, variable+"="+s.addFixed(rand.Text(), upstream))
		}
	}
	if own := getenv(p.variable); own != "" {
		upstream, err := parseUpstream(p.variable, own)
		if err != nil {
			return err
		}
		command.Env = append(command.Env, p.variable+"="+s.addFixed(rand.Text(), upstream))
		return nil
	}
	// The variable outranks most other settings, so to add it would take the program away from the address that they name.
	if p.otherAddress(command.Args) != "" {
		return nil
	}
	usual, err := url.Parse(p.usualURL)
	if err != nil {
		return err
	}
	baseURL := s.add(rand.Text(), usual.Path, func(r *http.Request) (*url.URL, error) { return usual, p.checkMeantFor(r) })
	command.Env = append(command.Env, p.variable+"="+baseURL)
	return nil
}

// otherKeyPrefixes start the keys of OpenRouter, Groq, xAI, Google, NVIDIA, Perplexity, Hugging Face, Fireworks,
// Cerebras and GitHub.
var otherKeyPrefixes = []string{"sk-or-", "gsk_", "xai-", "AIza", "nvapi-", "pplx-", "hf_", "fw_", "csk-", "ghp_", "github_pat_"}

// checkMeantFor refuses a request that is plainly for another company, on a route that the user did not name.
// A program can hold its address where wrap does not look, and use it only while the variable is unset.
func (p provider) checkMeantFor(r *http.Request) error {
	key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ") + r.Header.Get("X-Api-Key")
	forAzure := r.Header.Get("Api-Key") != "" || r.URL.Query().Has("api-version")
	forAnthropic := strings.HasPrefix(key, "sk-ant-") && p.usualURL != anthropicAPI
	forOthers := slices.ContainsFunc(otherKeyPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	if forAzure || forAnthropic || forOthers {
		err := fmt.Errorf("the request has another provider's key, so it was not sent to %s", p.usualURL)
		return hint.With(err, "set "+p.variable+" to that provider's base URL")
	}
	return nil
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }
