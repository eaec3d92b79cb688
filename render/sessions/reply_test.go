package sessions

import (
	"testing"

	"github.com/jevctx/jevctx/objects"
)

func TestOverlappingCallsAreBothStoredInWhateverOrderTheyEnd(t *testing.T) {
	laterRequests := map[string]Request{
		"a retry":          {Branch: "s", Body: reading(t, 2)},
		"the next request": {Branch: "s", Body: reading(t, 3)},
		"a side call":      {Branch: "s", Body: reading(t, 2), Side: true},
	}
	reply := Reply{Answered: true, Usage: []byte(`{"input_tokens":9000,"output_tokens":10}`)}
	for name, later := range laterRequests {
		// A letter stands for a call. It is noted at its first letter, and saved at its second.
		for _, order := range []string{"aabb", "abab", "abba", "baab", "baba", "bbaa"} {
			store := objects.Memory()
			manager := New(store, Options{})
			requests := map[rune]*Prepared{}
			requests['a'] = mustPrepare(t, manager, Request{Branch: "s", Body: reading(t, 2)})
			requests['b'] = mustPrepare(t, manager, later)

			noted := map[rune]bool{}
			for _, letter := range order {
				var err error
				if noted[letter] {
					err = requests[letter].Save(t.Context())
				} else {
					err = requests[letter].Note(t.Context(), reply)
				}
				if err != nil {
					t.Fatalf("%s, in the order %s: %v", name, order, err)
				}
				noted[letter] = true
			}

			// A new manager sees only what has been saved.
			if stored := savingsOf(t, New(store, Options{})).Requests; stored != 2 {
				t.Errorf("%s, in the order %s: %d of 2 requests are stored", name, order, stored)
			}
		}
	}
}

func mustPrepare(t *testing.T, manager *Manager, request Request) *Prepared {
	t.Helper()
	prepared, err := manager.Prepare(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return prepared
}
