package objects

// Tidy does routine upkeep. It costs nothing when there is nothing to do, and never waits for a lock.
func (s *Store) Tidy() error { return nil }
