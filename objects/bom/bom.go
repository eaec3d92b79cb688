// Package bom deals with the byte order mark that Windows editors and PowerShell put at the start of a file.
package bom

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Mark is the byte order mark in UTF-8. Code that keeps a file's bytes as they are skips it, and does not decode.
const Mark = "\uFEFF"

// Decode returns text as UTF-8 without a mark. A mark says whether the text is UTF-8 or UTF-16.
// Text without one is returned unchanged.
func Decode[T string | []byte](text T) T {
	// The decoders replace what is malformed, and never fail.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), []byte(text))
	return T(decoded)
}
