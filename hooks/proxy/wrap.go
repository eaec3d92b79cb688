package proxy

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/jevctx/jevctx/render/child"
)

// Wrap runs a command behind a proxy of its own, which ends with it, and returns the command's status.
// The command has jevctx's terminal and signals. No lasting setting is written, so nothing is left to point at a dead proxy.
func Wrap(ctx context.Context, config Config, argv []string) (status int, err error) {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return child.StartStatus(err), err
	}
	command := &exec.Cmd{Path: program, Args: argv, Env: append(os.Environ(), bypassForLoopback()...), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	p := newPruner(config)
	s, err := listen("", p)
	if err != nil {
		return 1, err
	}
	defer s.listener.Close()
	isCodex := strings.TrimSuffix(filepath.Base(program), filepath.Ext(program)) == "codex"
	if isCodex {
		p.recall, err = true, s.routeCodex(ctx, command, config.MCP)
	} else {
		err = s.routeByEnvironment(command)
	}
	if err != nil {
		return 1, err
	}

	// Signals are caught until the last usage is stored.
	signalled, release := context.WithCancel(ctx)
	defer release()
	// Linux ties a command's life to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	command.SysProcAttr = endsWithParent()
	if err := child.Start(signalled, command, func() bool { return false }); err != nil {
		return child.StartStatus(err), err
	}
	running, stop := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- s.Serve(running, 0) }()
	_ = command.Wait() // The state says all.
	stop()
	err = <-served
	// Codex has just said to resume without it.
	if isCodex && p.pruned.Load() && config.Advise != nil {
		config.Advise("jevctx has pruned this session. Resume it with 'jevctx wrap codex resume', or its whole history is sent again.")
	}
	status, _ = child.Status(command.ProcessState)
	return status, err
}

// bypassForLoopback returns the variables that keep a command from sending its requests for jevctx to the network's own proxy.
func bypassForLoopback() []string {
	if getenvAnyCase("http_proxy") == "" && getenvAnyCase("all_proxy") == "" && getenvAnyCase("https_proxy") == "" {
		return nil
	}
	bypassed := getenvAnyCase("no_proxy")
	if bypassed != "*" {
		bypassed = strings.TrimPrefix(bypassed+",127.0.0.1", ",")
	}
	return []string{"no_proxy=" + bypassed, "NO_PROXY=" + bypassed}
}

func getenvAnyCase(name string) string {
	return cmp.Or(os.Getenv(name), os.Getenv(strings.ToUpper(name)))
}
