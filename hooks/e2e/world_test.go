//go:build hosts && linux

package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jevctx/jevctx/hooks/internal/modeltest"
)

// patience only ends a hang. A loaded machine can make a host very slow.
const patience = 3 * time.Minute

type (
	step    = modeltest.Step
	request = modeltest.Request
	object  = map[string]any
)

// A driver runs one host.
type driver interface {
	// configure points the host at the model.
	configure(w *world)
	// prompt takes one turn in the session. Unless the host runs as a server, each turn is a new process and a resume.
	prompt(w *world, text string)
	// shell, read and tool make the model call the host's own tools, or one of jevctx's.
	shell(id, command string) step
	read(w *world, id, file string) step
	tool(id, name string, input func(request) any) step
}

// A world is one user's machine: a home, a project, a host and a model.
type world struct {
	*testing.T
	driver
	name, root, home, project string
	// binary is the installed jevctx, a link that a test may replace.
	binary string
	env    []string
	// through, if set, is a command line that runs every program.
	through []string
	model   *modeltest.Model
	server  *server
}

var drivers = map[string]func() driver{
	"pi":            func() driver { return &pi{session: "first"} },
	"claude":        func() driver { return new(claude) },
	"claude-max":    func() driver { return &claude{plan: "max", sweeps: "on"} },
	"claude-pro":    func() driver { return &claude{plan: "pro"} },
	"claude-team":   func() driver { return &claude{plan: "team", sweeps: "on"} },
	"opencode":      func() driver { return new(opencode) },
	"opencode-v1":   func() driver { return new(opencodeV1) },
	"codex":         func() driver { return new(codex) },
	"recipe":        func() driver { return new(recipe) },
	"codex-wrapped": func() driver { return new(wrappedCodex) },
}

// editing lists the hosts in which a plugin can edit each request.
var editing = []string{"pi", "opencode", "opencode-v1"}

// sweeping lists those in which a plugin can sweep. Claude Code does so by its proxy on a key, and by compaction on Max.
var sweeping = append([]string{"claude", "claude-max"}, editing...)

// forEach runs a test in each of the hosts, with jevctx installed.
func forEach(t *testing.T, names []string, test func(w *world)) {
	t.Parallel()
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, name)
			w.install()
			test(w)
		})
	}
}

func newWorld(t *testing.T, name string) *world {
	// The path of t.TempDir is too long for the hosts' sockets.
	root, err := os.MkdirTemp("", "e2e")
	if err != nil {
		t.Fatal(err)
	}
	w := &world{T: t, driver: drivers[name](), name: name, root: root, model: modeltest.Start()}
	t.Cleanup(func() {
		w.restart()
		w.model.Close()
		if t.Failed() {
			t.Logf("the files are kept in %s", root)
		} else {
			_ = os.RemoveAll(root)
		}
	})
	// The space tests every place where a path is written into a command.
	w.home, w.project, w.binary = filepath.Join(root, "home"), filepath.Join(root, "project"), filepath.Join(root, "my bin", "jevctx")
	for _, folder := range []string{w.home, w.project, filepath.Dir(w.binary), filepath.Join(root, "tmp")} {
		w.must(os.Mkdir(folder, 0o700))
	}
	w.mendBinary()
	node, err := exec.LookPath("node")
	w.must(err)
	w.env = []string{"HOME=" + w.home, "TMPDIR=" + filepath.Join(root, "tmp"), "PATH=" + filepath.Dir(w.binary) + ":" + filepath.Dir(node) + ":/usr/bin:/bin"}
	// Claude Code and OpenCode run for seconds, too briefly for Bun's optimizing compiler to pay.
	w.env = append(w.env, "BUN_JSC_useDFGJIT=0")
	w.run("git", "init", "--quiet")
	w.configure(w)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) mendBinary() {
	w.must(os.RemoveAll(w.binary))
	w.must(os.Symlink(os.Getenv(builtVariable), w.binary))
}

func (w *world) host() string { return strings.Split(w.name, "-")[0] }

func (w *world) install() { w.jevctx("install", w.host()) }

func (w *world) store() string { return filepath.Join(w.home, ".local/share/jevctx/store") }

// installed returns the path of a host's program. ARCH stands for npm's name of this machine's architecture.
func installed(folder, path string) string {
	return filepath.Join(cache, folder, "node_modules", strings.ReplaceAll(path, "ARCH", strings.ReplaceAll(runtime.GOARCH, "amd64", "x64")))
}

// write makes a file below the root.
func (w *world) write(path, text string) {
	path = filepath.Join(w.root, path)
	w.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w.must(os.WriteFile(path, []byte(text), 0o700))
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	w.Cleanup(cancel)
	argv := slices.Concat(w.through, []string{program}, args)
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir, command.Env, command.WaitDelay = w.project, w.env, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	return command
}

// run returns what a program prints on stdout. It must succeed.
func (w *world) run(program string, args ...string) string {
	w.Helper()
	var stderr bytes.Buffer
	command := w.command(program, args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		w.Errorf("%s %q: %v\n%s\n%s", filepath.Base(program), args, err, stdout, &stderr)
		w.requests(false)
		w.FailNow()
	}
	return string(stdout)
}

// inTerminal starts a command line in a terminal, and returns a function that reads all that it has drawn.
func (w *world) inTerminal(line string) (screen func() []byte) {
	terminal := w.command("script", "--flush", "--command", "stty cols 160 rows 40; exec "+line, "../screen")
	terminal.Env = append(terminal.Env, "TERM=xterm-256color")
	keys, err := terminal.StdinPipe()
	w.must(err)
	w.must(terminal.Start())
	w.Cleanup(func() {
		_, _ = keys.Write([]byte("\x03\x03"))
		_ = terminal.Process.Signal(syscall.SIGTERM)
		_ = terminal.Wait()
	})
	return func() []byte {
		drawn, _ := os.ReadFile(filepath.Join(w.root, "screen"))
		return drawn
	}
}

func (w *world) jevctx(args ...string) string {
	w.Helper()
	return w.run(os.Getenv(builtVariable), args...)
}

// turn has the model take the steps and then end the turn. It returns the turn's requests, one more than the steps.
func (w *world) turn(prompt string, steps ...step) []request {
	w.Helper()
	w.model.Script(steps...)
	w.prompt(w, prompt)
	requests := w.requests(false)
	if len(requests) != len(steps)+1 {
		w.Fatalf("turn %q made %d requests, want %d", prompt, len(requests), len(steps)+1)
	}
	return requests
}

// lastOfTurn returns the request that holds all of a turn's results.
func (w *world) lastOfTurn(prompt string, steps ...step) request {
	w.Helper()
	return w.turn(prompt, steps...)[len(steps)]
}

// requests takes the model's requests of one kind. It must have rejected none.
func (w *world) requests(aside bool) []request {
	w.Helper()
	accepted, rejected := w.model.Take()
	if len(rejected) > 0 {
		w.write("rejected.json", rejected[0].Request.Body)
		w.Fatalf("the model rejected a request, which is in rejected.json: %v", rejected[0].Reason)
	}
	var requests []request
	for _, request := range accepted {
		w.write("accepted.json", request.Body)
		if request.Aside == aside {
			requests = append(requests, request)
		}
	}
	return requests
}

func (w *world) eventually(what string, done func() bool) {
	w.Helper()
	for deadline := time.Now().Add(patience / 3); !done(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (w *world) contains(what, text string, wanted ...string) {
	w.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			w.Errorf("%s lacks %q:\n%s", what, want, abridged(text))
		}
	}
}

func (w *world) lacks(what, text string, unwanted ...string) {
	w.Helper()
	for _, unwant := range unwanted {
		if before, after, found := strings.Cut(text, unwant); found {
			w.Errorf("%s has %q:\n%s", what, unwant, abridged(before[max(0, len(before)-100):]+unwant+after))
		}
	}
}

func abridged(text string) string {
	if len(text) <= 600 {
		return text
	}
	return fmt.Sprintf("%s\n(%d bytes in all)\n%s", text[:300], len(text), text[len(text)-300:])
}

// markerID returns the id with which a shortened result says to get the rest.
func markerID(text string) string {
	if found := regexp.MustCompile(`(?:jevctx show|recall|\(id) ([0-9a-f]{8,})`).FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return ""
}

// recall makes the model ask for the text behind the marker that it sees in a call's result.
func (w *world) recall(callID, lines string) step {
	return w.tool("recall", "recall", func(r request) any { return object{"id": markerID(r.Results[callID].Text), "lines": lines} })
}
