package transcript

import (
	"slices"

	"github.com/tidwall/pretty"
)

// An Entry outlines one record. It is plain data, so that it can be cached.
type Entry struct {
	// Type, ID, Parent, Reply and Refs are the format's own links, which [Resolve] follows.
	Type, ID, Parent, Reply string
	Refs                    []string

	// Broken marks a record that is not a JSON value of the expected kind.
	Broken bool
	// Compaction marks a record with which the host replaced earlier history.
	Compaction bool
	Kept       Kept
	// Time is in Unix milliseconds, or zero.
	Time int64
	// Provider is the host's name for the route to the model, such as "openrouter".
	Model, Provider string
	Usage           Usage
	// Request identifies the request that Usage is for, or is zero. The rows of one reply share it, and so do their
	// copies after a compaction or in a fork. A copy may have lost counts, so the largest usage is the true one.
	Request uint64
	// Tier is the level of service for this request and those after it, or empty if the record does not say.
	Tier Tier
	// SideRequests are the requests that the record reports besides its own.
	SideRequests []SideRequest
	// Title is the name that the record gives the session.
	Title string
	// CacheWarm marks a request that was made only to keep the cache from expiring.
	CacheWarm bool
	// NewStart marks a [NewStartNote].
	NewStart bool
	// Sent marks a [RequestNote]. It stands before the reply, which may never follow.
	Sent   bool
	Sizes  Sizes
	Blocks []Block
}

// holds reports whether the entry has a block of a kind.
func (e *Entry) holds(kind Kind) bool {
	return slices.ContainsFunc(e.Blocks, func(b Block) bool { return b.Kind == kind })
}

// noParent is the Parent of a root. An empty Parent means that the record names none, and follows the one before it.
const noParent = "null"

func parentOf(link value) string {
	if link.isNull() {
		return noParent
	}
	return link.str()
}

// A Role is the author of a block.
type Role uint8

// The roles. Every result has the role Tool, whichever message carries it.
const (
	System Role = iota
	User
	Assistant
	Tool
)

// A Kind is what a block holds.
type Kind uint8

// The kinds. Opaque is anything of unknown type.
const (
	Opaque Kind = iota
	Text
	Summary
	Thinking
	Call
	Result
	Image
)

// A Block is one part of a message.
type Block struct {
	Kind Kind
	Role Role
	// CallID is the source's id of a call, or of the call that a result answers.
	CallID string
	// Tool names a call's tool. [Resolve] copies it to the call's result.
	Tool string
	// Failed marks a result that the host flagged as an error or gave a non-zero exit status.
	Failed bool
	// Running marks a result that keeps its call open. Later results of that call become text with the call's id.
	Running bool
	// Media marks a result that also holds an image or another part that is not text.
	Media bool
	// Injected marks user text that the host added, which nobody typed.
	Injected bool
	// Required marks a block that the request is not valid without, so that [Edit.Drop] leaves it in place.
	Required bool
	// Anthropic marks thinking whose signature is one that a Messages request takes as it stands.
	Anthropic bool
	// Images counts the images in a result, and is 1 for an image.
	Images int
	// Signature identifies thinking that the provider has signed, encrypted or stored, by any route.
	// It is both ends of the signature, or the id of stored reasoning. Otherwise it is empty.
	Signature string
	// SignatureSize is the length of what the block carries encrypted, which is billed as input.
	// Gemini's calls and OpenAI's compaction items have one too.
	SignatureSize int
	// Whole is the place of the block's JSON value in its record, and Value that of its text or arguments.
	Whole, Value byteRange
}

// Text decodes the block's text from the record that holds it.
// A result's text parts are joined by newlines. A call's text is its arguments as compact JSON,
// or the raw input of a custom tool.
func (b Block) Text(record []byte) string {
	raw := b.Value.in(record)
	if b.Kind == Call && len(raw) > 0 && raw[0] != '"' {
		return string(pretty.Ugly(raw))
	}
	return unescape(escapedText(raw))
}

// isLaterResult reports whether the block is a further result of a call that was left running.
func (b *Block) isLaterResult() bool { return b.Kind == Text && b.CallID != "" }

// isWholeRecord reports whether the block is its record, as a Responses item is, and not a part within it.
func (b *Block) isWholeRecord() bool { return b.Whole.Start == 0 }

// A byteRange is a range of bytes in a record.
type byteRange struct{ Start, End int }

func (r byteRange) in(data []byte) []byte { return data[r.Start:r.End] }
func (r byteRange) length() int           { return r.End - r.Start }
