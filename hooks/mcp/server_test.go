package mcp

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/adrg/xdg"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/atomicfile"
	"github.com/jevctx/jevctx/render/settings"
)

func newServer(t *testing.T) *Server {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("CLAUDE_CODE_SESSION_ID", "")
	t.Setenv("CLAUDE_PROJECT_DIR", "")
	xdg.Reload()
	return &Server{Store: filepath.Join(home, "store"), Folder: home, Warn: func(err error) { t.Log(err) }}
}

func connect(t *testing.T, server *Server) *sdk.ClientSession {
	fromClient, toServer := io.Pipe()
	fromServer, toClient := io.Pipe()
	served := make(chan error)
	go func() {
		err := server.Serve(t.Context(), fromClient, toClient)
		toClient.Close()
		served <- err
	}()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: fromServer, Writer: toServer}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		session.Close()
		<-served
	})
	return session
}

func call(t *testing.T, session *sdk.ClientSession, name string, arguments map[string]any) (text string, failed bool) {
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		t.Error(err)
		return "", true
	}
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

func setUser(t *testing.T, values map[string]string) {
	for name, value := range values {
		if err := settings.SetUser(name, value); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRecallSeesWhatOthersWrite(t *testing.T) {
	server := newServer(t)
	session := connect(t, server)
	for _, text := range []string{"first", "second"} {
		var batch objects.Batch
		id := batch.Put(objects.Text, []byte(text))
		writer := objects.Open(server.Store)
		if err := writer.Write(t.Context(), &batch); err != nil {
			t.Fatal(err)
		}
		writer.Close()
		if got, failed := call(t, session, "recall", map[string]any{"id": id.Short()}); got != text || failed {
			t.Errorf("got %q, want %q", got, text)
		}
		// Nor do broken settings stand in the way.
		if err := atomicfile.Write(settings.UserFile(), []byte("judge = ")); err != nil {
			t.Fatal(err)
		}
	}
	if got, failed := call(t, session, "recall", map[string]any{"id": 7}); !failed || !strings.HasPrefix(got, "id: ") {
		t.Errorf("a number for an id: got %q", got)
	}
}

func TestToolsFollowTheSettings(t *testing.T) {
	session, jev := connect(t, newServer(t)), jevtest.New(t)
	jev.RequireKey("")
	expectTools := func(want int) {
		t.Helper()
		list, err := session.ListTools(t.Context(), nil)
		if err != nil || len(list.Tools) != want || slices.ContainsFunc(list.Tools, func(tool *sdk.Tool) bool { return !tool.Annotations.ReadOnlyHint }) {
			t.Fatalf("got %+v, %v; want %d read-only tools", list, err, want)
		}
	}
	expectTools(2)
	setUser(t, map[string]string{"judge": "jev", "jev-url": jev.URL, "skills": "search"})
	expectTools(8)

	var calls sync.WaitGroup
	for i := range 8 {
		calls.Go(func() {
			if got, _ := call(t, session, "jev_supervise", map[string]any{"goal": "g", "elapsed_seconds": i}); gjson.Get(got, "status").Str != "ok" {
				t.Errorf("got %s", got)
			}
		})
	}
	calls.Wait()

	setUser(t, map[string]string{"judge": "local"})
	if got, _ := call(t, session, "jev_supervise", map[string]any{"goal": "new"}); gjson.Get(got, "status").Str != "fail_open" || len(jev.Requests()) != 8 {
		t.Errorf("after Jev was turned off: got %s", got)
	}
	expectTools(4)
}

// answers pipes lines to a server, ends the input at once, and returns the replies by id.
func answers(t *testing.T, lines ...string) map[string]gjson.Result {
	var out strings.Builder
	if err := newServer(t).Serve(t.Context(), strings.NewReader(strings.Join(lines, "\n")), &out); err != nil {
		t.Fatal(err)
	}
	replies := map[string]gjson.Result{}
	for line := range strings.Lines(out.String()) {
		replies[gjson.Get(line, "id").Raw] = gjson.Parse(line)
	}
	return replies
}

func TestMalformedLinesDoNotEndTheServer(t *testing.T) {
	for line, code := range map[string]int64{"{bad": -32700, `{"id":3}`: -32600, "[]": -32600} {
		replies := answers(t, line, "", `{"jsonrpc":"2.0","id":1,"method":"ping"}`+"\r")
		if replies["null"].Get("error.code").Int() != code || !replies["1"].Get("result").Exists() {
			t.Errorf("%s: got %v", line, replies)
		}
	}
}

func TestRecordedHandshakes(t *testing.T) {
	for _, path := range transcripttest.SharedFiles(t, "reference/host-samples/*/mcp-messages.jsonl") {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// Each recorded process starts with a line that describes it.
		for _, process := range strings.Split("\n"+string(data), "\n"+`{"cwd"`)[1:] {
			messages := strings.Split(strings.TrimSpace(process), "\n")[1:]
			replies := answers(t, messages...)
			for _, message := range messages {
				if id := gjson.Get(message, "id"); id.Exists() && !replies[id.Raw].Get("result").Exists() {
					t.Errorf("%s: %s got %s", path, gjson.Get(message, "method"), replies[id.Raw].Raw)
				}
			}
		}
	}
}

func TestEachHostNamesItsSession(t *testing.T) {
	server := newServer(t)
	t.Setenv("CLAUDE_CODE_SESSION_ID", "c")
	for want, meta := range map[string]sdk.Meta{
		"claude/c/":     nil,
		"codex/t/":      {"threadId": "t"},
		"codex/t/child": {"threadId": "child", "x-codex-turn-metadata": map[string]any{"session_id": "t"}},
	} {
		if c := server.caller(meta); c.Host+"/"+c.Session+"/"+c.Agent != want {
			t.Errorf("got %+v, want %s", c, want)
		}
	}
}
