// Package protocol defines what a plugin or a command hook sends to jevctx, and what it gets back.
package protocol

import "encoding/json"

// A Kind says why an event is sent.
type Kind string

// The kinds.
const (
	// KindStart asks for the toolset.
	KindStart Kind = "start"
	// KindPrompt asks for a skill hint, and passes on the host's list of skills.
	KindPrompt Kind = "prompt"
	// KindRequest asks for the view that the next request should carry.
	KindRequest Kind = "request"
	// KindRoute tells of a session's [Access], and asks whether it can do without a proxy.
	KindRoute Kind = "route"
	// KindDefer asks which tools should wait behind the host's tool search.
	KindDefer Kind = "defer"
	// KindDeferred tells which of them are there now.
	KindDeferred Kind = "deferred"
	// KindIdle asks for a line that offers a sweep, while the user is away.
	KindIdle Kind = "idle"
	// KindDue asks whether the host should rewrite its history before the next request.
	KindDue Kind = "due"
	// KindSweep asks for the edits of that rewrite.
	KindSweep Kind = "sweep"
	// KindSwept asks to check that the transcript shows them, or says that the rewrite failed to start.
	KindSwept Kind = "swept"
	// KindOutput asks for a command's output to be shortened before the host stores it.
	KindOutput Kind = "output"
	// KindTurn says that a turn has ended.
	KindTurn Kind = "turn"
	// KindJudge asks Jev about the branch that the event names. The turn's hook sends it, and does not wait.
	KindJudge Kind = "judge"
	// KindCompact says that the host is about to summarize.
	KindCompact Kind = "compact"
	// KindCommand is the user's /jev or /rejev.
	KindCommand Kind = "command"
	// KindStatus asks for the status line.
	KindStatus Kind = "status"
	// KindTool is the model's call of one of the toolset's tools.
	KindTool Kind = "tool"
)

// An Event is what a plugin sends. ../plugin/protocol.d.ts mirrors it.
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

	// Toolset is the id of the toolset in use.
	Toolset string `json:"surface,omitempty"`
	// FellBackTo is the version of the view that the plugin sent again when the last hook failed.
	FellBackTo *int   `json:"fell_back_to,omitempty"`
	Edits      *Tally `json:"edits,omitempty"`

	// NewTurn says that the user has just spoken. Cache is "warm" or "cold", where the host knows.
	NewTurn bool   `json:"new_turn,omitempty"`
	Cache   string `json:"cache,omitempty"`
	// SharesCache says that the summarizer's request starts as the last request did, and so is read from the cache.
	SharesCache bool `json:"shares_cache,omitempty"`
	// Row is the id of a row that the host holds, and may not have written yet.
	Row string `json:"row,omitempty"`
	// View is the version of the view that a rewrite applied.
	View        int    `json:"view,omitempty"`
	HostVersion string `json:"host_version,omitempty"`

	// Access is set by Claude Code's plugin.
	Access *Access `json:"access,omitempty"`
	// ModuleBlocked says that the host runs the plugin's command hooks, but has not loaded its module.
	ModuleBlocked bool `json:"-"`
	// Tools names the session's tools. Descriptions are those of the deferred ones, by name.
	Tools        []string          `json:"tools,omitempty"`
	Descriptions map[string]string `json:"descriptions,omitempty"`
	// NewSession says that the session is neither resumed nor a fork.
	NewSession bool `json:"new_session,omitempty"`
	// Model is the one that the next request will name.
	Model string `json:"model,omitempty"`
	// Stopped is why the plugin has given up sweeping this session, if it has.
	Stopped string `json:"stopped,omitempty"`
	// EditsLater says that this compaction cannot change a result's text, so a sweep would wait for the next prompt.
	EditsLater bool `json:"edits_later,omitempty"`
}

// An Access says how a session of Claude Code reaches its model.
type Access struct {
	Barrier Barrier `json:"barrier,omitempty"`
	// Failure says what went wrong, if the barrier is [Failed].
	Failure string `json:"failure,omitempty"`
	// Proxied says that the session's requests pass through a proxy now.
	Proxied bool `json:"proxied,omitempty"`
	// Interactive says that a person is at the prompt.
	Interactive bool `json:"interactive,omitempty"`
}

// HasLastingBarrier reports whether the session will go on without a proxy. One that has failed may come back.
func (a Access) HasLastingBarrier() bool { return a.Barrier != NoBarrier && a.Barrier != Failed }

// The states of the prompt cache.
const (
	CacheWarm = "warm"
	CacheCold = "cold"
)

// A Barrier keeps a session from using a proxy.
type Barrier string

// The barriers.
const (
	NoBarrier Barrier = ""
	// Managed is an organization's policy or guard. It rules out a sweep by compaction too.
	Managed      Barrier = "managed"
	Subscription Barrier = "subscription"
	// Cloud is a provider whose address the proxy does not know, and Signed is Bedrock without a bearer token.
	Cloud  Barrier = "cloud"
	Signed Barrier = "signed"
	// Transport is a client certificate or a socket.
	Transport Barrier = "transport"
	// Late says that the plugin was loaded after the session had started.
	Late Barrier = "late"
	// Failed says that the proxy could not run.
	Failed Barrier = "failed"
)

// A Tally counts the results that jevctx shortened, and those for which that took effect.
type Tally struct {
	Asked   int `json:"asked"`
	Applied int `json:"applied"`
}

// An Answer is what a plugin gets back.
type Answer struct {
	Error   string   `json:"error,omitempty"`
	Toolset *Toolset `json:"surface,omitempty"`
	View    *View    `json:"view,omitempty"`
	Due     bool     `json:"due,omitempty"`
	// Bound says that no sweep will be due before the next turn, as the model binds its thinking to the history.
	Bound  bool   `json:"bound,omitempty"`
	Text   string `json:"text,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	// Defer names the tools that may be deferred.
	Defer []string `json:"defer,omitempty"`
	// Direct says that the session needs no proxy.
	Direct bool `json:"direct,omitempty"`
	// Cache is the state of the cache that Due went by, to be passed on with the sweep.
	Cache string `json:"cache,omitempty"`
	// Status is one line for the host's status bar.
	Status string `json:"status,omitempty"`
}

// A View is how a request should differ from the host's history.
// Some providers use a call id more than once; its later uses are keyed ID#1, ID#2 and so on.
type View struct {
	Version int `json:"epoch"`
	// Results are the shortened results, by call id.
	Results map[string]string `json:"results,omitempty"`
	// DropCalls are left out together with their results.
	DropCalls []string `json:"drop_calls,omitempty"`
	// DropThinking names blocks by the endings of their signatures.
	DropThinking []string      `json:"drop_thinking,omitempty"`
	Texts        []Replacement `json:"texts,omitempty"`
	// DropRows are the ids of the rows that a rewrite leaves out. Each holds only thinking.
	DropRows []string `json:"drop_rows,omitempty"`
}

// A Replacement changes assistant text, which has no id in a request. An empty To leaves the text out.
type Replacement struct {
	From string `json:"from"`
	// Nth counts the earlier texts that are the same.
	Nth int    `json:"nth"`
	To  string `json:"to"`
}

// A Toolset is what jevctx adds to, and takes from, the start of every request.
type Toolset struct {
	ID    string     `json:"id"`
	Tools []ToolSpec `json:"tools"`
	// Catalog is shown in place of the host's list of skills.
	Catalog string `json:"catalog,omitempty"`
	// Hints says that prompts should be passed on.
	Hints bool `json:"hints,omitempty"`
}

// A ToolSpec describes a tool to the model.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}
