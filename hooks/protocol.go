// Package hooks puts jevctx to work inside coding agents.
//
// Each host has a thin plugin that passes an [Event] to "jevctx hook" and applies
// the [Answer]. A hook fails open: whatever goes wrong is logged and answered
// with an error that the plugin passes over, never with an exit status.
package hooks

import "encoding/json"

// A Kind is the occasion of an event.
type Kind string

// The kinds.
const (
	// kindStart asks for the surface.
	kindStart Kind = "start"
	// kindPrompt asks for a skill hint, and passes on the host's list of skills.
	kindPrompt Kind = "prompt"
	// kindRequest asks for the view that the next request should carry.
	kindRequest Kind = "request"
	// kindDue asks whether the host should rewrite its history before the next request.
	kindDue Kind = "due"
	// kindSweep asks for the edits of that rewrite.
	kindSweep Kind = "sweep"
	// kindSwept asks to check that the transcript shows them, or says that the rewrite failed to start.
	kindSwept Kind = "swept"
	// KindOutput asks for a command's output to be shortened before the host stores it.
	KindOutput Kind = "output"
	// kindTurn says that a turn has ended.
	kindTurn Kind = "turn"
	// kindJudge asks Jev about the branch that the event names. The turn's hook sends it, and does not wait.
	kindJudge Kind = "judge"
	// kindCompact says that the host is about to summarize.
	kindCompact Kind = "compact"
	// kindCommand is the user's /jev or /rejev.
	kindCommand Kind = "command"
	// kindTool is the model's call of one of the surface's tools.
	kindTool Kind = "tool"
)

// An Event is what a plugin sends. plugin/protocol.d.ts mirrors it.
type Event struct {
	Kind    Kind   `json:"event"`
	Session string `json:"session,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Folder  string `json:"cwd,omitempty"`
	// Path is the transcript's file. Without one, the transcript follows the event on stdin.
	Path       string `json:"path,omitempty"`
	Transcript []byte `json:"-"`

	// Text is a prompt, a command's arguments, a tool's output, or why a rewrite failed.
	Text string `json:"text,omitempty"`
	// Name is that of a slash command or a tool.
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Failed    bool            `json:"failed,omitempty"`
	// Skills is the host's own list of skills, in the host's own form.
	Skills string `json:"skills,omitempty"`
	// Outputs are the host's files of full output, by call id.
	Outputs map[string]string `json:"outputs,omitempty"`

	// Surface is the id of the surface in use.
	Surface string `json:"surface,omitempty"`
	// FellBackTo is the epoch of the view that the plugin sent again when the last hook failed.
	FellBackTo *int   `json:"fell_back_to,omitempty"`
	Edits      *tally `json:"edits,omitempty"`

	// NewTurn says that the user has just spoken. Cache is "warm" or "cold", where the host knows.
	NewTurn bool   `json:"new_turn,omitempty"`
	Cache   string `json:"cache,omitempty"`
	// SharesCache says that the summarizer's request starts as the last request did, and so is read from the cache.
	SharesCache bool `json:"shares_cache,omitempty"`
	// Row is the id of a row that the host holds, and may not have written yet.
	Row string `json:"row,omitempty"`
	// View is the epoch of the view that a rewrite applied.
	View        int    `json:"view,omitempty"`
	HostVersion string `json:"host_version,omitempty"`
}

// A tally counts the results that jevctx shortened, and those for which that took effect.
type tally struct {
	Asked   int `json:"asked"`
	Applied int `json:"applied"`
}

// An Answer is what a plugin gets back.
type Answer struct {
	Error   string   `json:"error,omitempty"`
	Surface *surface `json:"surface,omitempty"`
	View    *View    `json:"view,omitempty"`
	Due     bool     `json:"due,omitempty"`
	// Bound says that no sweep will be due before the next turn, as the model binds its thinking to the history.
	Bound  bool   `json:"bound,omitempty"`
	Text   string `json:"text,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Status is one line for the host's status bar.
	Status string `json:"status,omitempty"`
}

// A View is how a request should differ from the host's history.
// Some providers use a call id more than once; its later uses are keyed ID#1, ID#2 and so on.
type View struct {
	Epoch int `json:"epoch"`
	// Results are the shortened results, by call id.
	Results map[string]string `json:"results,omitempty"`
	// DropCalls are left out together with their results.
	DropCalls []string `json:"drop_calls,omitempty"`
	// DropThinking names blocks by the endings of their signatures.
	DropThinking []string      `json:"drop_thinking,omitempty"`
	Texts        []replacement `json:"texts,omitempty"`
	// DropRows are the ids of the rows that a rewrite leaves out. Each holds only thinking.
	DropRows []string `json:"drop_rows,omitempty"`
}

// A replacement changes assistant text, which has no id in a request. An empty To leaves the text out.
type replacement struct {
	From string `json:"from"`
	// Nth counts the earlier texts that are the same.
	Nth int    `json:"nth"`
	To  string `json:"to"`
}

// A surface is what jevctx adds to, and takes from, the start of every request.
type surface struct {
	ID    string     `json:"id"`
	Tools []toolSpec `json:"tools"`
	// Catalog is shown in place of the host's list of skills.
	Catalog string `json:"catalog,omitempty"`
	// Hints says that prompts should be passed on.
	Hints bool `json:"hints,omitempty"`
}

// A toolSpec describes a tool to the model.
type toolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}
