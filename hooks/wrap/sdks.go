package wrap

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/hooks/proxy"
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
		usualURL:       proxy.OpenAIAPI,
		otherVariables: []string{"OPENAI_API_BASE", "OPENAI_API_URL", "OPENAI_HOST", "AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"},
		settingNames:   `openai[\w-]*` + addressWords + `|openai[_-]api[_-](?:type|version)|azure_(?:openai|api)_\w+|` + gatewayName,
	},
	{
		variable:       "ANTHROPIC_BASE_URL",
		usualURL:       proxy.AnthropicAPI,
		otherVariables: []string{"ANTHROPIC_API_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_HOST"},
		settingNames:   `anthropic[\w-]*` + addressWords + `|` + gatewayName,
	},
}

const (
	addressWords = `(?:url|uri|base|host|endpoint)`
	// gatewayName sends LangChain to a gateway, unless a base URL is set.
	gatewayName = `langsmith_gateway`
)

// prepareSDKs points the variables that SDKs read at the proxy, and the proxy at where each of them pointed.
func prepareSDKs(_ context.Context, l *launch) error {
	for _, p := range providers {
		if err := p.route(l); err != nil {
			return err
		}
	}
	// With this, Claude Code says which of its requests are on the side.
	l.setenv("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1")
	return nil
}

func (p provider) route(l *launch) error {
	for _, variable := range p.otherVariables {
		// Some clients take a bare host name here. That stays as it is.
		if upstream, err := proxy.ParseUpstream(variable, getenv(variable)); err == nil {
			l.setenv(variable, l.Route(upstream))
		}
	}
	if own := getenv(p.variable); own != "" {
		upstream, err := proxy.ParseUpstream(p.variable, own)
		if err != nil {
			return err
		}
		l.setenv(p.variable, l.Route(upstream))
		return nil
	}
	// The variable outranks most other settings, so to add it would take the program away from the address that they name.
	if p.otherAddress(l.command.Args) != "" {
		return nil
	}
	usual, err := url.Parse(p.usualURL)
	if err != nil {
		return err
	}
	baseURL := l.RouteFunc(usual.Path, func(r *http.Request) (*url.URL, error) { return usual, p.checkMeantFor(r) })
	l.setenv(p.variable, baseURL)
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
	forAnthropic := strings.HasPrefix(key, "sk-ant-") && p.usualURL != proxy.AnthropicAPI
	forOthers := slices.ContainsFunc(otherKeyPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	if forAzure || forAnthropic || forOthers {
		err := fmt.Errorf("the request has another provider's key, so it was not sent to %s", p.usualURL)
		return hint.With(err, "set "+p.variable+" to that provider's base URL")
	}
	return nil
}
