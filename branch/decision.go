package branch

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/objects"
)

// A Key names one occurrence of a text. It holds no position, so it outlives rewrites, forks and copies.
type Key struct {
	ID objects.ID `json:"id"`
	// CallID is that of a result's call, or both ends of a thinking block's signature.
	CallID string `json:"call_id,omitempty"`
	// Nth counts earlier live items with the same text and call id.
	Nth int `json:"nth,omitempty"`
}

// hash is a short form of the key, which a map handles several times faster.
func (k Key) hash() uint64 {
	return xxh3.HashStringSeed(k.CallID, binary.LittleEndian.Uint64(k.ID[:])+uint64(k.Nth))
}

// An Action is what a decision does to its occurrence.
type Action string

// The actions.
const (
	// Clear withdraws an earlier decision.
	Clear Action = "clear"
	// Shorten shows the decision's text in place of the original.
	Shorten Action = "shorten"
	// Drop leaves out thinking, or else a result with its call, which another decision's marker must then name.
	Drop Action = "drop"
	// Pin keeps the original whole from now on.
	Pin Action = "pin"
	// Expand pins the full stored output in place of the text that a hook left in the transcript.
	Expand Action = "expand"
)

// A Cause says why a decision was made.
type Cause string

// The causes.
const (
	Admission  Cause = "admission"
	Sweep      Cause = "sweep"
	Compaction Cause = "compaction"
	ByUser     Cause = "user"
)

// A LineRange is a run of lines, counted from 1, both ends included.
type LineRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// A Decision is what policy made of one occurrence.
type Decision struct {
	Key
	Action Action `json:"action"`
	Cause  Cause  `json:"cause,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Shown is the exact replacement, markers included, so that no upgrade can change a render.
	Shown  string `json:"shown,omitempty"`
	Tokens int    `json:"tokens,omitempty"`
	// Kept are the original's lines that Shown holds.
	Kept []LineRange `json:"kept,omitempty"`
	// Needs are the occurrences that must stay as they are for this decision to make sense,
	// such as the marker that names a dropped call.
	Needs []Key `json:"needs,omitempty"`
	// Verdict holds the scores behind the decision, if any.
	Verdict objects.ID `json:"verdict,omitzero"`
}

// Amend applies changes to a set of decisions.
func Amend(decisions map[Key]Decision, changes []Decision) {
	for _, change := range changes {
		if change.Action == Clear {
			delete(decisions, change.Key)
		} else {
			decisions[change.Key] = change
		}
	}
}

func keysOf(decisions []Decision) []Key {
	keys := make([]Key, len(decisions))
	for i := range decisions {
		keys[i] = decisions[i].Key
	}
	return keys
}

// Hides reports whether the decision takes text out of view.
func (d Decision) Hides() bool { return d.Action == Shorten || d.Action == Drop }

// Alters reports whether the model sees anything but the transcript's own text.
func (d Decision) Alters() bool { return d.Hides() || d.Action == Expand }

// ViewHash is a hash of how the occurrence appears to the model. Zero is the transcript's own text.
func (d Decision) ViewHash() uint64 {
	if !d.Alters() {
		return 0
	}
	return xxh3.HashStringSeed(d.Shown, xxh3.HashString(string(d.Action)))
}
