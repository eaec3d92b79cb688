//go:build hosts && linux

package e2e

import (
	"encoding/base64"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"
)

// wrappedCodex is Codex on its built-in provider, which a base URL of the user's points at the model.
type wrappedCodex struct {
	codex
	// bare leaves jevctx out, and forking makes the next turn a fork.
	bare, forking bool
	thread        string
}

func (*wrappedCodex) configure(w *world) {
	w.write("home/.codex/auth.json", `{"auth_mode":"apikey","OPENAI_API_KEY":"dummy"}`)
	w.write("home/.codex/config.toml", fmt.Sprintf("openai_base_url = %q\n%s", w.model.URL+"/v1", offlineCodex))
}

func (c *wrappedCodex) prompt(w *world, text string) {
	args := []string{w.binary, "wrap", codexProgram, "exec", "--json"}
	if c.bare {
		args = args[2:]
	}
	if c.forking {
		args, c.forking = append(args, "fork", c.thread), false
	} else if c.thread != "" {
		args = append(args, "resume", c.thread)
	}
	c.thread = gjson.Get(w.run(args[0], append(args[1:], text)...), "thread_id").Str
}

// logIn gives Codex a dummy ChatGPT login, whose workspace has a routing policy.
func (w *world) logIn(routing string) {
	accounts := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/accounts/check") {
			http.NotFound(out, r)
			return
		}
		fmt.Fprintf(out, `{"accounts":[{"id":"dummy","structure":"workspace","plan_type":"enterprise","workspace_backend_origin":"https://127.0.0.1:9",
			"account_routing_override":%q}],"account_ordering":["dummy"],"default_account_id":"dummy"}`, routing)
	}))
	w.Cleanup(accounts.Close)
	claims := `{"email":"user@example.com","exp":4102444800,"https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"dummy","chatgpt_user_id":"dummy"}}`
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".x"
	w.write("home/.codex/auth.json", fmt.Sprintf(`{"auth_mode":"chatgpt","last_refresh":%q,"tokens":{"id_token":%q,"access_token":%[2]q,"refresh_token":"dummy","account_id":"dummy"}}`,
		time.Now().Format(time.RFC3339), token))
	w.write("home/.codex/config.toml", fmt.Sprintf("openai_base_url = %q\nchatgpt_base_url = %q\n%s", w.model.URL+"/backend-api/codex", accounts.URL+"/backend-api/", offlineCodex))
}

func (w *world) codexSettings() string {
	text, err := os.ReadFile(filepath.Join(w.home, ".codex/config.toml"))
	w.must(err)
	return string(text)
}

func TestWrappedCodexCostsAQuarterLess(t *testing.T) {
	t.Parallel()
	var enabled *world
	var first string
	w, share := withAndWithout(t, "codex-wrapped", func(w *world) { enabled = w }, func(w *world) {
		w.driver.(*wrappedCodex).bare = w != enabled
		if requests := w.readFiles(10, 10); w == enabled {
			first = requests[len(requests)-1].Results["file-0-0"].Text
		}
	})
	gain := gjson.Get(w.jevctx("gain", "--json"), "total")
	claimed := gain.Get("net_tokens").Float() / gain.Get("raw_cost_tokens").Float()
	t.Logf("gain claims %.3f of the bill, and the model measured %.3f", claimed, 1-share)
	if share > 0.75 || math.Abs(claimed-(1-share)) > 0.03 {
		t.Error("want at least 0.25, and a claim within 0.03 of it")
	}
	w.gainCountsEachRequest()
	w.contains("the recalled text", w.lastOfTurn("fetch it", w.tool("recall", "recall", func(request) any {
		return object{"id": markerID(first)}
	})).Results["recall"].Text, strings.ReplaceAll(chapter("file-0-0"), "\n", `\n`))
}

func TestWrappedCodexSweepsRecallsAndRestores(t *testing.T) {
	t.Parallel()
	for login, setUp := range map[string]func(w *world){
		"key on a company's network": func(w *world) {
			w.write("home/.codex/config.toml", offlineCodex)
			w.standInFor("api.openai.com", "ALL_PROXY", "CODEX_CA_CERTIFICATE")
		},
		"chatgpt": func(w *world) { w.logIn("NO_CONSTRAINT") },
		"own provider and install": func(w *world) {
			new(codex).configure(w)
			w.install()
			w.trustCodexHooks()
		},
	} {
		t.Run(login, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "codex-wrapped")
			setUp(w)
			settings := w.codexSettings()
			swept := w.sweep()
			resumed := w.turn("fetch it", w.recall("old", "140-160"))
			w.extends(swept[0], swept[1], resumed[0], resumed[1])
			last := resumed[1]
			w.contains("the recalled text", last.Results["recall"].Text, staleLine)
			if last.Thinking != 3 || last.DroppedReasoning > 0 {
				t.Errorf("%d reasoning items were sent and %d more in vain, want the 3 that were made since the sweep", last.Thinking, last.DroppedReasoning)
			}
			if chatGPT := login == "chatgpt"; (last.Header.Get("Content-Encoding") == "zstd") != chatGPT || (last.Header.Get("Chatgpt-Account-Id") != "") != chatGPT {
				t.Errorf("the headers are %v", last.Header)
			}

			w.jevctx("import", "--all")
			name := w.branches(1)[0]
			w.gainCountsEachRequest()
			w.jevctx("config", "mode", "off", "--branch", name)
			w.whole(w.lastOfTurn("with it off"))
			w.jevctx("config", "mode", "on", "--branch", name)
			w.shortened(w.lastOfTurn("with it on"))
			w.jevctx("restore", markerID(last.Results["old"].Text))
			last = w.lastOfTurn("once restored")
			if w.whole(last); last.DroppedReasoning > 0 || w.codexSettings() != settings {
				t.Errorf("%d reasoning items were sent in vain, and the settings are now:\n%s", last.DroppedReasoning, w.codexSettings())
			}
			w.branches(1)
			w.contains("doctor", w.diagnosis().Get("applied.grade").Str, "yes")
		})
	}
}

func TestWrappedCodexThroughForkCompactionAndFailure(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "codex-wrapped")
	last := w.sweep()[1]

	w.writeBuild(5000)
	lock := flock.New(filepath.Join(w.store(), "objects", "write.lock"))
	w.must(lock.Lock())
	locked := w.turn("while it is locked", w.shell("locked", "make build | tail -n 900"))
	w.must(lock.Close())
	w.extends(last, locked...)
	w.lacks("output that could not be stored", locked[1].Results["locked"].Text, "[jevctx")
	w.contains("status", gjson.Get(w.jevctx("status", "--json"), "last_error.cause").Str, "locked by another process")

	w.driver.(*wrappedCodex).forking = true
	forked := w.lastOfTurn("in the fork")
	if w.branches(2); forked.Results["old"] != last.Results["old"] {
		t.Errorf("the fork shows the old result as:\n%s", abridged(forked.Results["old"].Text))
	}

	w.model.Script(step{Text: "Full.", Tokens: 260_000})
	w.prompt(w, "fill the context")
	w.requests(false)
	w.model.Script(w.callWith("search", "recall_search", object{"pattern": staleLine}))
	w.prompt(w, "after the compaction")
	requests, _ := w.model.Take()
	if len(requests) != 3 || !requests[0].Aside {
		t.Fatalf("there were %d requests, want one to compact and two more", len(requests))
	}
	w.shortened(requests[0])
	w.contains("the search of what was compacted", requests[2].Results["search"].Text, staleLine+", goes on")
	w.branches(2)
}

func TestWrapDeclinesAPinnedWorkspace(t *testing.T) {
	t.Parallel()
	declines := func(w *world, reason string, args ...string) {
		output, err := w.command(w.binary, append([]string{"wrap"}, args...)...).CombinedOutput()
		if w.contains("the output", string(output), reason); err == nil || w.model.Bill().Requests > 0 {
			t.Errorf("the command ended with %v, after %d requests", err, w.model.Bill().Requests)
		}
	}
	w := newWorld(t, "codex-wrapped")
	w.logIn("us")
	declines(w, "pinned to a region", codexProgram, "exec", "hello")
}
