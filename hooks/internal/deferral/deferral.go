// Package deferral chooses the tools that Claude Code should keep behind its own tool search.
//
// Every request carries the definition of each listed tool, and some of the largest are ones that a given user never
// calls. A deferred tool stays listed by name, and the model loads it when it needs it.
package deferral

import (
	"maps"
	"slices"
	"strings"

	"github.com/jevctx/jevctx/branch/hosts"
	"github.com/jevctx/jevctx/hooks/internal/health"
	"github.com/jevctx/jevctx/render/settings"
)

// sessionsSeen is how many of the user's sessions must have done without a tool.
const sessionsSeen = 10

// leastTokens is the smallest definition that is worth a load. tools.js has the same bound for a description.
const leastTokens = 100

// essential tools always stay, however seldom they are called.
var essential = []string{
	// Files and the shell.
	"Read", "Edit", "MultiEdit", "Write", "NotebookEdit", "Glob", "Grep", "LSP", "Bash", "PowerShell", "REPL",
	// Subagents and skills.
	"Agent", "Task", "TaskOutput", "TaskStop", "SendMessage", "Skill",
	// Plans and questions.
	"EnterPlanMode", "ExitPlanMode", "TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "AskUserQuestion",
	// The search itself, and the tools by which some kinds of run must give their answer.
	"ToolSearch", "StructuredOutput", "SubagentHandback", "SendUserMessage", "EndConversation",
}

// Sizes are the estimated tokens of tools' definitions, by name.
type Sizes map[string]int

// Total adds the sizes up.
func (s Sizes) Total() (tokens int) {
	for _, size := range s {
		tokens += size
	}
	return tokens
}

// Names lists the tools in order.
func (s Sizes) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Choose returns those of a session's tools that it should defer.
// A session that has begun keeps the list that it has, since a change costs its cache and its thinking.
func Choose(store, transcript string, tools []string, config settings.Settings) ([]string, error) {
	if own := readTranscript(transcript); own.hasReply {
		return slices.DeleteFunc(tools, func(tool string) bool { return !own.deferred[tool] }), nil
	}
	habits := readHabits()
	unused := slices.DeleteFunc(tools, func(tool string) bool { return !habits.canDoWithout(tool, config) })
	if len(unused) == 0 {
		return nil, nil
	}
	// Once a tool is deferred, new transcripts no longer show its size.
	return unused, remember(store, habits.sizes)
}

// Likely returns the tools that a new session would defer, as far as their sizes are known.
func Likely(store string, config settings.Settings) Sizes {
	habits := readHabits()
	sizes := knownSizes(store)
	maps.Copy(sizes, habits.sizes)
	maps.DeleteFunc(sizes, func(tool string, tokens int) bool {
		return tokens < leastTokens || !habits.canDoWithout(tool, config)
	})
	return sizes
}

func (h habits) canDoWithout(tool string, config settings.Settings) bool {
	// The host defers an MCP server's tools itself, unless the user or the server has asked it not to.
	mustStay := slices.Contains(essential, tool) || strings.HasPrefix(tool, "mcp__") || config.Protects(tool)
	isUnused := h.sessions == sessionsSeen && !h.called[tool]
	return config.Mode == settings.ModeOn && isUnused && !mustStay
}

// Note records the tools that the plugin has deferred in a session, given the sizes of their descriptions.
// That is all that a plugin sees of a definition, so it stands in only where no transcript has shown the whole.
func Note(store, session string, descriptions Sizes) error {
	known := knownSizes(store)
	sizes := Sizes{}
	for tool, tokens := range descriptions {
		sizes[tool] = max(tokens, known[tool])
	}
	if err := remember(store, sizes); err != nil {
		return err
	}
	return health.Write(store, hosts.Claude.Name, health.DeferredFile(session), sizes)
}

// Unloaded returns the tools that a session has deferred, but for those that its transcript shows it to have loaded.
func Unloaded(store, session, transcript string) Sizes {
	sizes, _ := health.Read[Sizes](store, hosts.Claude.Name, health.DeferredFile(session))
	if len(sizes) == 0 {
		return nil
	}
	loaded := readTranscript(transcript).loaded
	maps.DeleteFunc(sizes, func(tool string, _ int) bool { return loaded[tool] })
	return sizes
}

func knownSizes(store string) Sizes {
	if sizes, _ := health.Read[Sizes](store, hosts.Claude.Name, health.ToolSizesFile); sizes != nil {
		return sizes
	}
	return Sizes{}
}

func remember(store string, sizes Sizes) error {
	known := knownSizes(store)
	merged := maps.Clone(known)
	maps.Copy(merged, sizes)
	if maps.Equal(merged, known) {
		return nil
	}
	return health.Write(store, hosts.Claude.Name, health.ToolSizesFile, merged)
}
