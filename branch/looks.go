package branch

// Looks remembers how the context looked when each signed thinking block was made.
// Time is counted in epochs: every commit that changes what the model sees starts a new one.
type Looks struct {
	// Epoch is the current epoch, and Sent the latest that is known to have gone out with a request.
	Epoch, Sent int
	// History lists each occurrence's changes of look, oldest first.
	History map[Key][]LookChange
	// Made is keyed by a block's signature.
	Made map[string]Making
	Era  Era
	// Surface fingerprints what a plugin adds to the tools and system prompt.
	Surface string
}

// An Era counts the changes that no decision can undo. Thinking does not outlive its era.
type Era struct {
	// Compactions are the times that the host replaced history, and Surfaces the times that the surface changed.
	Compactions, Surfaces int
}

// A LookChange is an occurrence's look from an epoch on.
type LookChange struct {
	Epoch int
	Look  uint64
	// Records is how many the session had at the time, and Tokens the size of any look but the original.
	Records, Tokens int
}

// A Making says when a signed block was made: in an epoch from First to Last.
// They differ when the view changed while the reply had yet to be imported.
type Making struct {
	First, Last int
	Era         Era
}

// change starts an epoch if any of the looks is new.
func (l *Looks) change(looks map[Key]LookChange) {
	next := l.Epoch + 1
	for key, look := range looks {
		var current uint64
		if history := l.History[key]; len(history) > 0 {
			current = history[len(history)-1].Look
		}
		if look.Look != current {
			look.Epoch, l.Epoch = next, next
			l.History[key] = append(l.History[key], look)
		}
	}
}

// noteMakings dates the signed blocks of the records from index first on.
func (s *Session) noteMakings(first int) {
	compactions := 0
	for i := range s.Entries {
		entry := &s.Entries[i]
		if entry.Compaction {
			compactions++
		}
		if i < first {
			continue
		}
		for _, block := range entry.Blocks {
			if _, known := s.Looks.Made[block.Signature]; block.Signature != "" && !known {
				s.Looks.Made[block.Signature] = Making{s.Looks.Sent, s.Looks.Epoch, Era{compactions, s.Looks.Era.Surfaces}}
			}
		}
	}
	s.Looks.Era.Compactions = compactions
}
