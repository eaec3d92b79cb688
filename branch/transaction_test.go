package branch

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/jevctx/jevctx/objects"
)

// describe prints all that a reader can learn from a session.
func describe(t *testing.T, s *Session) string {
	t.Helper()
	raw, decided := s.Tokens()
	decisions, err := json.Marshal(s.ItemDecisions())
	if err != nil {
		t.Error(err)
	}
	return fmt.Sprint(s.Head, s.State, s.Items(), s.Context(), raw, decided, s.Size(s.Decisions), string(decisions))
}

// randomSuccessor commits a file and some random changes on top of a session.
func randomSuccessor(t *testing.T, s *Session, file []byte, random *rand.Rand) *Session {
	t.Helper()
	incoming, err := s.repo.readWhole(t.Context(), s, true, Input{Data: file})
	if err != nil {
		t.Fatal(err)
	}
	tx, imported, err := incoming.Begin(Setup{
		Settings:  map[string]string{"buffer": []string{"", "1", "2"}[random.IntN(3)]},
		Suspended: new(random.IntN(4) == 0),
		FellBack:  new(random.IntN(s.Views.Version + 2)),
		Catalog:   new(random.IntN(2)),
		Toolset:   []string{"", "a", "b"}[random.IntN(3)],
	})
	if err != nil {
		t.Fatal(err)
	}
	for range random.IntN(4) {
		text := fmt.Sprint(random.IntN(3))
		switch random.IntN(3) {
		case 0:
			source := tx.Session().Source
			source.Host = text
			tx.SetSource(source)
		case 1:
			tx.AddVerdicts([]byte(text))
		default:
			tx.LinkOutputs(CallOutput{CallID: "c" + text, Tokens: random.IntN(9)})
		}
	}
	items := tx.Session().Items()
	decision := Decision{
		Key:    items[len(items)-1-4*random.IntN(len(items)/4)].Key(),
		Action: []Action{Shorten, Drop, Pin, Clear}[random.IntN(4)],
		Shown:  fmt.Sprint("[jevctx \xff]", random.IntN(2)),
	}
	return commit(t, tx, Conclusion{
		Op:      imported.Op,
		Changes: []Decision{decision}[:random.IntN(2)],
		Planned: random.IntN(2) == 0,
		Sent:    random.IntN(2) == 0,
	})
}

// Transactions, replay and the cache are three ways to a state, and must agree.
func TestLoadingGivesTheCommittedState(t *testing.T) {
	repo := &Repo{Store: objects.Memory()}
	random := rand.New(rand.NewPCG(7, 0))
	s := repo.emptySession("b")
	var file []byte
	for turn := range 80 {
		if turn%17 == 16 {
			file = exchange(0)
		}
		file = append(file, exchange(turn+1)...)
		s = randomSuccessor(t, s, file, random)
		if random.IntN(2) == 0 {
			continue
		}
		s = save(t, s)
		replayed, err := repo.load(s.Head, repo.emptySession(""))
		if err != nil {
			t.Fatal(err)
		}
		for way, other := range map[string]*Session{"replay": replayed, "cache": open(t, repo, "b")} {
			if got, want := describe(t, other), describe(t, s); got != want {
				t.Fatalf("turn %d: the %s gives\n%s\nwant\n%s", turn, way, got, want)
			}
		}
	}
}

// Sessions share their memory, so this grows a tree of them, with readers at work for the race detector to watch.
func TestNoTransactionChangesAnEarlierSession(t *testing.T) {
	type version struct {
		session *Session
		file    []byte
		was     string
	}
	random := rand.New(rand.NewPCG(5, 0))
	repo := &Repo{Store: objects.Memory()}
	versions := []version{{session: repo.emptySession("b")}}
	versions[0].was = describe(t, versions[0].session)
	for step := range 100 {
		parent := versions[max(0, len(versions)-1-random.IntN(3))]
		file := slices.Concat(parent.file, exchange(step%30))
		if random.IntN(10) == 0 {
			file = slices.Concat(exchange(100+step), file)
		}
		var reader sync.WaitGroup
		reader.Go(func() { describe(t, parent.session) })
		next := randomSuccessor(t, parent.session, file, random)
		reader.Wait()
		if fresh := newLive(&next.State); !slices.Equal(next.Items(), fresh.items) {
			t.Fatalf("step %d: the session has another's items", step)
		}
		versions = append(versions, version{next, file, describe(t, next)})
	}
	for i, v := range versions {
		if describe(t, v.session) != v.was {
			t.Fatalf("session %d changed after it was made", i)
		}
	}
}
