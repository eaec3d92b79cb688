package proxy

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/objects/hint"
)

const chatBody = `{ "model":"m", "tools":[{"name":"read"}], "n":1.0,
	"messages":[{"role":"user","content":"caf\u00e9 <b>"}] }`

// echo answers with the request's body, and keeps the request.
func echo(seen *http.Request) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		*seen = *r
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}
}

func TestWhatIsNotEditedIsForwardedAsItCame(t *testing.T) {
	var seen http.Request
	w := before(t, echo(&seen))
	chained := `{"model":"m","previous_response_id":"r","input":[{"type":"function_call_output","call_id":"1","output":"x"}]}`
	for _, c := range []struct{ method, path, encoding, body string }{
		{"POST", "/messages?beta=true", "", chatBody},
		{"POST", "/chat/completions", "zstd", string(encode("zstd", []byte(chatBody)))},
		{"POST", "/chat/completions", "gzip", string(encode("gzip", []byte(chatBody)))},
		{"POST", "/responses", "", chained},
		{"POST", "/responses", "", `{"model":"m","input":"hi"}`},
		{"POST", "/responses", "", `{"input":[{"role":"user",`},
		{"POST", "/responses", "", ""},
		{"POST", "/responses", "zstd", "not zstd"},
		{"POST", "/responses", "br", "unknown"},
		{"POST", "/responses", "zstd", string(encode("zstd", make([]byte, largestBody+1)))},
		{"POST", "/threads/t/messages", "", `{"role":"user","content":"hi"}`},
		{"POST", "/images/generations", "", "\x00\xff"},
		{"POST", "/models/gemini:streamGenerateContent?alt=sse", "", `{"contents":[]}`},
		{"GET", "/models?b=1;a=%zz&b=2", "", ""},
		{"DELETE", "/files/a%2Fb//c/", "", ""},
	} {
		header := http.Header{
			"Authorization": {"Bearer dummy"}, "Anthropic-Beta": {"extended-cache-ttl-2025-04-11", "other"}, "User-Agent": {"agent"},
			"X-Forwarded-For": {"10.0.0.1"}, "Content-Encoding": {c.encoding},
		}
		var pairs []string
		for name, values := range header {
			for _, value := range values {
				pairs = append(pairs, name, value)
			}
		}
		_, _, answer := w.send(c.method, w.base+c.path, []byte(c.body), pairs...)
		seen.Header.Del("Content-Length")
		if answer != c.body || seen.Method != c.method || seen.RequestURI != "/v1"+c.path || !reflect.DeepEqual(seen.Header, header) || !strings.Contains(w.upstream, seen.Host) {
			t.Errorf("%s %s arrived as %s %s%s with %v and %.100q", c.method, c.path, seen.Method, seen.Host, seen.RequestURI, seen.Header, answer)
		}
	}
}

func TestAHistoryThatPassesUnprunedIsLoggedWithItsCause(t *testing.T) {
	chained := `{"previous_response_id":"r","input":[{"type":"function_call_output","call_id":"1","output":"x"}]}`
	for _, c := range []struct{ body, header, value, cause string }{
		{chained, "Accept", "*/*", "whole history"},
		{`{"input":[{"role":"user",`, "Accept", "*/*", "JSON"},
		{"not zstd", "Content-Encoding", "zstd", "decode"},
		{"unknown", "Content-Encoding", "br", `"br"`},
		{`{"model":"m","input":"hi"}`, "Accept", "*/*", ""},
		{`{"role":"user","content":"hi"}`, "Accept", "*/*", ""},
		{chatBody, "Accept", "*/*", ""},
	} {
		w := before(t, echo(new(http.Request)))
		_, _, answer := w.send("POST", w.base+"/responses", []byte(c.body), c.header, c.value)
		w.stop()
		failure, logged := health.LastFailure(w.store)
		if answer != c.body || logged != (c.cause != "") || !strings.Contains(failure.Cause, c.cause) || !strings.Contains(w.warned(), c.cause) {
			t.Errorf("%s was logged as %q, and told as %q", c.body, failure.Cause, w.warned())
		}
	}
}

func TestAResponseComesBackAsItWasSent(t *testing.T) {
	for _, status := range []int{200, 307, 400, 429, 529} {
		body := encode("gzip", []byte("event: ping\ndata: {}\n\n"))
		w := before(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header()["Content-Type"] = nil
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("X-Codex-Turn-State", "state")
			w.WriteHeader(status)
			_, _ = w.Write(body)
		})
		got, header, answer := w.send("POST", w.base+"/messages", []byte(chatBody))
		if _, typed := header["Content-Type"]; typed || got != status || answer != string(body) || header.Get("X-Codex-Turn-State") != "state" || header.Get("Content-Encoding") != "gzip" {
			t.Errorf("status %d came back as %d, with %v and %q", status, got, header, answer)
		}
	}
}

// The upstream sends each piece only once the client has the one before, so anything held back would hang the test.
func TestEveryByteIsRelayedAtOnceEvenWhileTheProxyStops(t *testing.T) {
	pieces, received := []string{": ping\n\n", "event: ping\n", "da", "ta: {}\n\n"}, make(chan bool)
	w := before(t, func(w http.ResponseWriter, _ *http.Request) {
		for _, piece := range pieces {
			fmt.Fprint(w, piece)
			w.(http.Flusher).Flush()
			<-received
		}
	})
	response := w.open("POST", w.base+"/messages", []byte(chatBody))
	defer response.Body.Close()
	go w.stop()
	for _, piece := range pieces {
		got := make([]byte, len(piece))
		if _, err := io.ReadFull(response.Body, got); err != nil || string(got) != piece {
			t.Errorf("got %q, %v; want %q", got, err, piece)
		}
		received <- true
	}
}

func TestHangingUpCancelsTheUpstream(t *testing.T) {
	cancelled := make(chan bool)
	w := before(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		close(cancelled)
	})
	w.must(w.open("POST", w.base+"/messages", []byte(chatBody)).Body.Close())
	<-cancelled
}

func TestAStreamThatIsCutDoesNotLookComplete(t *testing.T) {
	w := before(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "data: {}\n\n")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	response := w.open("POST", w.base+"/messages", []byte(chatBody))
	defer response.Body.Close()
	if text, err := io.ReadAll(response.Body); err == nil {
		t.Errorf("the client read %q with no error", text)
	}
}

func TestOnlyTheUpgradeOfResponsesIsRefused(t *testing.T) {
	w := before(t, func(w http.ResponseWriter, _ *http.Request) {
		connection, buffered, _ := http.NewResponseController(w).Hijack()
		defer connection.Close()
		fmt.Fprint(connection, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		line, _ := buffered.ReadString('\n')
		fmt.Fprint(connection, "heard "+line)
	})
	upgrade := []string{"Connection", "Upgrade", "Upgrade", "websocket"}
	if status, _, _ := w.send("GET", w.base+"/responses", nil, upgrade...); status != http.StatusUpgradeRequired {
		t.Errorf("the upgrade of /responses got %d", status)
	}
	voice := w.open("GET", w.base+"/realtime", nil, upgrade...)
	defer voice.Body.Close()
	fmt.Fprintln(voice.Body.(io.Writer), "hello")
	if line, _ := bufio.NewReader(voice.Body).ReadString('\n'); line != "heard hello\n" {
		t.Errorf("another upgrade got %d and %q", voice.StatusCode, line)
	}
}

func TestWhatIsRefusedNeverReachesTheUpstream(t *testing.T) {
	w := before(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the upstream got %s", r.URL) })
	base, err := url.Parse(w.base)
	w.must(err)
	for _, c := range []struct {
		url     string
		headers []string
		status  int
		says    string
	}{
		{"http://" + base.Host + "/v1/messages", nil, 404, "whole base URL"},
		{strings.Replace(w.base, "/v1", "X/v1/messages", 1), nil, 404, "whole base URL"},
		{w.base + "beta/messages", nil, 404, "whole base URL"},
		{w.base + "/messages", []string{"Origin", "http://localhost"}, 403, "this machine"},
		{w.base + "/messages", []string{"Host", "site.test"}, 403, "this machine"},
		{w.base + "/messages", []string{"Authorization", "Bearer sk-ant-oat01-dummy"}, 400, "jevctx install claude"},
		{w.base + "/messages", []string{"Anthropic-Beta", "claude-code-20250219,oauth-2025-04-20"}, 400, "jevctx install claude"},
	} {
		if status, _, answer := w.send("POST", c.url, []byte(chatBody), c.headers...); status != c.status || !strings.Contains(answer, c.says) || strings.Contains(answer, base.Path) {
			t.Errorf("%s with %q got %d: %s", c.url, c.headers, status, answer)
		}
	}
}

func TestAnUpstreamThatIsDownIsNamed(t *testing.T) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t, "http://user:password@"+closed.Addr().String()+"/v1?key=password")
	w.must(closed.Close())
	status, _, answer := w.send("POST", w.base+"/messages?key=password", []byte(chatBody))
	if told := answer + w.warned() + w.base; status != http.StatusBadGateway || !strings.Contains(w.warned(), closed.Addr().String()) || strings.Contains(told, "password") {
		t.Errorf("got %d: %s", status, told)
	}
}

func TestTheProxyListensOnlyOnAFreeLoopbackPort(t *testing.T) {
	w := before(t, echo(new(http.Request)))
	base, err := url.Parse(w.base)
	w.must(err)
	for address, says := range map[string]string{"0.0.0.0:0": "loopback", "[::]:0": "loopback", "site.test:0": "loopback", base.Host: "free address"} {
		if _, _, err := Open(w.config(), w.upstream, address); err == nil || !strings.Contains(err.Error()+hint.Of(err), says) {
			t.Errorf("listening on %s gave %v", address, err)
		}
	}
	for _, upstream := range []string{"", "127.0.0.1:1", "ftp://127.0.0.1", "http://user:password@"} {
		if _, _, err := Open(w.config(), upstream, ""); err == nil || strings.Contains(err.Error(), "password") {
			t.Errorf("the upstream %q gave %v", upstream, err)
		}
	}

	chosen := w.base
	w.address = base.Port()
	w.restart()
	named := w.base
	if w.restart(); named == chosen || w.base != named {
		t.Errorf("the URL was %s on a chosen port, %s on a named one, and %s after a restart", chosen, named, w.base)
	}
}

func TestTarget(t *testing.T) {
	for _, c := range [][4]string{
		{AnthropicAPI, "/v1/messages", "beta=true", "https://api.anthropic.com/v1/messages?beta=true"},
		{AnthropicAPI, "/messages", "", "https://api.anthropic.com/v1/messages"},
		{OpenAIAPI, "/responses", "", "https://api.openai.com/v1/responses"},
		{"http://127.0.0.1/a%2Fb/?version=1", "/messages", "x=y", "http://127.0.0.1/a%2Fb/messages?version=1&x=y"},
	} {
		upstream, _ := url.Parse(c[0])
		if got := target(upstream, c[1], c[2]).String(); got != c[3] {
			t.Errorf("%s at %s goes to %s, want %s", c[1], c[0], got, c[3])
		}
	}
}

// frame puts a short payload in AWS's event stream, with one byte for its headers and no true checksums.
func frame(payload string) string {
	return string([]byte{0, 0, 0, byte(17 + len(payload)), 0, 0, 0, 1}) + "....h" + payload + "...."
}

func TestUsageIsReadFromEveryKindOfResponse(t *testing.T) {
	for response, want := range map[string]string{
		"\n " + `{"content":[{"input":{"usage":1}}],"usage":{"input_tokens":5}}`: `{"input_tokens":5}`,
		"event: message_start\r\ndata:" + `{"message":{"usage":{"input_tokens":5,"output_tokens":1}}}` + "\r\n\r\ndata: " +
			`{"usage":{"input_tokens":null,"output_tokens":9}}` + "\r\n\r\n": `{"input_tokens":5,"output_tokens":9}`,
		"data: " + `{"response":{"usage":null}}` + "\n\ndata: " + `{"response":{"usage":{"input_tokens":5}}}`: `{"input_tokens":5}`,
		"data: " + `{"usage":null}` + "\n\ndata: " + `{"usage":{"prompt_tokens":5}}` + "\n\ndata: [DONE]\n\n": `{"prompt_tokens":5}`,
		"data: " + `{"usage":{"prompt_tokens":{"cut`:                                                          "",
		"<html>": "",
		`{"service_tier":"priority","usage":{"input_tokens":5}}`:                                                           `{"input_tokens":5,"service_tier":"priority"}`,
		`[{"usageMetadata":{"promptTokenCount":5}},` + "\r\n" + `{"usageMetadata":{"candidatesTokenCount":9}}]`:            `{"candidatesTokenCount":9,"promptTokenCount":5}`,
		frame(`{"delta":{"text":"a"}}`) + frame(`{"usage":{"inputTokens":5}}`) + frame(`{"usage":{"inputTokens":6}}`)[:20]: `{"inputTokens":5}`,
		"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00":                                                                 "",
		"\x00\x00\x00\x0c\xff\xff\xff\xff\x00\x00\x00\x00":                                                                 "",
	} {
		for _, encoding := range []string{"", "gzip", "deflate", "zstd"} {
			var copied responseCopy
			watched := &http.Response{Header: http.Header{"Content-Encoding": {encoding}}, Body: io.NopCloser(bytes.NewReader(encode(encoding, []byte(response))))}
			copied.watch(watched)
			_, _ = io.Copy(io.Discard, watched.Body)
			if usage := string(copied.reply().Usage); usage != want {
				t.Errorf("in %q %q, the usage is %s, want %s", encoding, response, usage, want)
			}
		}
	}
}

func TestABodyIsNotReadOnceItsBufferIsAnothers(t *testing.T) {
	held := &requestBody{buffer: bytes.NewBufferString("first")}
	reader := bodyReader{held, bytes.NewReader(held.buffer.Bytes())}
	held.release()
	if text, err := io.ReadAll(reader); len(text) > 0 || err == nil {
		t.Errorf("read %q, %v", text, err)
	}
}
