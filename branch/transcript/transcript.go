// Package transcript translates between agent transcripts and neutral blocks.
//
// Reading has three steps, so that a growing file costs only its new tail:
// [Split] cuts bytes into records, [Parse] outlines one record without looking
// at any other, and [Resolve] works out from the outlines what the model sees.
// Outlines hold positions, not text; [Block.Text] decodes text on demand.
package transcript

// A Piece is one record and the bytes that precede it.
type Piece struct {
	Gap    []byte
	Record []byte
}

// A Document is a transcript cut into records.
// Its pieces, followed by its tail, are the input byte for byte.
type Document struct {
	Format Format
	// Lines is set for JSON Lines, where [SplitLines] can cut what is appended later.
	Lines  bool
	Pieces []Piece
	// Tail follows the last record. It includes a half-written last line.
	Tail []byte
	Meta Meta
}

// Meta is what a transcript says about its session. Any field may be empty.
type Meta struct {
	// Session is the host's id for the session, and Agent that of a subagent within it.
	Session, Agent string
	// Folder is the session's working directory.
	Folder string
	// Parent is the id of the session that this one was forked or resumed from.
	Parent string
	// ParentBytes is how much of the parent's file a fork relies on without copying it.
	ParentBytes int64
	// Model is the one that a request body asks for.
	Model string
	// Title is the session's name, where a document gives one outside its records.
	Title string
}

// An Entry outlines one record. It is plain data, so that it can be cached.
type Entry struct {
	// Type, ID, Parent, Reply and Refs are the format's own links, which [Resolve] follows.
	Type, ID, Parent, Reply string
	Refs                    []string

	// Broken marks a record that is not a JSON value of the expected kind.
	Broken bool
	// Compaction marks a record with which the host replaced earlier history.
	Compaction bool
	// Time is in Unix milliseconds, or zero.
	Time int64
	// Provider is the host's name for the route to the model, such as "openrouter".
	Model, Provider string
	Usage           Usage
	// Request identifies the request that Usage is for, or is zero. The rows of one reply share it, and so do their copies
	// after a compaction or in a fork. A copy may have lost counts, so the one with the most was the bill.
	Request uint64
	// Title is the name that the record gives the session.
	Title string
	// CacheWarm marks a request that the host made only to keep the cache from expiring.
	CacheWarm bool
	// Sent marks a [RequestNote]. It stands before the reply, which may never follow.
	Sent   bool
	Blocks []Block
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

// A byteRange is a range of bytes in a record.
type byteRange struct{ Start, End int }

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
	// Running marks a result that keeps its call open. The results that follow it are the host's text, with the call's id.
	Running bool
	// Media marks a result that also holds an image or another part that is not text.
	Media bool
	// Images counts the images in a result, and is 1 for an image.
	Images int
	// Injected marks user text that the host added, which nobody typed.
	Injected bool
	// Pinned marks a block that the request is not valid without, so that [Edit.Drop] leaves it in place.
	Pinned bool
	// Signature identifies thinking that the provider has signed, encrypted or stored, by any route.
	// It is both ends of the signature, or the id of stored reasoning. Otherwise it is empty.
	Signature string
	// Anthropic marks thinking whose signature is one that a Messages request takes as it stands.
	Anthropic bool
	// SignatureSize is the length of what the block carries encrypted, which is billed as input.
	// Gemini's calls and OpenAI's compaction items have one too.
	SignatureSize int
	// Whole is the block's JSON value, and Value that of its text or arguments.
	Whole, Value byteRange
}

func (b *Block) isLaterResult() bool { return b.Kind == Text && b.CallID != "" }

// An Item is a block that the model sees, and the index of the record that holds it.
type Item struct {
	Block
	Record int
}

// A Context is the live part of a transcript.
type Context struct {
	// Items are in the order in which they are sent.
	Items []Item
	// Records are the indexes, in file order, of the records that make up this context in the source's own format.
	Records []int
	// Rewrites are the times that the host copied this context, oldest first.
	Rewrites []Rewrite
	// Rewritten are the boundaries of all the rewrites in the file, those that a summary or a rewind has left behind included.
	Rewritten []int
	// Model and Provider are the ones that were last in use.
	Model, Provider string
}

// An Edit changes how an item is written.
type Edit struct {
	// Text replaces the text of a result or of assistant text.
	Text string
	// Drop omits the item: thinking, or a call together with its result.
	Drop bool
}

// A View is a context with the edits to apply to it.
type View struct {
	Format Format
	Lines  bool
	// Entries outline every record. Pieces and Tail are the document's. A record that is not live may be empty,
	// and so may every gap if Lines is set.
	Entries []Entry
	Pieces  []Piece
	Tail    []byte
	Context Context
	// Edits are keyed by index into Context.Items.
	Edits map[int]Edit
}

// An Output is a format in which a view can be written.
type Output string

// The outputs.
const (
	AsNative    Output = "native"
	AsOpenAI    Output = "openai"
	AsAnthropic Output = "anthropic"
	AsText      Output = "text"
	// AsSpliced is the source with the edits made and no repairs, for a request on its way to a provider.
	AsSpliced Output = "spliced"
)
