package engine

import (
	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/render"
	"github.com/jevctx/jevctx/render/plan"
)

// A Trigger says why a branch advances, and so whether it asks Jev and plans.
type Trigger int

// The triggers.
const (
	// Import stores what is new and asks Jev. It plans on a first import, or if a request comes next.
	Import Trigger = iota
	// AfterTurn is a host's import. It leaves all planning to the request hook.
	AfterTurn
	// BeforeRequest plans without asking Jev, and writes only if that changes what the model sees.
	BeforeRequest
	// Now asks Jev and sweeps, whatever the state of the cache.
	Now
	// Compaction sweeps deeply, because the host is about to summarize.
	Compaction
	// Record commits what the request brings, such as settings or outputs. It neither asks nor plans.
	Record
)

var forces = map[Trigger]plan.Force{Now: plan.OnRequest, Compaction: plan.BeforeSummary}

// A Request asks to advance a branch.
type Request struct {
	// Branch may be empty if there is an input, which then names the branch.
	Branch string
	// Input is the transcript. Without one, the branch advances from the messages that it has, if any.
	Input   *branch.Input
	Trigger Trigger
	// Host names the agent whose hook is calling, and NoSweeps says that it cannot apply sweeps.
	Host     string
	NoSweeps bool
	// Set holds branch settings to change. An empty value removes one.
	Set map[string]string
	// Outputs are stored command outputs to link to their calls.
	Outputs []branch.CallOutput
	// FullOutputs are the full outputs, by call id, of new results that the host has cut.
	FullOutputs map[string][]byte
	// FellBack, if set, is the version of an older view that the plugin has been sending.
	FellBack *int
	// Toolset, if set, is a hash of what the plugin adds to the tools and system prompt.
	Toolset string
	// Catalog, if set, returns the estimated tokens of the host's list of skills that the plugin removes.
	// It is asked until it gives some, and then after each turn.
	Catalog func() int
	// Flags are settings for this request only, which outrank all others.
	Flags map[string]string
	// Conditions are what the caller knows about the coming request beyond its messages.
	Conditions plan.Conditions
	// AsksFirst lets [BeforeRequest] wait for Jev, for a caller that has no later chance to ask.
	AsksFirst bool
	// Again asks Jev to score every result afresh.
	Again bool
	// Accept, if set, may turn a plan down, which then leaves no trace.
	Accept func(reason string, before, after *render.View) bool
}
