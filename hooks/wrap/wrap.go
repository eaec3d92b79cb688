// Package wrap runs an agent behind a proxy of its own, which ends with it.
//
// It never changes where a request ends up: each route of the proxy leads where the agent would have gone without it.
// It writes no lasting setting either, so nothing is left to point at a dead proxy.
package wrap

import (
	"context"
	"os"
	"os/exec"
	"runtime"

	"github.com/jevctx/jevctx/hooks/proxy"
	"github.com/jevctx/jevctx/objects/task"
	"github.com/jevctx/jevctx/render/child"
)

// A Config says how to run an agent.
type Config struct {
	Proxy proxy.Config
	// MCP is the command line of the server that has the recall tools.
	MCP []string
	// Advise, if set, tells the user something once the agent has ended.
	Advise func(string)
}

// Run runs a command with jevctx's terminal and signals, and returns its status.
func Run(ctx context.Context, config Config, argv []string) (status int, err error) {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return child.StartStatus(err), err
	}
	agent := agentOf(program)
	config.Proxy.Recall = agent.recallIsUnlisted
	server, err := proxy.Listen(config.Proxy, "")
	if err != nil {
		return 1, err
	}
	defer server.Close()

	l := newLaunch(server, program, argv, config.MCP)
	if err := agent.prepare(ctx, l); err != nil {
		return 1, err
	}
	status, err = runBehind(ctx, server, l.command)
	if agent.afterPruning != "" && server.Activity().Pruned && config.Advise != nil {
		config.Advise(agent.afterPruning)
	}
	return status, err
}

// runBehind serves for as long as the command runs.
func runBehind(ctx context.Context, server *proxy.Server, command *exec.Cmd) (status int, err error) {
	// Signals are caught until the last usage is stored.
	catching, stopCatching := context.WithCancel(ctx)
	defer stopCatching()
	// Linux ties a command's life to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	command.Stdin = os.Stdin
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	command.SysProcAttr = endsWithParent()
	if err := child.Start(catching, command, func() bool { return false }); err != nil {
		return child.StartStatus(err), err
	}

	running, stop := context.WithCancel(ctx)
	var serving task.Group
	serving.Go(func() { err = server.Serve(running, 0) })
	_ = command.Wait() // Its state says all that the error would.
	stop()
	serving.Wait()
	status, _ = child.Status(command.ProcessState)
	return status, err
}
