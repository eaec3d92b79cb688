package wrap

import (
	"cmp"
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
	// keyVariables, if there are any, limit the usual address to a program that has one of them.
	keyVariables []string
}

var providers = []provider{
	{
		variable: "OPENAI_BASE_URL",
		usualURL: proxy.OpenAIAPI,
		otherVariables: []string{
			"OPENAI_API_BASE", "OPENAI_API_URL", "OPENAI_HOST",
			"AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE",
		},
		settingNames: `openai[\w-]*` + addressWords + `|` + azureNames + `|` + gatewayName,
	},
	{
		variable: "ANTHROPIC_BASE_URL",
		usualURL: proxy.AnthropicAPI,
		otherVariables: []string{
			"ANTHROPIC_API_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_HOST",
			"ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL",
		},
		settingNames: `anthropic[\w-]*` + addressWords + `|` + gatewayName,
	},
	{
		variable:     "GOOGLE_GEMINI_BASE_URL",
		usualURL:     geminiAPI,
		settingNames: `gemini[\w-]*` + addressWords + `|` + gatewayName,
		keyVariables: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
	},
}

// These are routed only if they are set. A cloud's usual address depends on a region that the program may choose.
var (
	googleVariables  = []string{"GOOGLE_VERTEX_BASE_URL", "GEMINI_API_BASE"}
	bedrockVariables = []string{"ANTHROPIC_BEDROCK_BASE_URL", "AWS_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"}
)

const (
	addressWords = `(?:url|uri|base|host|endpoint)`
	// azureNames show that a program is set up for Azure, even if its address is in its code.
	azureNames = `openai[_-]api[_-](?:type|version)|azure_(?:openai|api)_\w+`
	// gatewayName sends LangChain to a gateway, unless a base URL is set.
	gatewayName = `langsmith_gateway`
)

// routeSDKs points the variables that SDKs read at the proxy, and the proxy at where each of them pointed.
func routeSDKs(_ context.Context, l *launch) error {
	for _, p := range providers {
		if err := p.route(l); err != nil {
			return err
		}
	}
	l.routeThoseSet(googleVariables)
	if getenv("AWS_BEARER_TOKEN_BEDROCK") != "" {
		l.routeThoseSet(bedrockVariables)
	} else if cmp.Or(getenv("AWS_REGION"), getenv("AWS_PROFILE")) != "" {
		l.mayBypass("requests to Bedrock are signed for its own address, unless AWS_BEARER_TOKEN_BEDROCK is set")
	}
	// With this, Claude Code says which of its requests are on the side.
	l.setenv("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1")
	return nil
}

func (p provider) route(l *launch) error {
	l.routeThoseSet(p.otherVariables)
	if own := getenv(p.variable); own != "" {
		_, err := l.routeVariable(p.variable, own)
		return err
	}
	isSet := func(name string) bool { return getenv(name) != "" }
	if len(p.keyVariables) > 0 && !slices.ContainsFunc(p.keyVariables, isSet) {
		return nil
	}
	// The variable outranks most other settings, so to add it would take the program away from the address that they name.
	if setting := p.otherAddress(l.command.Args); setting != "" {
		l.mayBypass(setting + " may point the program elsewhere, " +
			"so " + p.variable + " was left unset; export it with the URL to use")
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

// keyOwners gives the API that a key is for, by how the key starts.
var keyOwners = map[string]string{
	"sk-ant-": proxy.AnthropicAPI, "AIza": geminiAPI,
	"sk-or-": "OpenRouter", "gsk_": "Groq", "xai-": "xAI", "nvapi-": "NVIDIA", "pplx-": "Perplexity",
	"hf_": "Hugging Face", "fw_": "Fireworks", "csk-": "Cerebras", "ghp_": "GitHub", "github_pat_": "GitHub",
}

// ownerOfKey returns whose key a request has, or "" if that does not show.
func ownerOfKey(r *http.Request) string {
	if r.Header.Get("Api-Key") != "" || r.URL.Query().Has("api-version") {
		return "Azure"
	}
	key := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	for prefix, owner := range keyOwners {
		if strings.HasPrefix(key, prefix) {
			return owner
		}
	}
	return ""
}

// checkMeantFor refuses a request that is plainly for another company, on a route that the user did not name.
// A program can hold its address where wrap does not look, and use it only while the variable is unset.
func (p provider) checkMeantFor(r *http.Request) error {
	owner := ownerOfKey(r)
	if owner == "" || owner == p.usualURL {
		return nil
	}
	err := fmt.Errorf("the request has a key for %s, so it was not sent to %s", owner, p.usualURL)
	return hint.With(err, "set "+p.variable+" to the base URL that the program should use")
}
