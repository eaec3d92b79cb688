// Package tools defines, once, the tools that jevctx gives a model.
// The MCP server and the hosts' plugins only carry calls to [Run].
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/hooks/ask"
	"github.com/jevctx/jevctx/objects/hint"
	"github.com/jevctx/jevctx/render/sessions"
	"github.com/jevctx/jevctx/render/settings"
)

// A Tool is something that a model can call. None changes the user's files or a session.
type Tool struct {
	// Description is short, since it is sent with every request.
	Name, Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
	// AsksJev is set if a call may send its arguments, redacted, to Jev.
	AsksJev bool

	run func(ctx context.Context, caller Caller, arguments []byte) (string, error)
}

// For returns the tools that are on. They do not depend on the mode, as a change of tools costs the prompt cache.
func For(config settings.Settings) []Tool {
	jevChosen := config.Judge == settings.JudgeJev
	tools := []Tool{
		{Name: "recall", Description: recallDescription, Schema: []byte(recallSchema), run: recall},
		{Name: "recall_search", Description: searchDescription, Schema: []byte(searchSchema), run: searchHidden},
	}
	if config.Skills == settings.SkillsSearch {
		tools = append(tools,
			Tool{"skill_search", "Find the skills that fit a task. Call it before specialised work.", []byte(skillSearchSchema), jevChosen, searchSkills},
			Tool{"skill_load", "Load skills by name.", []byte(skillLoadSchema), false, loadSkills})
	}
	if jevChosen {
		for _, decision := range ask.Decisions() {
			tools = append(tools, Tool{"jev_" + decision.Name, decision.Description, decision.Schema, true, decider(decision)})
		}
	}
	return tools
}

func decider(decision ask.Decision) func(context.Context, Caller, []byte) (string, error) {
	return func(ctx context.Context, caller Caller, arguments []byte) (string, error) {
		result, err := decision.Decide(ctx, caller.judge(caller.Settings()), arguments)
		if err != nil {
			return "", err
		}
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(result)
		return strings.TrimSpace(text.String()), err
	}
}

// Run calls a tool and releases the store. If the call failed, the text tells the model why.
//
// A tool that was switched off after the model saw it still answers, but Jev is asked only if it is chosen now.
func Run(ctx context.Context, caller Caller, name string, arguments []byte) (text string, failed bool) {
	defer caller.Repo.Close()
	all := For(settings.Settings{Judge: settings.JudgeJev, Skills: settings.SkillsSearch})
	i := slices.IndexFunc(all, func(tool Tool) bool { return tool.Name == name })
	if i < 0 {
		return fmt.Sprintf("there is no tool %q", name), true
	}
	text, err := all[i].run(ctx, caller, arguments)
	if err == nil {
		return text, false
	}
	if next := hint.Of(err); next != "" {
		return err.Error() + "; " + next, true
	}
	return err.Error(), true
}

// A Caller is the session on whose behalf a tool runs.
type Caller struct {
	Repo   *branch.Repo
	Layers settings.Layers
	// Host is pi, opencode, claude or codex. Session is its id for the session, and Agent that of a subagent.
	// Each is empty if unknown.
	Host, Session, Agent string
	// Folder is the working directory.
	Folder string
}

func (c Caller) branchName() string {
	return branch.NameFor(transcript.Format(c.Host), c.Session, c.Agent)
}

// Settings returns the settings of the caller's branch. The environment, which a project can set, does not choose Jev.
func (c Caller) Settings() settings.Settings {
	layers := c.Layers.ForHook()
	if c.Session != "" {
		current, err := c.manager().Current(c.branchName())
		if err == nil {
			current.Close()
			return current.Settings
		}
		// The branch may have turned Jev off.
		layers = layers.With("judge", settings.JudgeLocal)
	}
	config, err := layers.Resolve(nil)
	if err != nil {
		// Recall must work whatever else is wrong. The hooks and doctor report bad settings.
		config, _ = settings.Layers{}.Resolve(nil)
	}
	return config
}

func (c Caller) manager() *sessions.Manager {
	return sessions.New(c.Repo.Store, sessions.Options{Layers: c.Layers.ForHook()})
}

func (c Caller) judge(config settings.Settings) ask.Judge {
	return ask.NewJudge(c.Repo.Store, c.Layers.ForHook(), config)
}
