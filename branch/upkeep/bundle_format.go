package upkeep

import (
	"time"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// A bundle is a first line, a zstd stream, and the BLAKE3 hash of both. The stream is records, each a type byte,
// a size and that many bytes: first the manifest, then the objects. docs/store-format.md has the rest.
const (
	// BundleMagic starts a bundle of any version.
	BundleMagic  = "jevctx bundle "
	bundleLine   = BundleMagic + "1\n"
	manifestType = objects.Type('j')
	hashSize     = 32
	bundleWindow = 8 << 20
)

// A manifest lists a bundle's roots.
type manifest struct {
	Branches []bundledBranch `json:"branches"`
	Outputs  []branch.Output `json:"outputs"`
}

type bundledBranch struct {
	Name    string     `json:"name"`
	Head    objects.ID `json:"head"`
	Updated time.Time  `json:"updated"`
	Active  time.Time  `json:"active,omitzero"`
}

// A small bundle must not cost much to refuse, so what it may hold depends on its size.
// Writers pad one that would hold more.
const (
	// The records may take freeBytes, and bytesPerByte more for each byte of the bundle.
	freeBytes    = 128 << 20
	bytesPerByte = 200
	// Likewise for the work of loading its branches; see [portable].
	freeWork    = 1 << 30
	workPerByte = 2000
	// recordCost is about the memory that keeping track of an object takes.
	recordCost = 256
)
