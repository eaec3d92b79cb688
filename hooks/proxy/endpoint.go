package proxy

import (
	"net/http"
	"strings"
)

// An endpoint is a call that carries a history.
type endpoint struct {
	// suffix ends the call's path, whatever the base URL.
	suffix string
	// beforeModel, if the path has it, is followed by the model's name and then the suffix.
	beforeModel string
	// side says that the call sends the history without moving the conversation on.
	side bool
	// renewAt replaces the suffix for a [renewal], which cannot stream. It is set where the request is in Claude's format.
	renewAt string
}

// endpoints are tried in order.
var endpoints = []endpoint{
	// Anthropic, and Claude on Foundry.
	{suffix: "/messages", renewAt: "/messages"},
	{suffix: "/messages/count_tokens", side: true},
	// OpenAI, and Azure, where a deployment stands for the model.
	{suffix: "/responses"},
	{suffix: "/responses/input_tokens", side: true},
	{suffix: "/responses/compact", side: true},
	{suffix: "/chat/completions", beforeModel: "/deployments/"},
	// Gemini, directly and on Vertex.
	{suffix: ":generateContent", beforeModel: "/models/"},
	{suffix: ":streamGenerateContent", beforeModel: "/models/"},
	{suffix: ":countTokens", beforeModel: "/models/", side: true},
	// Claude on Vertex.
	{suffix: "/count-tokens:rawPredict", side: true},
	{suffix: ":rawPredict", beforeModel: "/models/", renewAt: ":rawPredict"},
	{suffix: ":streamRawPredict", beforeModel: "/models/", renewAt: ":rawPredict"},
	// Bedrock.
	{suffix: "/invoke", beforeModel: "/model/", renewAt: "/invoke"},
	{suffix: "/invoke-with-response-stream", beforeModel: "/model/", renewAt: "/invoke"},
	{suffix: "/converse", beforeModel: "/model/"},
	{suffix: "/converse-stream", beforeModel: "/model/"},
}

func endpointOf(r *http.Request) (_ endpoint, found bool) {
	for _, endpoint := range endpoints {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, endpoint.suffix) {
			return endpoint, true
		}
	}
	return endpoint{}, false
}

// modelIn returns the model that a path names, if any. Of an ARN it returns the last part, without the account.
func (e endpoint) modelIn(path string) string {
	if e.beforeModel == "" || !strings.Contains(path, e.beforeModel) {
		return ""
	}
	path = strings.TrimSuffix(path, e.suffix)
	return path[strings.LastIndex(path, "/")+1:]
}
