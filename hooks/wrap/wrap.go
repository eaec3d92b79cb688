// Package wrap runs an agent behind a proxy of its own, which ends with it.
//
// It never changes where a request ends up: each route of the proxy leads where the agent would have gone without it.
// It writes no lasting setting either, so nothing is left to point at a dead proxy.
package wrap

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/jevctx/jevctx/hooks/proxy"
	"github.com/jevctx/jevctx/objects/task"
	"github.com/jevctx/jevctx/render/child"
)

// A Config says how to run an agent.
type Config struct {
	Proxy proxy.Config
	// MCP is the command line of the server that has the recall tools.
	MCP []string
}

// A Result says how a command ended.
type Result struct {
	// Status is the one that a shell would report.
	Status int
	// Summary says in one line what was saved. It is empty if the command did not start.
	Summary string
}

// Run runs a command with jevctx's terminal and signals. The result has a status even with an error.
func Run(ctx context.Context, config Config, argv []string) (Result, error) {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return Result{Status: child.StartStatus(err)}, err
	}
	agent := agentOf(program)
	config.Proxy.Recall = agent.recallIsUnlisted
	server, err := proxy.Listen(config.Proxy, "")
	if err != nil {
		return Result{Status: 1}, err
	}
	defer server.Close()

	l := newLaunch(server, program, argv, config.MCP)
	l.store = config.Proxy.Store
	if err := agent.route(ctx, l); err != nil {
		return Result{Status: 1}, err
	}
	if agent.giveRecall != nil {
		if err := agent.giveRecall(l); err != nil {
			config.Proxy.Warn(fmt.Errorf("give the agent the recall tools: %w", err))
		}
		defer l.cleanUp()
	}

	started := time.Now()
	status, err := runBehind(ctx, server, l.command)
	if err != nil {
		return Result{Status: status}, err
	}
	run := finishedRun{agent, config.Proxy, started, server.Activity(), l.bypassCause}
	return Result{Status: status, Summary: run.summary()}, nil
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
