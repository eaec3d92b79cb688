package branch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jevctx/jevctx/objects"
)

// send imports a list of messages to a branch, notes it as answered and saves it.
func send(t *testing.T, repo *Repo, messages []string) *Session {
	t.Helper()
	body, _, err := ReadBody([]byte("[" + strings.Join(messages, ",") + "]"))
	if err != nil {
		t.Fatal(err)
	}
	s, _, err := repo.Import(t.Context(), "b", Input{Body: &BodyInput{Body: body, Time: time.Now()}}, Setup{})
	if err == nil {
		s, err = NoteRequest(s, time.Now(), nil, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	return save(t, s)
}

func said(role string, text any) string { return fmt.Sprintf(`{"role":%q,"content":"%v"}`, role, text) }

func TestABranchHoldsTheLastBodyWhateverItsClientDoes(t *testing.T) {
	for seed := range uint64(20) {
		repo := &Repo{Store: objects.Memory()}
		random := rand.New(rand.NewPCG(seed, 0))
		messages := []string{said("system", "rules"), said("user", "task")}
		// With few words, many messages are the same.
		words := []int{3, 1000}[seed%2]
		for step := range 50 {
			at := 2 + 2*random.IntN(len(messages)/2)
			switch random.IntN(8) {
			case 0:
				messages[0] = said("system", step)
			case 1:
				messages[at-1] = said("user", step)
			case 2:
				messages = slices.Delete(messages, at, min(at+4, len(messages)))
			case 3:
				messages = slices.Delete(messages, 2, min(4, len(messages)))
			}
			if random.IntN(6) > 0 {
				messages = append(messages, said("assistant", random.IntN(words)), said("user", random.IntN(words)))
			}
			s := send(t, repo, messages)
			texts, err := open(t, repo, "b").AllTexts()
			var held []string
			for i, text := range texts {
				held = append(held, said([]string{"system", "user", "assistant"}[s.Items()[i].Role], text))
			}
			if err != nil || !slices.Equal(held, messages) {
				t.Fatalf("seed %d, step %d: the branch holds\n%s\nof\n%s\nerror %v", seed, step, held, messages, err)
			}
		}
	}
}

func TestASlidingWindowAddsOnlyItsNewMessages(t *testing.T) {
	repo := &Repo{Store: objects.Memory()}
	messages := []string{said("user", "task")}
	for step := range 60 {
		messages = append(messages, said("assistant", step), said("user", step))
		if len(messages) > 20 {
			messages = slices.Delete(messages, 1, 3)
		}
		if records := len(send(t, repo, messages).Records); records > 4*(step+1) {
			t.Fatalf("%d requests made %d records", step+1, records)
		}
	}
}
