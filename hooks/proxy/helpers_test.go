package proxy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/adrg/xdg"
	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/internal/modeltest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

type object = map[string]any

// A world is a user's machine with one proxy, whose upstream is on loopback.
type world struct {
	*testing.T
	store, upstream, address string
	// base is the proxy's URL. stop returns once all that the proxy knows is stored.
	base string
	stop func()

	mu       sync.Mutex
	warnings []string
}

func newWorld(t *testing.T, upstream string) *world {
	home := t.TempDir()
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
		t.Setenv(variable, home)
	}
	if xdg.Reload(); !strings.HasPrefix(settings.UserFile(), home) {
		t.Fatalf("the test would write to the user's own %s", settings.UserFile())
	}
	w := &world{T: t, store: filepath.Join(home, "store"), upstream: upstream, stop: func() {}}
	w.restart()
	t.Cleanup(func() { w.stop() })
	return w
}

// before returns a world whose upstream is a handler.
func before(t *testing.T, upstream http.HandlerFunc) *world {
	server := httptest.NewServer(upstream)
	t.Cleanup(server.Close)
	return newWorld(t, server.URL+"/v1")
}

func beforeModel(t *testing.T) (*world, *modeltest.Model) {
	model := modeltest.Start()
	t.Cleanup(model.Close)
	return newWorld(t, model.URL+"/v1"), model
}

func (w *world) config() Config {
	return Config{Store: w.store, Folder: w.store, Warn: func(err error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.warnings = append(w.warnings, err.Error())
	}}
}

func (w *world) warned() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Join(w.warnings, "\n")
}

func (w *world) restart() {
	w.stop()
	server, base, err := Open(w.config(), w.upstream, w.address)
	w.must(err)
	w.serve(server, base)
}

func (w *world) serve(server *Server, base string) {
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- server.Serve(ctx, time.Minute) }()
	w.base, w.stop = base, sync.OnceFunc(func() {
		cancel()
		w.must(<-served)
	})
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// set replaces the user's settings.
func (w *world) set(lines ...string) {
	w.must(os.MkdirAll(filepath.Dir(settings.UserFile()), 0o700))
	w.must(os.WriteFile(settings.UserFile(), []byte(strings.Join(lines, "\n")), 0o600))
}

// plain adds no header of its own but the user agent, and decodes nothing.
var plain = &http.Client{
	Transport:     &http.Transport{DisableCompression: true, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// open sends a request with headers, which are pairs of name and value. The caller closes the body.
func (w *world) open(method, url string, body []byte, headers ...string) *http.Response {
	w.Helper()
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	w.must(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := plain.Do(request)
	w.must(err)
	return response
}

func (w *world) send(method, url string, body []byte, headers ...string) (status int, header http.Header, answer string) {
	w.Helper()
	response := w.open(method, url, body, headers...)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	w.must(err)
	return response.StatusCode, response.Header, string(data)
}

// repo stops the proxy and opens its store.
func (w *world) repo() *branch.Repo {
	w.stop()
	repo := &branch.Repo{Store: objects.Open(w.store)}
	w.Cleanup(func() {
		repo.Close()
		repo.Store.Close()
	})
	return repo
}

func (w *world) sessions() (sessions []*branch.Session) {
	repo := w.repo()
	tips, err := repo.Branches("")
	w.must(err)
	for _, tip := range tips {
		session, err := repo.Open(tip.Name)
		w.must(err)
		sessions = append(sessions, session)
	}
	return sessions
}

func encoded(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// file is the text that a call returns.
func file(callID string) string {
	var text strings.Builder
	for line := range 120 {
		fmt.Fprintf(&text, "Paragraph %d of %s goes on about nothing in particular for a while.\n", line, callID)
	}
	return text.String()
}

var markerID = regexp.MustCompile(`^\[jevctx hid [^\]]*\b([0-9a-f]{8,})\b`)

var apis = []string{"/messages", "/responses", "/chat/completions"}

// An agent is a loop that keeps its whole history, as a client of each API would.
type agent struct {
	*world
	model   *modeltest.Model
	api     string
	tools   []string
	headers []string
	history []any
	// path, if set, replaces the API's own, and names the model in place of the body.
	path string
	// name starts the ids of its calls.
	name  string
	calls int
}

func (w *world) agent(model *modeltest.Model, api, name string) *agent {
	return &agent{world: w, model: model, api: api, name: name, tools: []string{"read"}}
}

func (a *agent) body() []byte {
	var tools []object
	for _, name := range a.tools {
		tools = append(tools, object{"name": name})
		if a.api == "/chat/completions" {
			tools[len(tools)-1] = object{"type": "function", "function": object{"name": name}}
		}
	}
	switch a.api {
	case "/responses":
		return encoded(object{"model": "gpt-6.3-astra", "instructions": "Be brief.", "input": a.history, "tools": tools, "include": []string{"reasoning.encrypted_content"}})
	case "/chat/completions":
		return encoded(object{"model": "gpt-5.5", "messages": a.history, "tools": tools})
	}
	// The cache marker moves to the last block, and a text that no longer carries it becomes a plain string.
	messages := append([]any{}, a.history...)
	last := messages[len(messages)-1].(object)
	block := object{"type": "text", "text": last["content"]}
	if results, ok := last["content"].([]object); ok {
		block = object{"type": "tool_result", "tool_use_id": results[0]["tool_use_id"], "content": results[0]["content"]}
	}
	block["cache_control"] = object{"type": "ephemeral", "ttl": "1h"}
	messages[len(messages)-1] = object{"role": "user", "content": []object{block}}
	body := object{"model": "claude-opus-5-6", "max_tokens": 1000, "system": "Be brief.", "messages": messages, "tools": tools}
	if a.path != "" {
		delete(body, "model")
		body["anthropic_version"] = "cloud-2023-05-31"
	}
	return encoded(body)
}

// ask sends the history and adds the reply to it. It returns what the model was sent.
func (a *agent) ask(step modeltest.Step) modeltest.Request {
	a.Helper()
	a.model.Script(step)
	status, _, answer := a.send(http.MethodPost, a.base+cmp.Or(a.path, a.api), a.body(), a.headers...)
	if status != http.StatusOK {
		a.Fatalf("request %d got %d: %s", len(a.history), status, answer)
	}
	switch reply := gjson.Parse(answer); a.api {
	case "/responses":
		a.history = append(a.history, reply.Get("output").Value().([]any)...)
	case "/chat/completions":
		a.history = append(a.history, reply.Get("choices.0.message").Value())
	default:
		a.history = append(a.history, object{"role": "assistant", "content": reply.Get("content").Value()})
	}
	accepted, _ := a.model.Take()
	return accepted[len(accepted)-1]
}

// turn takes a prompt and some reads. It returns the requests, one more than the reads.
func (a *agent) turn(prompt string, reads int) (requests []modeltest.Request) {
	a.Helper()
	a.history = append(a.history, object{"role": "user", "content": prompt})
	for range reads {
		a.calls++
		id := fmt.Sprint(a.name, a.calls)
		requests = append(requests, a.ask(modeltest.Step{CallID: id, Tool: "read", Input: object{"path": id + ".txt"}}))
		switch a.api {
		case "/responses":
			a.history = append(a.history, object{"type": "function_call_output", "call_id": id, "output": file(id)})
		case "/chat/completions":
			a.history = append(a.history, object{"role": "tool", "tool_call_id": id, "content": file(id)})
		default:
			a.history = append(a.history, object{"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": id, "content": file(id)}}})
		}
	}
	return append(requests, a.ask(modeltest.Step{Text: "Done."}))
}

// sweep takes a turn, and then another with a budget that forces a sweep. It returns the last request.
func (a *agent) sweep() modeltest.Request {
	a.Helper()
	a.set()
	a.turn("read the files of "+a.name, 4)
	a.set("budget = '2000'", "buffer = '1'")
	a.turn("go on", 0)
	a.set()
	last := a.turn("and on", 1)[1]
	a.hiddenID(last)
	return last
}

// hiddenID returns the id in the marker of the first result, which must be shortened.
func (a *agent) hiddenID(r modeltest.Request) string {
	a.Helper()
	found := markerID.FindStringSubmatch(r.Results[a.name+"1"].Text)
	if found == nil {
		a.Fatalf("the first result is not shortened; the proxy said %q:\n%.300s", a.warned(), r.Results[a.name+"1"].Text)
	}
	return found[1]
}

// extends checks that each request starts with the one before it, and returns the last.
func (w *world) extends(earlier modeltest.Request, later ...modeltest.Request) modeltest.Request {
	w.Helper()
	for i, next := range later {
		if !next.Extends(earlier) || next.DroppedReasoning > 0 {
			w.Errorf("request %d does not extend the one before it; the proxy said %q", i, w.warned())
		}
		earlier = next
	}
	return earlier
}

func forEachAPI(t *testing.T, test func(a *agent)) {
	for _, api := range apis {
		t.Run(api[1:], func(t *testing.T) {
			w, model := beforeModel(t)
			test(w.agent(model, api, "a"))
		})
	}
}
