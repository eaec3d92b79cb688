package sessions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/settings"
)

// reading returns the request that follows so many reads. Each starts as all shorter ones do.
func reading(t *testing.T, reads int) []byte {
	type object = map[string]any
	messages := []object{{"role": "user", "content": "Read them all."}}
	for n := range reads {
		id := fmt.Sprint("call_", n)
		messages = append(messages,
			object{"role": "assistant", "content": []object{{"type": "tool_use", "id": id, "name": "read", "input": object{"path": id}}}},
			object{"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": id, "content": prose(n, 1000)}}})
	}
	body, err := json.Marshal(object{"model": "claude-sonnet-4-5", "messages": messages})
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// markersAfter prunes the request that follows so many reads, and counts its markers.
func markersAfter(t *testing.T, manager *Manager, reads int) int {
	t.Helper()
	pruned, err := prune(t, manager, reading(t, reads))
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Count(pruned, []byte("[jevctx hid"))
}

func savingsOf(t *testing.T, manager *Manager) gain.Savings {
	t.Helper()
	repo := manager.newRepo()
	defer repo.Close()
	session, err := repo.Open("s")
	if err != nil {
		t.Fatal(err)
	}
	config, _ := settings.Layers{}.Resolve(nil)
	savings, err := gain.Of(session, config)
	if err != nil {
		t.Fatal(err)
	}
	return savings
}

func TestARerunGetsWhatItAsksFor(t *testing.T) {
	manager := New(objects.Memory(), Options{})
	if markersAfter(t, manager, 20) == 0 {
		t.Fatal("nothing was swept")
	}
	for reads := range 8 {
		if markers := markersAfter(t, manager, reads); markers > 0 {
			t.Errorf("after %d reads, %d are hidden", reads, markers)
		}
	}
}

func TestARewindBringsBackTheNewestResult(t *testing.T) {
	manager := New(objects.Memory(), Options{})
	markersAfter(t, manager, 20)
	for _, reads := range []int{10, 9, 3, 1} {
		if markers := markersAfter(t, manager, reads); markers != reads-1 {
			t.Errorf("after %d reads, %d are hidden", reads, markers)
		}
	}
}

func TestAHistoryThatIsMostlyNewIsSweptAtOnceAndCountsAsOneRequest(t *testing.T) {
	for known := range 4 {
		manager := New(objects.Memory(), Options{})
		for reads := range known {
			markersAfter(t, manager, reads)
		}
		if markersAfter(t, manager, 20) == 0 {
			t.Errorf("after %d requests, nothing was swept", known)
		}
		if savings := savingsOf(t, manager); savings.Requests != known+1 || savings.Net <= 0 {
			t.Errorf("after %d requests: %+v", known, savings)
		}
	}
}

func TestPruneAsksJevBeforeItSweeps(t *testing.T) {
	manager, server := jevManager(t, settings.ScopeResults)
	markersAfter(t, manager, 6)
	asked := len(server.Requests())
	repo := manager.newRepo()
	defer repo.Close()
	session, err := repo.Open("s")
	if err != nil {
		t.Fatal(err)
	}
	if scored, _ := session.VerdictsBy(settings.JudgeJev); len(scored) == 0 || !session.Answered() {
		t.Errorf("%d results have a score, from %d requests", len(scored), asked)
	}
	if markersAfter(t, manager, 6); len(server.Requests()) > asked {
		t.Error("a retry asked again")
	}
}

func TestThinkingMadeAfterASweepStaysHoweverAlikeItsSignature(t *testing.T) {
	padding := strings.Repeat("A", 200)
	for _, c := range []struct{ text, signature string }{{"", "#" + padding}, {"", padding + "#"}, {"thought #", "same"}} {
		manager, history := New(objects.Memory(), Options{}), strings.TrimSuffix(string(reading(t, 20)), `],"model":"claude-sonnet-4-5"}`)
		for turn := range 3 {
			block := strings.ReplaceAll(fmt.Sprintf(`{"type":"thinking","thinking":%q,"signature":%q}`, c.text, c.signature), "#", fmt.Sprint(turn))
			history += `,{"role":"assistant","content":[` + block + `,{"type":"text","text":"Done."}]},{"role":"user","content":"Go on."}`
			pruned, err := prune(t, manager, []byte(history+`],"model":"claude-opus-5-6"}`))
			if kept := bytes.Count(pruned, []byte(`"signature"`)); err != nil || kept != turn {
				t.Errorf("%.20q: %d blocks are left in turn %d; error %v", c, kept, turn, err)
			}
		}
	}
}

func TestAMadeUpUsageNeitherStopsSweepsNorHidesTheirSaving(t *testing.T) {
	for _, input := range []int{10, 1000} {
		manager := New(objects.Memory(), Options{})
		for reads := range 50 {
			prepared, err := manager.Prepare(t.Context(), Request{Body: reading(t, reads), Branch: "s", Source: branch.Source{Host: "proxy"}})
			if err != nil {
				t.Fatal(err)
			}
			usage := fmt.Appendf(nil, `{"input_tokens":%d,"output_tokens":5}`, input)
			if err := errors.Join(prepared.Note(t.Context(), Reply{Answered: true, Usage: usage}), prepared.Save(t.Context())); err != nil {
				t.Fatal(err)
			}
		}
		if savings := savingsOf(t, manager); savings.Requests != 50 || savings.Net <= 0 || savings.Unapplied > 0 {
			t.Errorf("with %d tokens for each request: %+v", input, savings)
		}
	}
}

func prune(t *testing.T, manager *Manager, body []byte) ([]byte, error) {
	pruned, err := manager.Prune(t.Context(), Request{Body: body, Branch: "s", Source: branch.Source{Host: "api"}, Recall: true})
	return pruned.Body, errors.Join(err, pruned.Failure)
}
