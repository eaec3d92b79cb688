package proxy

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/hooks/internal/health"
)

func TestClaudeIsPrunedInEachCloud(t *testing.T) {
	const (
		vertex  = "/projects/p/locations/global/publishers/anthropic/models/claude-opus-5-6@20261001"
		bedrock = "/model/us.anthropic.claude-opus-5-6-v1%3A0"
	)
	for whole, streamed := range map[string]string{
		vertex + ":rawPredict": vertex + ":streamRawPredict",
		bedrock + "/invoke":    bedrock + "/invoke-with-response-stream",
	} {
		w, model := beforeModel(t)
		a := w.agent(model, "/messages", "a")
		a.path = whole
		last := a.sweep()
		a.history = append(a.history, object{"role": "user", "content": "as a stream"})
		w.send("POST", w.base+streamed, append([]byte(`{"stream":true,`), a.body()[1:]...))
		accepted, _ := model.Take()
		w.extends(last, accepted[0])

		sessions, bill := w.sessions(), model.Bill()
		if requests, input := billed(sessions); requests != bill.Requests || input != bill.Input() {
			t.Errorf("%s: the store has %d requests of %d tokens, and the model %+v", whole, requests, input, bill)
		}
		if stored := sessions[0].Source.Model; len(sessions) != 1 || !strings.Contains(stored, "claude-opus-5-6") {
			t.Errorf("%s: there are %d branches, for the model %q", whole, len(sessions), stored)
		}
	}
}

// No request is made: the test only asks where one would go.
func TestThePluginsProxyGoesWhereClaudeCodeWouldHave(t *testing.T) {
	for _, c := range []struct {
		to         Destination
		path, want string
	}{
		{Destination{Provider: "anthropic"}, "/v1/messages", AnthropicAPI},
		{Destination{Provider: "vertex", URL: "http://127.0.0.1:1/own"}, "/projects/p/locations/eu/m", "http://127.0.0.1:1/own"},
		{Destination{Provider: "vertex"}, "/projects/p/locations/us-east5/m", "https://us-east5-aiplatform.googleapis.com/v1"},
		{Destination{Provider: "bedrock", Region: "eu-west-1"}, "/model/m/invoke", "https://bedrock-runtime.eu-west-1.amazonaws.com"},
		{Destination{Provider: "bedrock", Region: "eu-west-1"}, "/inference-profiles", "https://bedrock.eu-west-1.amazonaws.com"},
	} {
		_, upstream, err := c.to.route()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := upstream(httptest.NewRequest(http.MethodPost, c.path, nil)); err != nil || got.String() != c.want {
			t.Errorf("%s for %+v goes to %v, %v", c.path, c.to, got, err)
		}
	}
	if _, _, err := (Destination{Provider: "foundry"}).route(); err == nil {
		t.Error("a provider with no known address was given one")
	}
}

func TestAPathNamesItsModel(t *testing.T) {
	for path, want := range map[string]string{
		"/v1beta/models/gemini-4-argon:streamGenerateContent":                                      "gemini-4-argon",
		"/v1/projects/p/locations/eu/publishers/google/models/gemini-4-argon:generateContent":      "gemini-4-argon",
		"/v1/projects/p/locations/eu/publishers/anthropic/models/count-tokens:rawPredict":          "",
		"/model/arn%3Aaws%3Abedrock%3Aeu%3A1%3Ainference-profile%2Feu.claude-opus-5-6-v1:0/invoke": "eu.claude-opus-5-6-v1:0",
		"/openai/deployments/gpt-5.5/chat/completions":                                             "gpt-5.5",
		"/openai/v1/chat/completions":                                                              "",
		"/anthropic/v1/messages":                                                                   "",
	} {
		r := httptest.NewRequest(http.MethodPost, path, nil)
		if endpoint, found := endpointOf(r); !found || endpoint.modelIn(r.URL.Path) != want {
			t.Errorf("%s is found: %v, and names %q", path, found, endpoint.modelIn(r.URL.Path))
		}
	}
}

func TestASignedRequestPassesUntouchedAndSaysWhy(t *testing.T) {
	w, model := beforeModel(t)
	a := w.agent(model, "/messages", "a")
	a.sweep()
	a.history = append(a.history, object{"role": "user", "content": "again"})
	var seen http.Request
	w.upstream = before(t, echo(&seen)).upstream
	w.restart()
	for _, c := range []struct {
		query, header, value string
		signed               bool
	}{
		{"", "Authorization", "AWS4-HMAC-SHA256 Credential=dummy, Signature=0", true},
		{"", "Authorization", "AWS4-ECDSA-P256-SHA256 Credential=dummy", true},
		{"", "Authorization", `Signature keyId="dummy"`, true},
		{"", "Content-Digest", "sha-256=:dummy:", true},
		{"?X-Amz-Signature=0", "Accept", "*/*", true},
		{"", "Authorization", "Bearer dummy-HMAC-SHA256", false},
	} {
		w.must(health.Remove(w.store, genericHost, health.FailureFile))
		_, _, sent := w.send("POST", w.base+a.api+c.query, a.body(), c.header, c.value, "Accept-Encoding", "br")
		untouched := sent == string(a.body()) && seen.Header.Get("Accept-Encoding") == "br"
		failure, _ := health.LastFailure(w.store)
		if untouched != c.signed || strings.Contains(failure.Cause, "signed") != c.signed {
			t.Errorf("with %s%s, the request is untouched: %v, and the log has %q", c.query, c.value, untouched, failure.Cause)
		}
	}
}

func TestOnlyEncodingsThatCanBeReadAreOffered(t *testing.T) {
	var seen http.Request
	w := before(t, echo(&seen))
	for offered, want := range map[string]string{
		"gzip, deflate, br, zstd": "gzip, deflate, zstd",
		"BR;q=1.0, gzip;q=0.5":    "gzip;q=0.5",
		"br":                      "identity",
		"*":                       "identity",
		"gzip,deflate":            "gzip,deflate",
	} {
		w.send("POST", w.base+"/messages", []byte(chatBody), "Accept-Encoding", offered)
		if got := seen.Header.Get("Accept-Encoding"); got != want {
			t.Errorf("%q became %q", offered, got)
		}
	}
}

func TestOnlyTheFirstProxyOfAChainPrunesAndStores(t *testing.T) {
	second, model := beforeModel(t)
	first := &world{T: t, store: second.store, upstream: second.base, stop: func() {}}
	first.restart()
	a := first.agent(model, "/messages", "a")
	last := a.sweep()
	first.stop()
	sessions := second.sessions()
	var stored bytes.Buffer
	first.must(sessions[0].Export(&stored))
	if requests, _ := billed(sessions); len(sessions) != 1 || requests != model.Bill().Requests || strings.Contains(stored.String(), "[jevctx") {
		t.Errorf("%d requests are stored as %d, on %d branches, or with their markers", model.Bill().Requests, requests, len(sessions))
	}
	if via := last.Header.Get("Via"); via != "" {
		t.Errorf("the provider was sent Via: %s", via)
	}
}

func TestAProxyBehindAGatewayDoesNotPruneAgain(t *testing.T) {
	second, model := beforeModel(t)
	behind, err := url.Parse(second.base)
	second.must(err)
	gateway := httptest.NewServer(httputil.NewSingleHostReverseProxy(behind))
	defer gateway.Close()
	first := newWorld(t, gateway.URL)
	a := first.agent(model, "/messages", "a")
	a.sweep()
	for _, session := range second.sessions() {
		var stored bytes.Buffer
		if first.must(session.Export(&stored)); strings.Contains(stored.String(), "[jevctx") {
			t.Errorf("the second proxy took markers for the history of %s", session.Name)
		}
	}
}

func TestAnAuthorityThatTheClientTrustsIsTrusted(t *testing.T) {
	upstream := httptest.NewUnstartedServer(echo(new(http.Request)))
	upstream.Config.ErrorLog = silentLogger()
	upstream.StartTLS()
	defer upstream.Close()
	status := func(t *testing.T) int {
		w := newWorld(t, upstream.URL)
		status, _, _ := w.send("GET", w.base+"/models", nil)
		return status
	}
	if got := status(t); got != http.StatusBadGateway {
		t.Errorf("an unknown authority got %d", got)
	}
	blocks := []pem.Block{
		{Type: "TRUSTED CERTIFICATE", Bytes: append(bytes.Clone(upstream.Certificate().Raw), 0x30, 0)},
		{Type: "CERTIFICATE", Bytes: upstream.Certificate().Raw},
	}
	for i, variable := range certificateVariables {
		t.Run(variable, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "company.pem")
			if err := os.WriteFile(file, pem.EncodeToMemory(&blocks[min(i, 1)]), 0o600); err != nil {
				t.Fatal(err)
			}
			t.Setenv(variable, file)
			if got := status(t); got != http.StatusOK {
				t.Errorf("the status is %d", got)
			}
		})
	}
	t.Setenv("CODEX_CA_CERTIFICATE", os.DevNull)
	if warned := newWorld(t, upstream.URL).warned(); !strings.Contains(warned, "CODEX_CA_CERTIFICATE") {
		t.Errorf("an empty file gave the warning %q", warned)
	}
}

// No request is made: the test only asks which way one would go.
func TestTheNetworksProxyIsChosenAsClientsChooseIt(t *testing.T) {
	const all, https = "socks5://127.0.0.1:1", "http://127.0.0.1:2"
	for _, c := range []struct{ variables, want string }{
		{"", "<nil>"},
		{"ALL_PROXY=" + all, all},
		{"all_proxy=" + all, all},
		{"ALL_PROXY=" + all + " HTTPS_PROXY=" + https, https},
		{"ALL_PROXY=" + all + " NO_PROXY=.test", "<nil>"},
	} {
		t.Run(c.variables, func(t *testing.T) {
			for variable := range strings.FieldsSeq(c.variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			got, err := networkProxy()(httptest.NewRequest(http.MethodGet, "https://provider.test", nil))
			if err != nil || fmt.Sprint(got) != c.want {
				t.Errorf("the way is %v, %v", got, err)
			}
		})
	}
}

func TestATurnEndsUnlessTheClientHasACallToAnswer(t *testing.T) {
	for response, ends := range map[string]bool{
		`{"stop_reason":"tool_use"}`:                                 false,
		`{"choices":[{"finish_reason":"tool_calls"}]}`:               false,
		`{"output":[{"type":"custom_tool_call"}]}`:                   false,
		`[{"candidates":[{"content":{"parts":[{"functionCall":{}}]`:  false,
		`{"output":[{"type":"web_search_call"},{"type":"message"}]}`: true,
		`{"content":[{"type":"server_tool_use"}]}`:                   true,
	} {
		copied := responseCopy{status: http.StatusOK, data: []byte(response)}
		if copied.reply().EndsTurn != ends {
			t.Errorf("%s ends the turn: %v", response, !ends)
		}
	}
}
