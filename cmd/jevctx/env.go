package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/display"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// env is what every command runs with.
type env struct {
	stdin *os.File
	// stdout is flushed when the command returns.
	stdout *bufio.Writer
	stderr *os.File
	// out and err colour text for stdout and stderr.
	out, err palette
	repo     *branch.Repo
	// folder is the working directory.
	folder string
	// jevFailures are the causes that have been named, so that each is named once.
	jevFailures map[jev.Cause]bool
}

func newEnv() *env {
	// Without a working directory no session is the current one, and all else still works.
	folder, _ := os.Getwd()
	return &env{
		stdin: os.Stdin, stdout: bufio.NewWriterSize(os.Stdout, 1<<16), stderr: os.Stderr,
		out: paletteFor(os.Stdout), err: paletteFor(os.Stderr), folder: folder, jevFailures: map[jev.Cause]bool{},
	}
}

func (e *env) useStore(dir string) {
	e.repo = &branch.Repo{Store: settings.OpenStore(dir)}
}

// settingFlags are the settings that a command can be given for one call.
type settingFlags struct {
	Mode      string `group:"Settings" placeholder:"MODE" help:"on, observe or off."`
	Judge     string `group:"Settings" placeholder:"JUDGE" help:"local, jev or none."`
	Threshold string `group:"Settings" placeholder:"P" help:"A score must be above this to stay."`

	Planning planningFlags `embed:""`
}

func (f settingFlags) values() map[string]string {
	return f.Planning.with(map[string]string{"mode": f.Mode, "judge": f.Judge, "threshold": f.Threshold})
}

// planningFlags are the settings that mean the same to replay as to the other commands.
type planningFlags struct {
	Buffer   string `group:"Settings" placeholder:"N" help:"Newest exchanges that sweeps leave alone."`
	Budget   string `group:"Settings" placeholder:"TOKENS" help:"Context size that forces a sweep."`
	Protect  string `group:"Settings" placeholder:"PATTERNS" help:"Tools and files whose results stay whole."`
	Scope    string `group:"Settings" placeholder:"SCOPE" help:"results, exchanges or all."`
	CacheTTL string `group:"Settings" placeholder:"DURATION" name:"cache-ttl" help:"Lifetime of the provider's prompt cache."`
}

func (f planningFlags) with(others map[string]string) map[string]string {
	values := map[string]string{
		"buffer": f.Buffer, "budget": f.Budget, "protect": f.Protect, "scope": f.Scope, "cache-ttl": f.CacheTTL,
	}
	maps.Copy(values, others)
	return values
}

// layers returns the user's settings under the given flags, which are keyed by setting name.
func (e *env) layers(flags map[string]string) (settings.Layers, error) {
	layers, err := settings.Load()
	layers.Flags = flags
	return layers, err
}

// sessions returns a manager of the store's branches, with the settings that layers gives.
func (e *env) sessions(flags map[string]string) (*sessions.Manager, error) {
	layers, err := e.layers(flags)
	return sessions.New(e.repo.Store, sessions.Options{Layers: layers}), err
}

// open loads a revision and the settings in force for it.
func (e *env) open(revision string, flags map[string]string) (*branch.Session, settings.Settings, error) {
	manager, err := e.sessions(flags)
	if err != nil {
		return nil, settings.Settings{}, err
	}
	session, err := e.repo.Resolve(revision, e.folder)
	if err != nil {
		return nil, settings.Settings{}, err
	}
	config, err := manager.ConfigOf(session)
	return session, config, err
}

// tidy does the store's upkeep, once the command's output is out.
func (e *env) tidy() {
	_ = e.stdout.Flush()
	if err := e.repo.Store.Tidy(); err != nil {
		e.complain("warning", err)
	}
}

func (e *env) printJSON(value any) error {
	encoder := json.NewEncoder(e.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// orEmpty makes a nil list print as [] in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// say prints a line that is not data.
func (e *env) say(format string, args ...any) {
	_ = e.stdout.Flush()
	fmt.Fprintln(e.stderr, display.Inert(fmt.Sprintf(format, args...)))
}

// complain prints an error or a warning, with its next step if it has one.
func (e *env) complain(level string, err error) {
	_ = e.stdout.Flush()
	fmt.Fprintf(e.stderr, "%s %s\n", e.err.red(level+":"), display.Inert(err.Error()))
	if next := hint.Of(err); next != "" {
		fmt.Fprintf(e.stderr, "%s %s\n", e.err.yellow("hint:"), display.Inert(next))
	}
}
