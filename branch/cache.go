package branch

import (
	"unsafe"

	"github.com/jevctx/jevctx/branch/transcript"
	"github.com/jevctx/jevctx/objects"
)

// cacheVersion must rise whenever [State], or what parsing and measuring put into it, changes.
const cacheVersion = 18

// cacheEvery is how much history a load may have to replay before the state is cached again.
var cacheEvery = work{commits: 8, bytes: 256 << 10}

// cached returns a branch's cached state, or an empty one. The cache only saves work: commits are the truth.
func (r *Repo) cached(name string) *Session {
	data := r.Store.ReadCache(TipRefs + name)
	if data == nil {
		return r.emptySession("")
	}
	// The store never changes bytes that it has handed out, so they need no copy.
	c := &codec{in: unsafe.String(unsafe.SliceData(data), len(data)), reading: true}
	var head objects.ID
	state := emptyState()
	c.cache(&head, &state)
	if c.failed {
		return r.emptySession("")
	}
	return r.newSession("", head, state)
}

// cacheIfDue writes a stored session's state to the cache, if loading it has come to take too much replay.
// It returns the session to go on with.
func (r *Repo) cacheIfDue(s *Session) *Session {
	if s.Unsaved() || !r.cacheIsDue(s) {
		return s
	}
	return r.writeCache(s, s.encodeForCache())
}

func (r *Repo) cacheIsDue(s *Session) bool {
	limit := cacheEvery
	if r.Pool.get(s.Name) != nil {
		// A process that keeps its sessions writes the cache only for others, and the less often the larger it is.
		factor := 1 + len(s.Records)/200
		limit = work{commits: 2 * factor * limit.commits, bytes: factor * limit.bytes}
	}
	return s.uncached.commits >= limit.commits || s.uncached.bytes >= limit.bytes
}

func (s *Session) encodeForCache() []byte {
	c := &codec{out: make([]byte, 0, s.likelyCacheSize())}
	c.cache(&s.Head, &s.State)
	return c.out
}

// writeCache stores a session's encoded state, and returns the session to go on with.
func (r *Repo) writeCache(s *Session, encoded []byte) *Session {
	// Without the cache the next load is merely slower.
	_ = r.Store.WriteCache(TipRefs+s.Name, encoded)
	cached := *s
	cached.uncached = work{}
	return &cached
}

// likelyCacheSize errs a little high, since growing the buffer would copy it.
func (s *State) likelyCacheSize() int {
	const perRecord, perDecision = 320, 384
	size := perRecord*len(s.Records) + perDecision*len(s.Decisions)
	for _, decision := range s.Decisions {
		size += len(decision.Shown)
	}
	return size
}

func (c *codec) cache(head *objects.ID, state *State) {
	version := cacheVersion
	c.int(&version)
	if version != cacheVersion {
		c.failed = true
		return
	}
	c.id(head)
	c.state(state)
}

func (c *codec) state(s *State) {
	c.json(&s.Source)
	c.json(&s.Settings)
	c.json(&s.Outputs)
	c.bools(&s.Suspended, &s.Planned, &s.EverPlanned)
	c.id(&s.Tail)
	codeNumber(c, &s.Seen.Size)
	codeNumber(c, &s.Seen.Hash)
	codeSlice(c, &s.Verdicts, c.id)
	codeSlice(c, &s.Unnamed, c.id)
	c.sections(
		func(c *codec) { codeSlice(c, &s.Entries, c.entry) },
		func(c *codec) { codeSlice(c, &s.Records, c.record) },
		func(c *codec) { codeMap(c, &s.Decisions, c.key, c.decision) },
		func(c *codec) { c.views(&s.Views) },
	)
}

func (c *codec) record(r *Record) {
	c.id(&r.ID)
	c.id(&r.Gap)
	codeSlice(c, &r.Measures, func(m *Measure) {
		c.id(&m.ID)
		c.ints(&m.Tokens, &m.Lines)
		codeNumber(c, &m.Arguments)
		c.bools(&m.MayRecall)
	})
}

func (c *codec) entry(e *transcript.Entry) {
	c.strings(&e.Type, &e.ID, &e.Parent, &e.Reply, &e.Model, &e.Provider, &e.Title, (*string)(&e.Tier))
	codeSlice(c, &e.Refs, c.string)
	billed := e.Usage != transcript.Usage{}
	c.bools(&e.Broken, &e.Compaction, &e.CacheWarm, &e.Sent, &e.NewStart, &billed)
	if e.Sent {
		c.ints(&e.Sizes.Hidden, &e.Sizes.Fresh, &e.Sizes.HiddenFresh)
	}
	if e.Compaction {
		c.ints(&e.Kept.First, &e.Kept.From, &e.Kept.Count)
	}
	codeNumber(c, &e.Time)
	codeNumber(c, &e.Request)
	if billed {
		c.usage(&e.Usage)
	}
	codeSlice(c, &e.SideRequests, func(r *transcript.SideRequest) {
		c.string(&r.Model)
		c.usage(&r.Usage)
		c.bools(&r.IfCompacts)
	})
	codeSlice(c, &e.Blocks, func(b *transcript.Block) {
		codeNumber(c, &b.Kind)
		codeNumber(c, &b.Role)
		c.strings(&b.CallID, &b.Tool, &b.Signature)
		c.bools(&b.Failed, &b.Media, &b.Injected, &b.Anthropic, &b.Running, &b.Required)
		c.ints(&b.Images, &b.SignatureSize, &b.Whole.Start, &b.Whole.End, &b.Value.Start, &b.Value.End)
	})
}

func (c *codec) usage(u *transcript.Usage) {
	c.ints(&u.Uncached, &u.CacheRead, &u.CacheWrite, &u.CacheWriteHour, &u.Output, &u.Reasoning, &u.FirstPass)
	c.bools(&u.Summed)
	c.floats(&u.Cost.Input, &u.Cost.CacheRead, &u.Cost.CacheWrite, &u.Cost.Output, &u.Cost.Total)
}

func (c *codec) key(k *Key) {
	c.id(&k.ID)
	c.string(&k.CallID)
	c.int(&k.Nth)
}

func (c *codec) decision(d *Decision) {
	c.key(&d.Key)
	c.strings((*string)(&d.Action), (*string)(&d.Cause), &d.Reason, &d.Shown)
	c.int(&d.Tokens)
	codeSlice(c, &d.Kept, func(r *LineRange) { c.ints(&r.First, &r.Last) })
	codeSlice(c, &d.Needs, c.key)
	c.id(&d.Verdict)
}

func (c *codec) views(v *Views) {
	c.ints(&v.Version, &v.Sent, &v.Resets.Compactions, &v.Resets.Toolsets)
	c.string(&v.Toolset)
	codeSlice(c, &v.Catalogs, func(catalog *skillList) { c.ints(&catalog.Records, &catalog.Tokens) })
	codeMap(c, &v.History, c.key, func(history *[]ViewChange) {
		codeSlice(c, history, func(change *ViewChange) {
			c.ints(&change.Version, &change.Records, &change.Tokens)
			codeNumber(c, &change.Hash)
		})
	})
	codeMap(c, &v.Origins, c.key, func(o *origin) {
		c.ints(&o.First, &o.Last, &o.Resets.Compactions, &o.Resets.Toolsets)
	})
}

func (c *codec) id(id *objects.ID) {
	present := !id.IsZero()
	c.bools(&present)
	if !present {
		return
	}
	if c.reading {
		copy(id[:], c.take(len(id)))
	} else {
		c.out = append(c.out, id[:]...)
	}
}
