package sessions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
)

// ticket returns the second request of one of many runs that share their prompt, their first call and its id.
func ticket(number int) []byte {
	return fmt.Appendf(nil, `{"model":"gpt-5.6","messages":[{"role":"user","content":"Fix the ticket."},
{"role":"assistant","tool_calls":[{"id":"call_0","function":{"name":"read","arguments":"{}"}}]},
{"role":"tool","tool_call_id":"call_0","content":"ticket %d"}]}`, number)
}

// Allocations stand for work here, since they do not depend on the machine.
func TestANewRunCostsTheSameHoweverManyShareItsPrompt(t *testing.T) {
	manager := New(objects.Memory(), Options{})
	names := map[string]bool{}
	start := func() {
		name, _ := exchange(t, manager, Request{Body: ticket(len(names))}, nil)
		if names[name] {
			t.Fatalf("two runs share %s", name)
		}
		names[name] = true
	}
	for range 100 {
		start()
	}
	early := testing.AllocsPerRun(20, start)
	for range 500 {
		start()
	}
	if late := testing.AllocsPerRun(20, start); late > 1.2*early {
		t.Errorf("a new run took %.0f allocations at first, and %.0f later", early, late)
	}
}

// A store of format 2 may have no look-up refs for requests. Its runs are numbered, and each tip names its newest result.
func TestABranchFromBeforeTheIndexIsCarriedOn(t *testing.T) {
	body, _, err := branch.ReadBody(reading(t, 20))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{body.Family(), body.Family() + "-7"} {
		store := objects.Memory()
		_, swept := exchange(t, New(store, Options{}), Request{Branch: name, Body: reading(t, 20)}, nil)
		repo := &branch.Repo{Store: store}
		refs, listErr := repo.Snapshot().Refs("")
		tip, findErr := repo.FindBranch(name, "")
		result := objects.Sum(objects.Text, []byte(prose(19, 1000)))
		tip.Seen.Hash = xxh3.HashSeed(result[:], xxh3.HashString("call_19"))
		value, _ := json.Marshal(tip)
		var batch objects.Batch
		for _, ref := range refs {
			batch.SetRef(ref.Name, nil)
		}
		batch.SetRef(branch.TipRefs+name, value)
		if err := errors.Join(listErr, findErr, repo.Write(t.Context(), &batch)); err != nil {
			t.Fatal(err)
		}

		on, sent := exchange(t, New(store, Options{}), Request{Body: reading(t, 21)}, nil)
		messages, _, _ := bytes.Cut(swept, []byte(`],"model"`))
		if on != name || !bytes.HasPrefix(sent, messages) {
			t.Errorf("%s went on as %s, or under another view", name, on)
		}
	}
}

func TestAForkKeepsTheSettingsThatItsBranchAlreadyHad(t *testing.T) {
	manager := New(objects.Memory(), Options{})
	_, parents := exchange(t, manager, Request{Branch: "first", Body: reading(t, 20)}, nil)
	if _, err := manager.Record(t.Context(), Update{Branch: "fork", Set: map[string]string{"buffer": "50"}}); err != nil {
		t.Fatal(err)
	}
	_, forks := exchange(t, manager, Request{Branch: "fork", FindParent: true, Body: reading(t, 20)}, nil)
	outcome, err := manager.Current("fork")
	if err != nil || outcome.Settings.Buffer != 50 || !bytes.Equal(forks, parents) {
		t.Errorf("the fork lost its setting or its parent's view; error %v", err)
	}
}

func TestPruneReplacesNoImportedSessionButItsOwn(t *testing.T) {
	manager := New(objects.Memory(), Options{})
	imported, err := manager.Import(t.Context(), Update{Branch: "s", Input: &branch.Input{Data: reading(t, 3)}})
	if err != nil {
		t.Fatal(err)
	}
	for _, other := range [][]byte{ticket(1), reading(t, 2), []byte(`[{"role":"user","content":"Hello."}]`)} {
		if _, err := prune(t, manager, other); !errors.Is(err, branch.ErrImported) {
			t.Errorf("%.60s: got %v", other, err)
		}
	}
	if now, err := manager.Current("s"); err != nil || now.Session.Head != imported.Session.Head {
		t.Errorf("the branch moved; error %v", err)
	}
	if _, err := prune(t, manager, reading(t, 4)); err != nil {
		t.Errorf("the session's own next request: %v", err)
	}
}

func TestRunsThatStartAlikeAtOnceEndOnBranchesOfTheirOwn(t *testing.T) {
	manager := New(objects.Memory(), Options{})
	h := habit{callID: "call_0"}
	last := make([]string, 8)
	t.Run("runs", func(t *testing.T) {
		for i := range last {
			t.Run("run", func(t *testing.T) {
				t.Parallel()
				// The runs take their first steps from one seed, and so send the very same requests.
				r := &run{prompt: "Fix it.", random: rand.New(rand.NewPCG(1, 1))}
				for step := range 12 {
					if step == 6 {
						r.name = fmt.Sprint("run", i)
						r.random = rand.New(rand.NewPCG(2, uint64(i)))
					}
					r.step(h)
					last[i], _ = exchange(t, manager, Request{Body: r.body(h, 0)}, nil)
				}
			})
		}
	})
	slices.Sort(last)
	if len(slices.Compact(last)) != 8 {
		t.Errorf("the runs ended on %v", last)
	}
}

func TestAStoreThatCannotBeReadLeavesAConversationItsView(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	manager := New(objects.Open(dir), Options{})
	_, swept := exchange(t, manager, Request{Body: reading(t, 20)}, nil)
	manager.store.Close()
	if err := errors.Join(os.RemoveAll(dir), os.WriteFile(dir, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	prepared, err := manager.Prepare(t.Context(), Request{Body: reading(t, 21), Source: branch.Source{Host: "proxy"}})
	if err != nil {
		t.Fatal(err)
	}
	messages, _, _ := bytes.Cut(swept, []byte(`],"model"`))
	if prepared.Failure == nil || !bytes.HasPrefix(slices.Concat(prepared.Start, prepared.Rest), messages) {
		t.Errorf("the view was lost, or the failure is %v", prepared.Failure)
	}
}

func TestASideCallThatLagsBehindGetsTheView(t *testing.T) {
	manager := New(objects.Memory(), Options{})
	exchange(t, manager, Request{Branch: "s", Body: reading(t, 20)}, nil)
	_, lagging := exchange(t, manager, Request{Branch: "s", Side: true, Body: reading(t, 19)}, nil)
	on, other := exchange(t, manager, Request{Branch: "s", Side: true, Body: ticket(1)}, nil)
	if !bytes.Contains(lagging, []byte("[jevctx")) || on != "" || !bytes.Equal(other, ticket(1)) {
		t.Error("a side call of the conversation got no view, or one of another did")
	}
}
