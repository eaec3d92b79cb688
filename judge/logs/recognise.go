package logs

import (
	"bytes"
	"unicode/utf8"

	"github.com/jevctx/jevctx/judge/call"
)

// A Kind is what a text appears to be.
type Kind string

// The kinds. Only a Log is pruned without being asked.
const (
	Log      Kind = "a log"
	Unknown  Kind = "text"
	Listing  Kind = "a search or listing"
	Source   Kind = "source code"
	Diff     Kind = "a diff"
	JSON     Kind = "JSON"
	Document Kind = "a document"
	Binary   Kind = "binary data"
	Wide     Kind = "UTF-16 text"
	Recalled Kind = "recalled text"
)

// Prunable reports whether text of this kind is pruned when a user asks for that.
// The other kinds are useless with lines missing.
func (k Kind) Prunable() bool { return k == Log || k == Unknown || k == Listing }

// SampleBytes is how much of a text's start decides its kind.
const SampleBytes = 256 << 10

const (
	shortLines = 60
	shortBytes = 16 << 10
)

// Short reports whether output is too short to be worth pruning:
// 60 lines of ordinary length, or 16 KB from a command that failed.
func Short(text []byte, failed bool) bool {
	if len(text) > shortBytes {
		return false
	}
	lines := 1 + count(bytes.TrimSuffix(text, []byte{'\n'}), "\n")
	return failed || lines <= shortLines
}

// Recognise says what a text is, from its first [SampleBytes] and the call that printed it.
// It answers Log only on positive evidence, since a file or a search that is cut by mistake misleads its reader.
func Recognise(text []byte, made *call.Call) Kind {
	text = text[:min(len(text), SampleBytes)]
	if made.Does(call.Recall) {
		return Recalled
	}
	if startsWithAny(text, "\xff\xfe", "\xfe\xff") {
		return Wide
	}
	if isBinary(text) {
		return Binary
	}
	kind := countLines(text).kind()
	askedToSee := made.Shows || !made.MayLog
	if askedToSee && kind.Prunable() {
		return Listing
	}
	return kind
}

// isBinary allows a few stray bytes, which real logs have.
func isBinary(text []byte) bool {
	odd := 0
	for control := range byte('\a') {
		odd += bytes.Count(text, []byte{control})
	}
	if !utf8.Valid(text) {
		odd += len(text) - len(bytes.ToValidUTF8(text, nil))
	}
	return odd*50 > len(text)
}
