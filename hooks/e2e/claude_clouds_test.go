//go:build hosts && linux

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// useCloud takes the API key away, and sets these variables.
func (w *world) useCloud(variables ...string) {
	w.env = slices.DeleteFunc(w.env, func(variable string) bool { return strings.HasPrefix(variable, "ANTHROPIC_") })
	w.env = append(w.env, "AWS_EC2_METADATA_DISABLED=true", "METADATA_SERVER_DETECTION=none")
	w.env = append(w.env, variables...)
}

// standInFor makes the model answer for a host name, by way of a network proxy on loopback.
func (w *world) standInFor(host, proxyVariable, authorityVariable string) {
	secure := httptest.NewUnstartedServer(w.model.Config.Handler)
	certificate := w.certificateFor(host)
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	secure.StartTLS()
	w.Cleanup(secure.Close)
	tunnel := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		model, err := net.Dial("tcp", secure.Listener.Addr().String())
		if err != nil || r.Host != host+":443" {
			out.WriteHeader(http.StatusForbidden)
			return
		}
		defer model.Close()
		client, _, _ := http.NewResponseController(out).Hijack()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(model, client) }()
		_, _ = io.Copy(client, model)
	}))
	w.Cleanup(tunnel.Close)
	w.env = append(w.env, proxyVariable+"="+tunnel.URL, authorityVariable+"="+w.root+"/authority.pem")
}

// certificateFor signs a certificate with its own key, and writes it to authority.pem.
func (w *world) certificateFor(host string) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	w.must(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, DNSNames: []string{host},
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	w.must(err)
	w.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})))
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}
}

func TestClaudeIsPrunedAtEachCloudsUsualAddress(t *testing.T) {
	t.Parallel()
	for host, variables := range map[string][]string{
		"bedrock-runtime.eu-west-1.amazonaws.com": {
			"CLAUDE_CODE_USE_BEDROCK=1", "AWS_BEARER_TOKEN_BEDROCK=dummy", "AWS_REGION=eu-west-1",
			"ANTHROPIC_MODEL=eu.anthropic." + modelName,
		},
		"europe-west1-aiplatform.googleapis.com": {
			"CLAUDE_CODE_USE_VERTEX=1", "CLAUDE_CODE_SKIP_VERTEX_AUTH=1", "CLOUD_ML_REGION=europe-west1",
			"ANTHROPIC_VERTEX_PROJECT_ID=project", "ANTHROPIC_MODEL=" + modelName,
		},
		"own.services.ai.azure.com": {
			"CLAUDE_CODE_USE_FOUNDRY=1", "ANTHROPIC_FOUNDRY_API_KEY=dummy", "ANTHROPIC_FOUNDRY_RESOURCE=own",
			"ANTHROPIC_MODEL=" + modelName,
		},
	} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "claude")
			w.useCloud(variables...)
			w.standInFor(host, "HTTPS_PROXY", "NODE_EXTRA_CA_CERTS")
			w.install()
			w.writeBuild(5000)
			w.write("project/variables.mk", "variables:\n\t@env\n")
			last := w.lastOfTurn("build it", w.shell("build", "make build"), w.shell("variables", "make -f variables.mk"))
			w.contains("the log", last.Results["build"].Text, "[jevctx")
			w.contains("doctor's route", w.diagnosis().Get("route.way").Str, "proxy")
			w.contains("the shell's variables", last.Results["variables"].Text, variables...)
			w.lacks("the shell's variables", last.Results["variables"].Text, "JEVCTX_", "BASE_URL")
			w.branches(1)
			if read := gjson.Get(w.jevctx("gain", "--json"), "total.recorded.cache_read").Int(); read == 0 {
				t.Error("the usage was not read")
			}
		})
	}
}

func TestClaudeGoesDirectToBedrockWhenItSigns(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "claude")
	w.useCloud("CLAUDE_CODE_USE_BEDROCK=1", "ANTHROPIC_BEDROCK_BASE_URL="+w.model.URL, "ANTHROPIC_MODEL=eu.anthropic."+modelName,
		"AWS_REGION=eu-west-1", "AWS_ACCESS_KEY_ID=dummy", "AWS_SECRET_ACCESS_KEY=dummy")
	w.install()
	w.contains("/jev", w.slash("/jev"), "signed over their body")
}
