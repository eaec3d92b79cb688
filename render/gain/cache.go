package gain

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"sync"
	"time"

	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/settings"
)

// The names of the caches of summaries.
const (
	fedCache      = "gain/fed"
	importedCache = "gain/imported"
)

// A cache holds the summaries of many branches in one file, by their commits. It only saves time.
//
// The file is a stamp, and then each commit's id with its summary. The store checks the file's sum.
type cache struct {
	store   *objects.Store
	name    string
	stamp   string
	encoded map[objects.ID][]byte
	changed bool
}

func openCache(store *objects.Store, name string, config settings.Settings) *cache {
	c := &cache{store: store, name: name, stamp: stampOf(config), encoded: map[objects.ID][]byte{}}
	d := decoder(store.ReadCache(name))
	if len(d) == 0 || string(d.bytes()) != c.stamp {
		return c
	}
	for len(d) > 0 {
		head := objects.ID(d.bytes())
		c.encoded[head] = d.bytes()
	}
	return c
}

// stampOf identifies all that a summary depends on besides its commit: some settings, and the program with its prices.
func stampOf(config settings.Settings) string {
	return fmt.Sprintln(config.Model, config.CacheTTL, config.CacheRead, config.CacheWrite, programStamp())
}

var programStamp = sync.OnceValue(func() string {
	path, _ := os.Executable()
	program, err := os.Stat(path)
	if err != nil {
		// No other run can then be known to be of this program.
		return time.Now().String()
	}
	return fmt.Sprint(program.Size(), program.ModTime().UnixNano())
})

// get returns the summary of a commit, or nil. It is safe for concurrent use.
func (c *cache) get(head objects.ID) *summary {
	data, found := c.encoded[head]
	if !found {
		return nil
	}
	d := decoder(data)
	return d.summary()
}

func (c *cache) put(head objects.ID, s *summary) {
	var e encoder
	e.summary(s)
	c.encoded[head] = e
	c.changed = true
}

// update makes the cache hold the summaries of these branches, and no others.
func (c *cache) update(branches []summarized) {
	isCurrent := make(map[objects.ID]bool, len(branches))
	for _, b := range branches {
		isCurrent[b.Head] = true
		if c.encoded[b.Head] == nil && b.summary != nil {
			c.put(b.Head, b.summary)
		}
	}
	for head := range c.encoded {
		if !isCurrent[head] {
			delete(c.encoded, head)
			c.changed = true
		}
	}
}

func (c *cache) save() {
	if !c.changed {
		return
	}
	var e encoder
	e.bytes([]byte(c.stamp))
	for head, data := range c.encoded {
		e.bytes(head[:])
		e.bytes(data)
	}
	_ = c.store.WriteCache(c.name, e) // Without it, the next sum is only slower.
}

// An encoder writes summaries. There may be a million requests, and encoding/gob and JSON read those far too slowly.
type encoder []byte

func (e *encoder) int(n int)       { e.int64(int64(n)) }
func (e *encoder) int64(n int64)   { *e = binary.AppendVarint(*e, n) }
func (e *encoder) hash(n uint64)   { *e = binary.LittleEndian.AppendUint64(*e, n) }
func (e *encoder) float(f float64) { e.hash(math.Float64bits(f)) }

func (e *encoder) bytes(data []byte) {
	e.int(len(data))
	*e = append(*e, data...)
}

func (e *encoder) summary(s *summary) {
	e.int64(s.forkedAt)
	e.bytes([]byte(s.title))
	e.int(s.rawTokens)
	e.int(s.tokens)
	e.int(len(s.models))
	for _, m := range s.models {
		e.bytes([]byte(m.name))
		e.float(m.price)
	}
	e.int(len(s.requests))
	for i := range s.requests {
		e.request(&s.requests[i])
	}
	e.int(len(s.fees))
	for _, f := range s.fees {
		e.hash(f.round)
		e.float(f.dollars)
	}
	e.int(len(s.outputs))
	for _, id := range s.outputs {
		e.hash(id)
	}
}

func (e *encoder) request(r *request) {
	e.hash(r.key)
	e.int64(r.time)
	e.int(r.model)
	e.int(int(r.traits))
	e.float(r.without)
	e.float(r.with)
	e.float(r.savedByRenewals)
	e.int(r.rawTokens)
	e.int(r.sentTokens)
	e.int(r.recorded.Uncached)
	e.int(r.recorded.CacheRead)
	e.int(r.recorded.CacheWrite)
	e.int(r.recorded.Output)
}

// A decoder reads what this very program's encoder wrote, as the stamp and the file's sum make sure.
type decoder []byte

func (d *decoder) int() int       { return int(d.int64()) }
func (d *decoder) hash() uint64   { return binary.LittleEndian.Uint64(d.take(8)) }
func (d *decoder) float() float64 { return math.Float64frombits(d.hash()) }
func (d *decoder) bytes() []byte  { return d.take(d.int()) }

func (d *decoder) int64() int64 {
	n, size := binary.Varint(*d)
	d.take(size)
	return n
}

func (d *decoder) take(size int) []byte {
	taken := (*d)[:size]
	*d = (*d)[size:]
	return taken
}

func (d *decoder) summary() *summary {
	s := &summary{forkedAt: d.int64(), title: string(d.bytes()), rawTokens: d.int(), tokens: d.int()}
	for range d.int() {
		s.models = append(s.models, model{name: string(d.bytes()), price: d.float()})
	}
	s.requests = make([]request, d.int())
	for i := range s.requests {
		s.requests[i] = d.request()
	}
	for range d.int() {
		s.fees = append(s.fees, fee{round: d.hash(), dollars: d.float()})
	}
	for range d.int() {
		s.outputs = append(s.outputs, d.hash())
	}
	return s
}

func (d *decoder) request() request {
	return request{
		key:             d.hash(),
		time:            d.int64(),
		model:           d.int(),
		traits:          traits(d.int()),
		without:         d.float(),
		with:            d.float(),
		savedByRenewals: d.float(),
		rawTokens:       d.int(),
		sentTokens:      d.int(),
		recorded:        Recorded{Uncached: d.int(), CacheRead: d.int(), CacheWrite: d.int(), Output: d.int()},
	}
}
