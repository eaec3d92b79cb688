package deferral_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/hooks/internal/deferral"
	"github.com/jevctx/jevctx/objects/testhome"
	"github.com/jevctx/jevctx/render/settings"
)

func TestMain(m *testing.M) { testhome.Main(m) }

const reply = `{"type":"assistant","message":{"content":[{"type":"text","text":"Done."}]}}`

func callOf(tool string) string {
	return fmt.Sprintf(`{"type": "assistant", "message": {"content": [{"type": "tool_use", "name": %q}]}}`, tool)
}

// A user has Claude Code's transcripts, each newer than the last.
type user struct {
	*testing.T
	projects, store string
	clock           time.Time
	config          settings.Settings
}

func newUser(t *testing.T) *user {
	config := t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", config)
	return &user{t, filepath.Join(config, "projects"), t.TempDir(), time.Unix(1e9, 0), settings.Settings{Mode: settings.ModeOn}}
}

func (u *user) write(name string, rows ...string) (path string) {
	path = filepath.Join(u.projects, name+".jsonl")
	u.clock = u.clock.Add(time.Minute)
	u.check(os.MkdirAll(filepath.Dir(path), 0o700))
	u.check(os.WriteFile(path, []byte(strings.Join(rows, "\n")), 0o600))
	u.check(os.Chtimes(path, u.clock, u.clock))
	return path
}

func (u *user) idleSessions(count int) {
	for range count {
		u.write(fmt.Sprint("p/", u.clock.Unix()), reply)
	}
}

func (u *user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) defers(transcript string, want ...string) {
	u.Helper()
	tools := []string{"A", "B", "C", "Bash", "AskUserQuestion", "StructuredOutput", "mcp__own__tool"}
	got, err := deferral.Choose(u.store, transcript, tools, u.config)
	u.check(err)
	if !slices.Equal(got, want) {
		u.Errorf("%v are deferred, want %v", got, want)
	}
}

func TestOnlyTheLastTenSessionsCount(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		u := newUser(t)
		var calls []string
		for i := range random.IntN(16) {
			name := fmt.Sprintf("project%d/session%d", random.IntN(3), i)
			tool := []string{"A", "B", "C"}[random.IntN(3)]
			switch random.IntN(8) {
			case 0:
				u.write(name, "{damaged", callOf(tool))
			case 1:
				u.write(name, reply)
				u.write(name+"/subagents/agent-1", callOf(tool))
			default:
				// A result that quotes a call is none.
				u.write(name, reply, fmt.Sprintf(`{"type":"user","message":{"content":%q}}`, callOf(tool)))
				tool = ""
			}
			calls = append(calls, tool)
			// These are no sessions.
			u.write(name+"-unanswered", `{"type":"user"}`)
			u.write(fmt.Sprint("project0/agent-", i), reply)
		}
		var want []string
		if len(calls) >= 10 {
			want = slices.DeleteFunc([]string{"A", "B", "C"}, func(tool string) bool { return slices.Contains(calls[len(calls)-10:], tool) })
		}
		u.defers("", want...)
	}
}

func TestSettingsKeepTools(t *testing.T) {
	u := newUser(t)
	u.idleSessions(10)
	u.config.Protect = []string{"b"}
	u.defers("", "A", "C")
	u.config.Mode = settings.ModeObserve
	u.defers("")
}

const deferredB = `{"type":"attachment","attachment":{"type":"deferred_tools_delta","addedNames":["B","WebFetch"]}}`

func TestASessionKeepsItsList(t *testing.T) {
	u := newUser(t)
	u.idleSessions(10)
	u.defers(u.write("p/from-before-jevctx", reply))
	u.defers(u.write("p/begun", deferredB, callOf("B")), "B")
}

func TestSizesOutlastTheTranscriptsThatShowedThem(t *testing.T) {
	u := newUser(t)
	shape := `{"type":"api-request-shape","shape":{"tools":[{"name":"B","description":%q},{"name":"C"},{"name":"ToolSearch"}]}}`
	u.write("p/old", fmt.Sprintf(shape, strings.Repeat("a long definition ", 200)), reply)
	u.idleSessions(9)
	u.defers("", "A", "B", "C")
	u.idleSessions(10)
	u.check(deferral.Note(u.store, "s", deferral.Sizes{"A": 150, "B": 150}))

	likely := deferral.Likely(u.store, u.config)
	if len(likely) != 2 || likely["A"] != 150 || likely["B"] < 600 {
		t.Fatalf("the sizes are %v, want A's description and all of B", likely)
	}
	loaded := `{"type":"user","message":{"content":[{"content":[{"type":"tool_reference","tool_name":"B"}]}]}}`
	got := deferral.Unloaded(u.store, "s", u.write("p/s", deferredB, reply, loaded))
	if !maps.Equal(got, deferral.Sizes{"A": 150}) {
		t.Errorf("a session that has loaded B saves %v", got)
	}
}
