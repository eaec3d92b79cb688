package proxy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// A warmWorld keeps the time for a proxy with keep-warm on, before an upstream that has each request cached.
type warmWorld struct {
	*world
	// A pause waits until the test receives from this, which makes its renewal due. The value is the cache's lifetime.
	due chan time.Duration

	server   *Server
	lock     sync.Mutex
	renewals []renewalSeen
	// answerRenewal, if set, takes the upstream's place.
	answerRenewal http.HandlerFunc
	cached        int
}

type renewalSeen struct {
	path, key, body string
}

const warmBody = `{"model":"claude-opus-5-6","max_tokens":99,"stream":true,"tools":[{"name":"read"}],` +
	`"cache_control":{"type":"ephemeral"},"messages":[{"role":"user","content":"Hello."}]}`

func newWarmWorld(t *testing.T) *warmWorld {
	w := &warmWorld{cached: 50_000, due: make(chan time.Duration)}
	w.world = before(t, func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if gjson.GetBytes(body, "max_tokens").Raw == "0" {
			w.lock.Lock()
			w.renewals = append(w.renewals, renewalSeen{r.URL.RequestURI(), r.Header.Get("X-Api-Key"), string(body)})
			w.lock.Unlock()
			if w.answerRenewal != nil {
				w.answerRenewal(out, r)
				return
			}
		}
		fmt.Fprintf(out, `{"usage":{"input_tokens":0,"cache_read_input_tokens":%d}}`, w.cached)
	})
	w.set("keep-warm = 'on'")
	w.stop()
	server, base, err := Open(w.config(), w.upstream, "")
	w.must(err)
	server.pauses.wait = func(pause context.Context, due, expiry time.Time) bool {
		select {
		case w.due <- time.Until(expiry).Round(time.Minute):
			return pause.Err() == nil && due.Before(expiry)
		case <-pause.Done():
			return false
		}
	}
	w.serve(server, base)
	w.server = server
	return w
}

// seen returns the renewals so far. A response that was cut off does not order the upstream's write before this read.
func (w *warmWorld) seen() []renewalSeen {
	w.lock.Lock()
	defer w.lock.Unlock()
	return slices.Clone(w.renewals)
}

func (w *warmWorld) ask(path, body string, headers ...string) {
	w.send("POST", w.base+path, []byte(body), append(headers, "X-Api-Key", "dummy")...)
}

// idle lets time pass until nothing is left to renew. It returns the lifetime of each cache that came due.
func (w *warmWorld) idle() (lifetimes []time.Duration) {
	done := make(chan bool)
	go func() {
		w.server.recording.Wait()
		close(done)
	}()
	for {
		select {
		case lifetime := <-w.due:
			lifetimes = append(lifetimes, lifetime)
		case <-done:
			return lifetimes
		}
	}
}

func with(body, path string, value any) string {
	body, _ = sjson.Set(body, path, value)
	return body
}

func TestAPauseGetsTwoRenewalsOfItsLastRequest(t *testing.T) {
	const bedrock, vertex = "/model/us.anthropic.claude-opus-5-6-v1%3A0/invoke", "/models/claude-opus-5-6:"
	for path, renewedAt := range map[string]string{
		"/messages?beta=true":             "/messages?beta=true",
		bedrock + "-with-response-stream": bedrock,
		vertex + "streamRawPredict":       vertex + "rawPredict",
	} {
		w := newWarmWorld(t)
		w.ask(path, warmBody)
		last := with(warmBody, "messages.-1", object{"role": "assistant", "content": "Hi."})
		last = with(last, "messages.-1", object{"role": "user", "content": "Go on."})
		w.ask(path, last)
		w.ask("/messages/count_tokens", last)
		w.idle()
		want := renewalSeen{"/v1" + renewedAt, "dummy", strings.Replace(with(last, "max_tokens", 0), `"stream":true,`, "", 1)}
		if len(w.seen()) != 2 || w.seen()[0] != want || w.seen()[1] != want {
			t.Errorf("the renewals are %+v\nwant two of %+v", w.seen(), want)
		}
		stored := 0
		for _, entry := range w.sessions()[0].Entries {
			if entry.CacheWarm && entry.Usage.CacheRead == w.cached {
				stored++
			}
		}
		if stored != 2 {
			t.Errorf("%d renewals are stored: %s", stored, w.warned())
		}
	}
}

func TestARenewalIsTimedByTheCachesLifetime(t *testing.T) {
	hour := with(warmBody, "cache_control.ttl", "1h")
	mixed := with(warmBody, "tools.0.cache_control", object{"type": "ephemeral", "ttl": "1h"})
	for _, c := range []struct {
		body, setting string
		want          time.Duration
	}{
		{warmBody, "", 5 * time.Minute},
		{hour, "", time.Hour},
		{mixed, "", 5 * time.Minute},
		{hour, "cache-ttl = '20m'", 20 * time.Minute},
	} {
		w := newWarmWorld(t)
		w.set("keep-warm = 'on'", c.setting)
		w.ask("/messages", c.body)
		if lifetimes := w.idle(); len(lifetimes) != 2 || lifetimes[0] != c.want {
			t.Errorf("with %q, the lifetimes are %v for %s", c.setting, lifetimes, c.body)
		}
	}
}

func TestWhatMustNotBeRenewedIsNot(t *testing.T) {
	subagent := []string{"X-Claude-Code-Session-Id", "s", "X-Claude-Code-Agent-Id", "a", "X-Claude-Code-Request-Class", "subagent"}
	for name, request := range map[string]func(w *warmWorld){
		"by default":          func(w *warmWorld) { w.set(); w.ask("/messages", warmBody) },
		"by the environment":  func(w *warmWorld) { w.set(); w.Setenv("JEVCTX_KEEP_WARM", "on"); w.ask("/messages", warmBody) },
		"with the mode off":   func(w *warmWorld) { w.set("keep-warm = 'on'", "mode = 'off'"); w.ask("/messages", warmBody) },
		"once turned off":     func(w *warmWorld) { w.ask("/messages", warmBody); w.set() },
		"once the proxy ends": func(w *warmWorld) { w.ask("/messages", warmBody); w.stop() },
		"a small context":     func(w *warmWorld) { w.cached = 20_000; w.ask("/messages", warmBody) },
		"a dear read":         func(w *warmWorld) { w.set("keep-warm = 'on'", "cache-read = '0.5'"); w.ask("/messages", warmBody) },
		"another model":       func(w *warmWorld) { w.ask("/messages", with(warmBody, "model", "deepseek-v4-pro")) },
		"another API":         func(w *warmWorld) { w.ask("/chat/completions", warmBody) },
		"a thinking budget":   func(w *warmWorld) { w.ask("/messages", with(warmBody, "thinking.type", "enabled")) },
		"a forced tool":       func(w *warmWorld) { w.ask("/messages", with(warmBody, "tool_choice.type", "any")) },
		"a finished subagent": func(w *warmWorld) { w.ask("/messages", warmBody, subagent...) },
		"a subscription":      func(w *warmWorld) { w.ask("/messages", warmBody, "Authorization", "Bearer sk-ant-oat01-dummy") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWarmWorld(t)
			request(w)
			if w.idle(); len(w.seen()) > 0 {
				t.Errorf("there were %d renewals", len(w.seen()))
			}
		})
	}
}

func TestRenewalsEndAtOnceAfterAFailureOrAMiss(t *testing.T) {
	for cause, answer := range map[string]http.HandlerFunc{
		"status 529": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(529) },
		"no answer":  func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"read nothing": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"usage":{"input_tokens":0,"cache_creation_input_tokens":50000}}`)
		},
	} {
		w := newWarmWorld(t)
		w.answerRenewal = answer
		w.ask("/messages", warmBody)
		if w.idle(); len(w.seen()) != 1 || !strings.Contains(w.warned(), cause) {
			t.Errorf("after %q there were %d renewals, and the warnings %q", cause, len(w.seen()), w.warned())
		}
	}
}

// The upstream never answers the renewal, so a wait for it would hang the test.
func TestARenewalHoldsUpNeitherARequestNorTheProxysEnd(t *testing.T) {
	w := newWarmWorld(t)
	arrived := make(chan bool)
	w.answerRenewal = func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
	}
	w.ask("/messages", warmBody)
	<-w.due
	<-arrived
	w.ask("/messages", warmBody)
	if w.stop(); len(w.seen()) != 1 || w.warned() != "" {
		t.Errorf("there were %d renewals, and the warnings %q", len(w.seen()), w.warned())
	}
}

func TestACacheThatHasExpiredIsNotRenewed(t *testing.T) {
	past, future := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	if waitUntilDue(t.Context(), past, past) || !waitUntilDue(t.Context(), past, future) {
		t.Error("only a cache that is still there may be renewed")
	}
}

func TestOnlyTheLatestPausesAreHeld(t *testing.T) {
	p := newPauses()
	defer p.stop()
	first, second := p.begin("first"), p.begin("second")
	for i := range mostPauses - 1 {
		p.begin(fmt.Sprint(i))
	}
	if first.Err() == nil || second.Err() != nil {
		t.Errorf("the oldest pause has %v, and the next %v", first.Err(), second.Err())
	}
}
