package branch

// Prefix returns the session with only its first records, for reading what was live before a compaction.
func (s *Session) Prefix(records int) *Session {
	if records == len(s.Records) {
		return s
	}
	prefix := *s
	prefix.Records, prefix.Entries, prefix.live = s.Records[:records], s.Entries[:records], nil
	return &prefix
}
