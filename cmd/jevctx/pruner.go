package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/output"
	"github.com/jevctx/jevctx/render/settings"
)

// outputFlags are shared by prune and run.
type outputFlags struct {
	Task      string `short:"t" env:"JEVCTX_TASK" placeholder:"TEXT" help:"What the output is read for. By default, the latest prompts of this folder's session."`
	Budget    string `placeholder:"TOKENS" help:"The most to show, such as 2000 or 8k. By default, about 3,250."`
	Judge     string `group:"Settings" placeholder:"JUDGE" help:"local, jev or none."`
	Threshold string `group:"Settings" placeholder:"P" help:"Jev's score must be above this to add a line."`
}

const bytesPerToken = 4

// prepare returns the pruner that the settings choose, and describes the command line to it.
// A wrong flag is an error. A wrong setting only leaves the output whole, since it must not stop the command.
func (f outputFlags) prepare(e *env, line string) (output.Pruner, output.Command, error) {
	given := map[string]string{"judge": f.Judge, "threshold": f.Threshold}
	// The budget is spelled as the setting is, but the setting's value is for a whole context.
	flags, err := settings.Layers{Flags: given}.With("budget", f.Budget).Resolve(nil)
	if err != nil {
		return output.Pruner{}, output.Command{}, err
	}
	// A write to a closed pipe now fails rather than kills. Unlike ignoring the signal, this is not inherited.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	var config settings.Settings
	layers, err := e.layers(given)
	if err == nil {
		config, err = layers.Resolve(nil)
	}
	if err != nil {
		e.complain("warning", fmt.Errorf("the output is whole, because the settings are wrong: %w", err))
		return output.Pruner{Settings: settings.Settings{Mode: settings.ModeOff}}, output.Command{}, nil
	}
	// An agent calls these commands through its shell, whose output the user does not want sent.
	if config.Judge == settings.JudgeJev && f.Judge == "" && config.Protects("bash") {
		config.Judge = settings.JudgeLocal
	}
	client, err := layers.Jev(config)
	if err != nil {
		e.complain("warning", fmt.Errorf("the local judge stands in for Jev: %w", err))
	}
	command := output.Command{
		Line:   line,
		Folder: e.folder,
		Budget: flags.Budget * bytesPerToken,
		Task:   func() string { return f.task(e) },
	}
	return output.Pruner{Store: e.repo.Store, Settings: config, Jev: client}, command, nil
}

func (f outputFlags) task(e *env) string {
	if f.Task != "" {
		return f.Task
	}
	return output.FolderTask(e.repo, e.folder)
}

// reportPruned says what stdout cannot, and returns err unless it only means that the reader had enough.
func (e *env) reportPruned(pruned output.Pruned, err error) error {
	switch {
	case errors.Is(err, syscall.EPIPE):
		return nil
	case pruned.StoreError != nil:
		e.complain("warning", fmt.Errorf("the output is whole, because it could not be stored: %w", pruned.StoreError))
	case pruned.Text != "":
		e.tidy()
	case pruned.Reason != "":
		e.say("jevctx left the output whole: %s", pruned.Reason)
	}
	if pruned.JevError != nil {
		e.complain("warning", pruned.JevError)
	}
	return err
}

var errNoInput = hint.With(errors.New("there is nothing to prune"),
	"name a file, pipe a log in, or use 'jevctx run -- COMMAND'")
