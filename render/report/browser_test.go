package report

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/engine"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/plan"
)

const markup = `</pre></script></title>"'><script>document.title='ran'</script><img src=/called onerror="document.title='ran'">`

// hostilePage reports on a session with markup in every field. Its second result is hidden.
func hostilePage(t *testing.T) []byte {
	t.Helper()
	messages := []map[string]any{{"role": "user", "content": markup}}
	for i, result := range [][2]string{{"read", "plain"}, {"bash", "Needle in " + markup}, {markup, markup}} {
		id := fmt.Sprint("c", i)
		messages = append(messages,
			map[string]any{"role": "assistant", "tool_calls": []any{map[string]any{"id": id, "function": map[string]any{"name": result[0], "arguments": markup}}}},
			map[string]any{"role": "tool", "tool_call_id": id, "content": result[1]})
	}
	data, err := json.Marshal(messages)
	must(t, err)
	eng := &engine.Engine{Store: objects.Memory()}
	const name = `it's<b>$(x)`
	outcome, err := eng.Advance(t.Context(), engine.Request{Branch: name, Input: &branch.Input{Data: data}})
	must(t, err)
	_, after, err := eng.Choose(t.Context(), name, branch.OpHide, plan.Hide([]string{outcome.Session.Items()[4].ID.String()}))
	must(t, err)
	changes, view, err := plan.Hidden(after.Session, outcome.Settings)
	must(t, err)
	ledger, err := gain.Ledger(after.Session, outcome.Settings)
	must(t, err)
	var page bytes.Buffer
	must(t, Session{View: view, Changes: changes, Scores: []string{markup}, Ledger: ledger}.Write(&page))
	return page.Bytes()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// driver uses the page from a frame around it, and writes down what it saw.
const driver = `<iframe src=/page></iframe><output></output><script>
onload = () => {
  const page = frames[0].document, seen = [];
  const shown = () => page.querySelectorAll("article:not([hidden])").length;
  const set = (id, field, value) => {
    page.getElementById(id)[field] = value;
    page.getElementById(id).dispatchEvent(new Event("input"));
  };
  const press = key => page.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  const fold = page.querySelector("details.hidden");
  seen.push("ran " + (page.title == "ran"), "images " + page.images.length, "scripts " + page.scripts.length);
  seen.push("styled " + (frames[0].getComputedStyle(page.querySelector("search")).position == "sticky"));
  seen.push("all " + shown(), "open " + fold.open);
  set("query", "value", "needle in </pre>");
  seen.push("found " + shown(), "open " + fold.open);
  set("query", "value", "");
  set("tool", "value", "read");
  seen.push("read " + shown(), "open " + fold.open);
  set("tool", "value", "");
  set("shortened", "checked", true);
  press("j");
  seen.push("shortened " + shown(), "focus " + page.activeElement.className);
  seen.push(page.querySelector(".restore code").textContent.replace(/[0-9a-f]{12}/, "ID"));
  document.querySelector("output").textContent = seen.join("; ");
};
</script>`

func TestPageInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("needs chromium on PATH, and no -short")
	}
	page := hostilePage(t)
	var called atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, driver)
		case "/page":
			_, _ = w.Write(page)
		case "/called":
			called.Store(true)
		}
	}))
	defer server.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	// The browser's helpers may still be writing here as the test ends, which t.TempDir would take for a failure.
	home, err := os.MkdirTemp("", "browser")
	must(t, err)
	defer os.RemoveAll(home)
	args := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	browser := exec.CommandContext(ctx, chromium, append(args, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+home, server.URL)...)
	browser.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	dom, err := browser.Output()
	must(t, err)

	const want = `ran false; images 0; scripts 1; styled true; all 4; open false; found 1; open true; read 1; open false; ` +
		`shortened 1; focus shortened; jevctx restore ID --branch 'it'\''s<b>$(x)'`
	if got := regexp.MustCompile(`<output>(.*)</output>`).FindSubmatch(dom); got == nil || html.UnescapeString(string(got[1])) != want {
		t.Errorf("saw  %s\nwant %s", got, want)
	}
	if called.Load() {
		t.Error("the page fetched an address from the transcript")
	}
}
