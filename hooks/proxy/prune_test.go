package proxy

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/hooks/internal/modeltest"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/engine"
	"github.com/jevctx/jevctx/render/sessions"
)

func TestWithNothingToHideTheBytesAreTheSame(t *testing.T) {
	forEachAPI(t, func(a *agent) {
		for turn := range 3 {
			a.turn(fmt.Sprint("turn ", turn), 1)
			a.history = append(a.history, object{"role": "user", "content": "and <now>"})
			if sent := string(a.body()); a.ask(modeltest.Step{Text: "Done."}).Body != sent {
				a.Errorf("the body of turn %d was changed", turn)
			}
		}
	})
}

func TestASweepHoldsAcrossRequestsAndRestarts(t *testing.T) {
	forEachAPI(t, func(a *agent) {
		last := a.sweep()
		id := a.hiddenID(last)
		if a.api == "/messages" && (last.Usage.CacheRead == 0 || last.Usage.CacheWriteHour == 0 || last.Usage.CacheWrite > 0) {
			a.Errorf("the hour's cache is not in use: %+v", last.Usage)
		}
		if a.api != "/chat/completions" && last.Thinking != 2 {
			a.Errorf("%d thinking blocks were sent, want the 2 that were made since the sweep", last.Thinking)
		}
		last = a.extends(last, a.turn("more", 1)...)
		a.restart()
		a.extends(last, a.turn("after the restart", 1)...)

		pruner := engine.Open(a.store)
		defer pruner.Close()
		if text, err := pruner.Recall(id); text != file("a1") {
			a.Errorf("recall gave %.100q, %v", text, err)
		}
		sessions := a.sessions()
		log, err := sessions[0].Repo().Log(sessions[0].Head, [32]byte{}, 0)
		a.must(err)
		if len(sessions) != 1 || slices.ContainsFunc(log, func(c branch.Logged) bool { return c.Op == branch.OpRewrite }) {
			a.Errorf("one conversation made %d branches, or rewrote its history", len(sessions))
		}
	})
}

func TestAMarkerOffersRecallOnlyToAClientThatHasIt(t *testing.T) {
	for tool, says := range map[string]string{"recall_memory": "run the tool again", "mcp__jevctx__recall": "recall "} {
		w, model := beforeModel(t)
		a := w.agent(model, "/chat/completions", "a")
		a.tools = append(a.tools, tool)
		heading, _, _ := strings.Cut(a.sweep().Results["a1"].Text, "\n")
		if !strings.Contains(heading, says) || strings.Contains(heading, "recall") == strings.Contains(heading, "again") {
			t.Errorf("with the tool %s, the marker is %s", tool, heading)
		}
	}
}

func TestSettingsAreReadForEachRequest(t *testing.T) {
	forEachAPI(t, func(a *agent) {
		a.sweep()
		a.set("mode = 'off'")
		whole := a.turn("with it off", 1)
		if a.extends(whole[0], whole[1]).Results["a1"].Text != file("a1") {
			a.Error("the result is not whole with the mode off")
		}
		a.set()
		a.hiddenID(a.turn("with it on", 1)[1])
	})
}

// Each fault leaves the proxy with a reason to sweep, and unable to.
var faults = map[string]func(w *world) (mend func()){
	"locked": func(w *world) func() {
		lock := flock.New(filepath.Join(w.store, "objects", "write.lock"))
		w.must(lock.Lock())
		return func() { w.must(lock.Close()) }
	},
	"budget": func(w *world) func() {
		w.set("budget = 'plenty'")
		return func() {}
	},
}

func TestALastRequestThatFindsTheStoreBusyIsStoredOnceItIsFree(t *testing.T) {
	w, model := beforeModel(t)
	a := w.agent(model, "/messages", "a")
	a.turn("first", 1)
	w.restart()
	mend := faults["locked"](w)
	a.turn("last", 0)
	for w.warned() == "" {
		time.Sleep(10 * time.Millisecond)
	}
	mend()
	if requests, _ := billed(w.sessions()); requests != model.Bill().Requests {
		t.Errorf("%d of %d requests are stored", requests, model.Bill().Requests)
	}
}

func TestAfterAFailureTheLastViewIsSent(t *testing.T) {
	w, model := beforeModel(t)
	a := w.agent(model, "/messages", "a")
	last := a.sweep()
	for cause, inflict := range faults {
		for _, restarting := range []bool{false, true} {
			last = a.extends(last, a.turn("read on", 3)...)
			if restarting {
				w.restart()
			}
			w.set("budget = '2000'", "buffer = '1'")
			mend := inflict(w)
			last = a.extends(last, a.turn("while it fails", 0)...)
			mend()
			w.set("buffer = '100'")
			if failure, _ := health.LastFailure(w.store); !strings.Contains(failure.Cause, cause) || !strings.Contains(w.warned(), cause) {
				t.Errorf("the fault %q was logged as %q, and told as %q", cause, failure.Cause, w.warned())
			}
		}
	}
	a.extends(last, a.turn("once it is mended", 1)...)
}

func TestWithoutAStoreNothingIsHidden(t *testing.T) {
	w, model := beforeModel(t)
	w.must(os.WriteFile(w.store, nil, 0o600))
	w.set("budget = '2000'", "buffer = '1'")
	a := w.agent(model, "/chat/completions", "a")
	if last := a.turn("read", 4)[4]; strings.Contains(last.Body, "[jevctx") || w.warned() == "" {
		t.Errorf("a marker names text that is not stored, or the failure went untold: %q", w.warned())
	}
}

func TestAnEditedBodyKeepsItsEncoding(t *testing.T) {
	w, model := beforeModel(t)
	a := w.agent(model, "/responses", "a")
	a.sweep()
	a.history = append(a.history, object{"role": "user", "content": "again"})
	var seen http.Request
	w.upstream = before(t, echo(&seen)).upstream
	w.restart()
	_, _, want := w.send("POST", w.base+a.api, a.body())
	for _, encoding := range []string{"zstd", "gzip", "deflate"} {
		_, _, sent := w.send("POST", w.base+a.api, encode(encoding, a.body()), "Content-Encoding", encoding)
		got, err := decode(seen.Header.Get("Content-Encoding"), []byte(sent))
		if err != nil || string(got) != want || !strings.Contains(want, "[jevctx") || seen.ContentLength != int64(len(sent)) {
			t.Errorf("%s arrived as %d bytes of %q: %v", encoding, seen.ContentLength, seen.Header.Get("Content-Encoding"), err)
		}
	}
}

func billed(sessions []*branch.Session) (requests, input int) {
	seen := map[uint64]bool{}
	for _, session := range sessions {
		for _, entry := range session.Entries {
			if entry.Usage.Billed() > 0 && !seen[entry.Request] {
				seen[entry.Request], requests, input = true, requests+1, input+entry.Usage.Billed()
			}
		}
	}
	return requests, input
}

func TestEachRequestsUsageIsStoredOnce(t *testing.T) {
	forEachAPI(t, func(a *agent) {
		a.sweep()
		a.history = append(a.history, object{"role": "user", "content": "once more"})
		asked := a.history
		first := a.ask(modeltest.Step{Text: "Lost."})
		a.history = asked
		if retry := a.ask(modeltest.Step{Text: "Done."}); retry.Body != first.Body {
			a.Error("a retry was sent another body")
		}
		bill := a.model.Bill()
		if requests, input := billed(a.sessions()); requests != bill.Requests || input != bill.Input() {
			a.Errorf("the store has %d requests of %d tokens, and the model %d of %d", requests, input, bill.Requests, bill.Input())
		}
	})
}

// All the conversations start with the same prompt, and take their turns in a random order, across restarts.
func TestConversationsAreToldApartByTheirContent(t *testing.T) {
	for seed, api := range apis {
		w, model := beforeModel(t)
		w.set("budget = '3000'", "buffer = '1'")
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		var agents []*agent
		for step := range 24 {
			name := string(rune('a' + len(agents)))
			switch pick := random.IntN(8); {
			case step == 0 || pick == 0:
				agents = append(agents, w.agent(model, api, name))
				agents[len(agents)-1].turn("the same task", 1)
			case pick == 1:
				original := agents[random.IntN(len(agents))]
				fork := w.agent(model, api, name)
				fork.history = slices.Clone(original.history)
				original.turn("stay", 1)
				fork.turn("branch off", 1)
				agents = append(agents, fork)
			case pick == 2:
				w.restart()
			default:
				agents[random.IntN(len(agents))].turn("go on", 1+random.IntN(2))
			}
		}
		sessions := w.sessions()
		if requests, _ := billed(sessions); len(sessions) != len(agents) || requests != model.Bill().Requests || w.warned() != "" {
			t.Errorf("%s: %d conversations of %d requests are stored as %d of %d; %s", api, len(agents), model.Bill().Requests, len(sessions), requests, w.warned())
		}
	}
}

func TestTwoProxiesDoNotShareABranchForTheSamePrompt(t *testing.T) {
	w, model := beforeModel(t)
	other := &world{T: t, store: w.store, upstream: w.upstream, stop: func() {}}
	other.restart()
	agents := []*agent{w.agent(model, "/messages", "a"), other.agent(model, "/messages", "b")}
	w.set("budget = '2000'", "buffer = '1'")
	for _, prompt := range []string{"the same task", "on", "on", "on"} {
		for _, a := range agents {
			a.turn(prompt, min(len(a.history), 2))
		}
	}
	other.stop()
	if sessions := w.sessions(); len(sessions) != 2 || len(sessions[0].Items()) != len(sessions[1].Items()) {
		t.Errorf("two conversations are stored on %d branches", len(sessions))
	}
}

func TestAClientThatChangesItsHistoryKeepsItsBranchAndItsBill(t *testing.T) {
	w, model := beforeModel(t)
	a := w.agent(model, "/chat/completions", "a")
	a.history = []any{nil}
	for turn := range 4 {
		a.history[0] = object{"role": "system", "content": fmt.Sprint("The time is ", turn)}
		a.turn("go on", 2)
		a.history[len(a.history)-4].(object)["content"] = "[cleared]"
	}
	sessions := w.sessions()
	if requests, _ := billed(sessions); len(sessions) != 1 || requests != model.Bill().Requests {
		t.Errorf("%d requests are stored as %d, on %d branches", model.Bill().Requests, requests, len(sessions))
	}
}

func codexHeaders(thread string, metadata object) []string {
	return []string{"Thread-Id", thread, "Session-Id", thread, "X-Codex-Turn-Metadata", string(encoded(metadata))}
}

func TestACodexThreadIsOneBranchThroughCompactionAndForks(t *testing.T) {
	w, model := beforeModel(t)
	a := w.agent(model, "/responses", "a")
	a.headers = codexHeaders("first", object{"request_kind": "turn"})
	last := a.sweep()

	title := w.agent(model, a.api, "t")
	title.headers = codexHeaders("title", object{"request_kind": "turn", "thread_source": "thread_title"})
	title.turn("name it", 0)
	for thread, metadata := range map[string]object{"fork": {"forked_from_thread_id": "first"}, "child": {"session_id": "first", "parent_thread_id": "first"}} {
		other := w.agent(model, a.api, thread)
		other.history, other.headers = slices.Clone(a.history), codexHeaders(thread, metadata)
		w.extends(last, other.turn("in the "+thread, 1)...)
	}

	a.headers, a.history = codexHeaders("first", object{"request_kind": "compaction"}), append(a.history, object{"type": "compaction_trigger"})
	w.extends(last, a.ask(modeltest.Step{}))
	a.headers, a.history = codexHeaders("first", object{}), []any{a.history[0], a.history[len(a.history)-1]}
	after := a.turn("after the compaction", 2)
	if w.extends(after[0], after[1:]...).Thinking != 2 {
		t.Error("the reasoning made since the compaction was not sent")
	}

	sessions := w.sessions()
	var names []string
	for _, session := range sessions {
		names = append(names, session.Name)
		if session.Name == "codex/first" && !slices.ContainsFunc(session.Departed(), func(item branch.Item) bool { return item.CallID == "a1" }) {
			t.Error("a compacted result can no longer be searched")
		}
	}
	slices.Sort(names)
	if requests, _ := billed(sessions); fmt.Sprint(names) != "[codex/first codex/first/child codex/fork]" || requests != model.Bill().Requests-1 {
		t.Errorf("the branches are %v, with %d of the %d requests that were not for a title", names, requests, model.Bill().Requests-1)
	}
}

func TestAThreadsRolloutFileLeavesItsBranchAlone(t *testing.T) {
	w, model := beforeModel(t)
	rollout := filepath.Join(t.TempDir(), "rollout.jsonl")
	w.must(os.WriteFile(rollout, []byte(`{"type":"session_meta","payload":{"id":"first"}}
{"type":"response_item","payload":{"type":"message","role":"user","content":"hi"}}
`), 0o600))
	importer := sessions.New(objects.Open(w.store), sessions.Options{})
	defer importer.Close()
	importRollout := func() {
		outcome, err := importer.Record(context.Background(), sessions.Update{Input: &branch.Input{Path: rollout}, Host: sessions.Host{Name: "codex", NoSweeps: true}})
		w.must(err)
		outcome.Close()
	}
	importRollout()
	a := w.agent(model, "/responses", "a")
	a.headers = codexHeaders("first", object{})
	last := a.sweep()
	w.restart()
	importRollout()
	w.extends(last, a.turn("more", 1)...)
	w.stop()
	importRollout()
	sessions := w.sessions()
	if requests, _ := billed(sessions); len(sessions) != 1 || sessions[0].Source.NoSweeps || requests != model.Bill().Requests {
		t.Errorf("the thread is on %d branches, with %d of %d requests", len(sessions), requests, model.Bill().Requests)
	}
}

func TestAnUnwrappedForkOfAWrappedThreadHasItsHistory(t *testing.T) {
	w, model := beforeModel(t)
	a := w.agent(model, "/responses", "a")
	a.headers = codexHeaders("first", object{})
	a.turn("wrapped", 1)
	w.stop()
	folder := t.TempDir()
	write := func(thread, meta string, prompts ...string) (path string, size int) {
		text := fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q%s}}`+"\n", thread, meta)
		for _, prompt := range prompts {
			text += fmt.Sprintf(`{"type":"response_item","payload":{"type":"message","role":"user","content":%q}}`+"\n", prompt)
		}
		path = filepath.Join(folder, "rollout-t-"+thread+".jsonl")
		w.must(os.WriteFile(path, []byte(text), 0o600))
		return path, len(text)
	}
	_, size := write("first", "", "shared")
	parent, _ := write("first", "", "shared", "later")
	fork, _ := write("second", fmt.Sprintf(`,"history_base":{"thread_id":"first","end_byte_offset":%d}`, size), "own")
	importer := sessions.New(objects.Open(w.store), sessions.Options{})
	defer importer.Close()
	for _, path := range []string{fork, parent, fork} {
		outcome, err := importer.Import(t.Context(), sessions.Update{Input: &branch.Input{Path: path}})
		w.must(err)
		if path == fork && len(outcome.Session.Items()) != 2 || outcome.Imported.MissingParent != "" || outcome.Imported.Proxied != (path == parent) {
			t.Errorf("%s has %d items after %+v", path, len(outcome.Session.Items()), outcome.Imported)
		}
		outcome.Close()
	}
	if sessions := w.sessions(); len(sessions) != 2 {
		t.Errorf("there are %d branches", len(sessions))
	}
}

func TestSideRequestsGetTheViewAndMoveNothing(t *testing.T) {
	var seen http.Request
	counter := before(t, echo(&seen))
	w, model := beforeModel(t)
	a := w.agent(model, "/messages", "a")
	id := a.hiddenID(a.sweep())
	head := w.sessions()[0].Head
	w.upstream = counter.upstream
	w.restart()
	w.set("budget = '1'", "buffer = '1'")
	a.history = append(a.history, object{"role": "user", "content": "how long is this?"})
	_, _, sent := w.send("POST", w.base+"/messages/count_tokens", a.body())
	w.send("POST", w.base+"/messages/count_tokens", []byte(chatBody))
	if sessions := w.sessions(); !strings.Contains(sent, id) || len(sessions) != 1 || sessions[0].Head != head {
		t.Errorf("counting tokens got no view, or changed the store")
	}
}

func TestNoCredentialIsStored(t *testing.T) {
	const secret = "dummy-credential"
	w := before(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", secret)
		fmt.Fprintf(w, `{"usage":{"input_tokens":1},"tools":[{"authorization":%q}]}`, secret)
	})
	body := `{"api_key":"KEY","model":"m","messages":[{"role":"user","content":"kept"}],"mcp_servers":[{"authorization_token":"KEY"}],"tools":[{"type":"mcp","authorization":"KEY"}]}`
	w.send("POST", w.base+"/messages?key="+secret, []byte(strings.ReplaceAll(body, "KEY", secret)), "Authorization", "Bearer "+secret, "X-Api-Key", secret)
	var stored bytes.Buffer
	session := w.sessions()[0]
	w.must(session.Export(&stored))
	w.must(filepath.WalkDir(w.store, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		stored.Write(data)
		return err
	}))
	if !strings.Contains(stored.String(), "kept") || strings.Contains(stored.String()+w.warned(), secret) {
		t.Error("the store lacks the message, or holds a credential")
	}
}

func TestTheUpstreamsLastRefusalIsLogged(t *testing.T) {
	w := before(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	w.send("POST", w.base+"/responses", []byte(chatBody), codexHeaders("first", object{})...)
	w.stop()
	if failure, _ := health.LastFailure(w.store); failure.Host != "codex" || !strings.Contains(failure.Cause, "401") {
		t.Errorf("the log has %+v", failure)
	}
}

func TestJevIsAskedOnlyWhenATurnEndsAndItIsChosen(t *testing.T) {
	forEachAPI(t, func(a *agent) {
		jev := jevtest.New(a)
		for _, variable := range jev.Env() {
			name, value, _ := strings.Cut(variable, "=")
			a.Setenv(name, value)
		}
		a.Setenv("JEVCTX_JUDGE", "jev")
		a.set("buffer = '1'")
		a.turn("with only the environment for it", 3)
		a.restart()
		a.set("buffer = '1'", "judge = 'jev'", fmt.Sprintf("jev-url = %q", jev.URL))
		a.history = append(a.history, object{"role": "user", "content": "go on"})
		asked := a.history
		a.ask(modeltest.Step{CallID: "pending", Tool: "read", Input: object{}})
		if a.restart(); len(jev.Requests()) > 0 {
			a.Error("Jev was asked too soon")
		}
		a.history = asked
		a.ask(modeltest.Step{Text: "Done."})
		if len(a.sessions()[0].Verdicts) == 0 || !strings.Contains(jev.Sent(), "a1") {
			a.Errorf("Jev was not asked after the turn: %s", a.warned())
		}
	})
}
