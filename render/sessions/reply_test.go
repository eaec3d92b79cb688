package sessions

import (
	"testing"

	"github.com/jevctx/jevctx/objects"
)

func TestOverlappingCallsAreBothStoredInWhateverOrderTheyEnd(t *testing.T) {
	laterCalls := map[string]Call{
		"a retry":          {Branch: "s", Body: reading(t, 2)},
		"the next request": {Branch: "s", Body: reading(t, 3)},
		"a side call":      {Branch: "s", Body: reading(t, 2), Side: true},
	}
	reply := Reply{Answered: true, Usage: []byte(`{"input_tokens":9000,"output_tokens":10}`)}
	for name, later := range laterCalls {
		// A letter stands for a call. It is noted at its first letter, and saved at its second.
		for _, order := range []string{"aabb", "abab", "abba", "baab", "baba", "bbaa"} {
			store := objects.Memory()
			manager := New(store, Options{})
			calls := map[rune]*Sending{}
			calls['a'] = mustSend(t, manager, Call{Branch: "s", Body: reading(t, 2)})
			calls['b'] = mustSend(t, manager, later)

			noted := map[rune]bool{}
			for _, letter := range order {
				var err error
				if noted[letter] {
					err = calls[letter].Save(t.Context())
				} else {
					err = calls[letter].Note(t.Context(), reply)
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

func mustSend(t *testing.T, manager *Manager, call Call) *Sending {
	t.Helper()
	sending, err := manager.Send(t.Context(), call)
	if err != nil {
		t.Fatal(err)
	}
	return sending
}
