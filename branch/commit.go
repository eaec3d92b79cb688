package branch

import (
	"fmt"
	"slices"
	"time"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/objects/hint"
)

// An Op is the operation that made a commit.
type Op string

// The operations.
const (
	OpImport  Op = "import"
	OpRewrite Op = "rewrite"
	OpFork    Op = "fork"
	OpJudge   Op = "judge"
	OpSweep   Op = "sweep"
	OpCompact Op = "compact"
	OpRestore Op = "restore"
	OpHide    Op = "hide"
	OpConfig  Op = "config"
	// OpRequest notes that a request was sent. What it appends is no message.
	OpRequest Op = "request"
)

// A Commit is one step in a session's history. Its fields take effect in the order of their declaration.
type Commit struct {
	Parents []objects.ID `json:"parents,omitempty"`
	Op      Op           `json:"op"`
	Time    time.Time    `json:"time"`
	// Reason says why the planner swept or waited, or what the user asked for.
	Reason string `json:"reason,omitempty"`

	Source *Source `json:"source,omitempty"`
	// Settings change the branch's settings. An empty value removes one.
	Settings map[string]string `json:"settings,omitempty"`
	// Suspended, when present, says whether decisions go unapplied from here on.
	Suspended *bool `json:"suspended,omitempty"`
	// FellBack, when present, is the version of an older view that a plugin sent because its hook failed.
	FellBack *int      `json:"fell_back,omitempty"`
	Messages *Messages `json:"messages,omitempty"`
	// Catalog, when present, is the estimated tokens of the host's list of skills that a plugin removes from here on.
	Catalog *int `json:"catalog,omitempty"`
	// Toolset, when present, is a hash of what a plugin adds to the tools and system prompt from here on.
	Toolset  string       `json:"surface,omitempty"`
	Outputs  []CallOutput `json:"outputs,omitempty"`
	Verdicts []objects.ID `json:"verdicts,omitempty"`
	Changes  []Decision   `json:"changes,omitempty"`
	// Planned says that the planner has looked at every message so far.
	Planned bool `json:"planned,omitempty"`
	// Sent says that the next request carries this commit's view.
	Sent bool `json:"sent,omitempty"`

	Tokens Tokens `json:"tokens"`
}

// isEmpty reports whether the commit would change nothing.
func (c *Commit) isEmpty() bool {
	return !slices.Contains([]bool{
		c.Source != nil, len(c.Settings) > 0, c.Suspended != nil, c.FellBack != nil, c.Messages != nil,
		c.Catalog != nil, c.Toolset != "", len(c.Outputs) > 0, len(c.Verdicts) > 0, len(c.Changes) > 0,
		c.Planned, c.Sent,
	}, true)
}

// Appended returns the messages that the commit adds.
func (c *Commit) Appended() []objects.ID {
	if c.Messages == nil {
		return nil
	}
	return c.Messages.Append
}

// Tokens are estimates of a context's size, as they were when the commit was made.
type Tokens struct {
	// Raw is the size with no decision applied.
	Raw int `json:"raw"`
	// Before and After are the sizes without and with the commit's own decisions.
	Before int `json:"before"`
	After  int `json:"after"`
	// RequestBefore and RequestAfter are the same for the whole request, in the provider's tokens.
	// Only a commit with decisions has them.
	RequestBefore int `json:"request_before,omitempty"`
	RequestAfter  int `json:"request_after,omitempty"`
}

// A Source says where a branch's messages come from.
type Source struct {
	Format transcript.Format `json:"format"`
	Lines  bool              `json:"lines,omitempty"`
	// Path is absolute, or empty where the transcript came through a pipe.
	Path    string `json:"path,omitempty"`
	Session string `json:"session,omitempty"`
	Agent   string `json:"agent,omitempty"`
	// Folder is where the agent worked, and ImportedIn where the user named the file.
	Folder     string `json:"folder,omitempty"`
	ImportedIn string `json:"imported_in,omitempty"`
	// Model is the one that a request body asks for.
	Model string `json:"model,omitempty"`
	// ModelSetting is the model that the settings named, at any level, when the branch last advanced.
	ModelSetting string `json:"model_setting,omitempty"`
	// Title is the name that an exported document gives its session.
	Title string `json:"title,omitempty"`
	// Host names the agent whose hooks feed the branch, if any does.
	Host string `json:"host,omitempty"`
	// Requests says that the messages come from request bodies.
	Requests bool `json:"requests,omitempty"`
	// NoRecall says that their sender has no tool to fetch hidden text.
	NoRecall bool `json:"no_recall,omitempty"`
	// NoSweeps says that the host cannot apply sweeps.
	NoSweeps bool `json:"passive,omitempty"`
	// Inherited counts the leading records that a fork relies on but its file does not hold.
	Inherited int `json:"borrowed,omitempty"`
}

// Messages is a change to the transcript. A zero id for a gap or the tail stands for one newline.
type Messages struct {
	// Keep is how many of the parent's records stay. It is fewer than all after a rewrite.
	Keep   int          `json:"keep"`
	Append []objects.ID `json:"append,omitempty"`
	// Reuse puts runs of the parent's other records among the appended ones,
	// so that a change near the start does not list all the rest again.
	Reuse []reused `json:"reuse,omitempty"`
	// Gaps sets the bytes before a record, by the record's index.
	Gaps map[int]objects.ID `json:"gaps,omitempty"`
	Tail objects.ID         `json:"tail,omitzero"`
	Seen Fingerprint        `json:"seen"`
}

// A reused is a run of the parent's records, with their gaps, that follows the first After of the appended ones.
type reused struct {
	After int `json:"after"`
	From  int `json:"from"`
	Count int `json:"count"`
}

// Count returns how many records the session has after the change.
func (m *Messages) Count() int {
	count := m.Keep + len(m.Append)
	for _, run := range m.Reuse {
		count += run.Count
	}
	return count
}

// A Fingerprint covers a file up to the end of its last record. It tells an append from a rewrite.
// A branch of requests has no file. There Hash is that of its last reply, by which the next request finds it.
type Fingerprint struct {
	Size int64  `json:"size"`
	Hash uint64 `json:"xxh3,string"`
}

// A CallOutput ties a stored command output to the call that produced it.
type CallOutput struct {
	CallID string     `json:"call_id"`
	ID     objects.ID `json:"id"`
	Tokens int        `json:"tokens"`
	// Replaced says that the host stored a hook's shortened text, so the transcript lacks the rest.
	Replaced bool   `json:"replaced,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// ReadCommit returns a stored commit.
func (r *Repo) ReadCommit(id objects.ID) (*Commit, error) {
	object, err := r.Snapshot().Get(id)
	if err != nil {
		return nil, err
	}
	if object.Type != objects.Commit {
		return nil, hint.With(fmt.Errorf("%s is not a commit", id.Short()), "run 'jevctx log' to list commits")
	}
	commit, err := DecodeCommit(object.Data)
	if err != nil {
		return nil, fmt.Errorf("commit %s: %w", id.Short(), err)
	}
	return commit, nil
}

// Parent returns the commit's first parent, or the zero id for a root.
func (c *Commit) Parent() objects.ID {
	if len(c.Parents) == 0 {
		return objects.ID{}
	}
	return c.Parents[0]
}

// A Logged is a commit with its id.
type Logged struct {
	ID objects.ID `json:"id"`
	*Commit
}

// Log returns the commits from head backwards, up to but without stop, and no more than limit if that is positive.
func (r *Repo) Log(head, stop objects.ID, limit int) ([]Logged, error) {
	var log []Logged
	for id := head; !id.IsZero() && id != stop; {
		if limit > 0 && len(log) == limit {
			break
		}
		commit, err := r.ReadCommit(id)
		if err != nil {
			return nil, err
		}
		log = append(log, Logged{id, commit})
		id = commit.Parent()
	}
	return log, nil
}
