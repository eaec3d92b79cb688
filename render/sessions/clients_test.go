package sessions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/jevctx/jevctx/branch"
	"github.com/jevctx/jevctx/objects"
	"github.com/jevctx/jevctx/render/gain"
	"github.com/jevctx/jevctx/render/settings"
)

type message = map[string]any

// A sharedCache is a provider with a prefix cache that all runs share. It has an entry for the end of each request.
type sharedCache struct {
	entries map[uint64]bool
	// anyPrefix gives it an entry for the end of each message instead.
	anyPrefix bool
}

// bill returns a request's usage, and its price in input tokens.
func (p sharedCache) bill(body []byte) (usage []byte, price float64) {
	var request struct{ Messages []json.RawMessage }
	_ = json.Unmarshal(body, &request)
	var hash uint64
	var total, cached int
	for _, m := range request.Messages {
		hash = xxh3.HashSeed(m, hash)
		total += len(m) / 4
		if p.entries[hash] {
			cached = total
		}
		p.entries[hash] = p.entries[hash] || p.anyPrefix
	}
	p.entries[hash] = true
	const output = 40
	usage = fmt.Appendf(nil, `{"input_tokens":0,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,"output_tokens":%d}`,
		cached, total-cached, output)
	return usage, 0.1*float64(cached) + 1.25*float64(total-cached) + 5*output
}

// A habit is something that a client does. Each run of a test has the same ones.
type habit struct {
	// callID, if set, is the id of every call. "none" leaves it out.
	callID string
	// retries and bestOf say how often a step is asked for twice, or goes on in a second run.
	retries, bestOf float64
	// note is added to the newest result only. clock is the role of the message that has the time in it.
	note  bool
	clock string
	// window is how many steps are sent, and summarizeAt how many there may be before the client sums them up.
	window, summarizeAt int
	// clearAfter is how many steps a result is sent for, before the client clears all but its first keep bytes.
	clearAfter, keep int
	// anyPrefix says that the client's provider caches every prefix.
	anyPrefix bool
}

var habits = map[string]habit{
	"plain":                      {},
	"reused ids":                 {callID: "call_0"},
	"missing ids":                {callID: "none"},
	"retries":                    {callID: "call_0", retries: 0.3},
	"best of n":                  {callID: "call_0", bestOf: 0.06},
	"note on the last":           {callID: "call_0", note: true},
	"clock in the system":        {callID: "call_0", clock: "system", retries: 0.1},
	"clock in the prompt":        {clock: "user", note: true},
	"sliding window":             {window: 12},
	"window with reused ids":     {callID: "call_0", window: 12, note: true},
	"note, any prefix cached":    {note: true, anyPrefix: true},
	"old results cleared":        {clearAfter: 14},
	"cleared, any prefix cached": {clearAfter: 20, anyPrefix: true},
	"old results cut to a third": {clearAfter: 20, keep: 1300, anyPrefix: true},
	"own summaries":              {callID: "call_0", summarizeAt: 30},
}

// A run is one conversation of a client.
type run struct {
	name    string
	random  *rand.Rand
	prompt  string
	steps   [][2]message
	made    int
	whole   float64
	pruned  float64
	visited map[string]bool
}

// step adds a call and its result. Many are the same in all runs, as when each reads the same files.
func (r *run) step(h habit) {
	r.made++
	path, text := "list", "a.py b.py"
	switch kind := r.random.Float64(); {
	case r.made == 1:
	case kind < 0.4:
		// No run reads a file twice, which gain would take for a recall.
		file := 2*r.made + r.random.IntN(2)
		path, text = fmt.Sprint("common", file), prose(file, 1000)
	case kind < 0.6:
		path, text = fmt.Sprint(r.name, r.made), "ok"
	default:
		path, text = fmt.Sprint(r.name, r.made), prose(r.random.IntN(1e6), 1000)
	}
	call := message{"type": "function", "function": message{"name": "read", "arguments": fmt.Sprintf(`{"path":%q}`, path)}}
	result := message{"role": "tool", "content": text}
	if id := h.callID; id != "none" {
		if id == "" {
			id = fmt.Sprint(r.name, "_", r.made)
		}
		call["id"] = id
		result["tool_call_id"] = id
	}
	r.steps = append(r.steps, [2]message{{"role": "assistant", "tool_calls": []message{call}}, result})
	if old := len(r.steps) - 1 - h.clearAfter; h.clearAfter > 0 && old >= 0 {
		r.steps[old][1] = maps.Clone(r.steps[old][1])
		whole := r.steps[old][1]["content"].(string)
		r.steps[old][1]["content"] = whole[:min(h.keep, len(whole))] + "[cleared]"
	}
	if h.window > 0 && len(r.steps) > h.window {
		r.steps = r.steps[1:]
	}
	if len(r.steps) == h.summarizeAt {
		r.prompt = fmt.Sprintf("So far %s has taken %d steps.", r.name, r.made)
		r.steps = r.steps[len(r.steps)-3:]
	}
}

func (r *run) body(h habit, clock int) []byte {
	head := map[string]string{"system": strings.Repeat("You are an agent. ", 200), "user": r.prompt}
	head[h.clock] = fmt.Sprintf("It is %d. %s", clock, head[h.clock])
	messages := []message{{"role": "system", "content": head["system"]}, {"role": "user", "content": head["user"]}}
	for _, step := range r.steps {
		messages = append(messages, step[:]...)
	}
	if last := len(messages) - 1; h.note && len(r.steps) > 0 {
		messages[last] = maps.Clone(messages[last])
		messages[last]["content"] = fmt.Sprintf("%s[%d steps left]", messages[last]["content"], 99-r.made)
	}
	body, _ := json.Marshal(message{"model": "claude-sonnet-4-5", "tools": []message{{"name": "read"}}, "messages": messages})
	return body
}

// exchange sends a body as the proxy does, and returns its branch and what the provider got.
func exchange(t *testing.T, m *Manager, request Request, usageOf func(sent []byte) []byte) (branchName string, sent []byte) {
	t.Helper()
	request.Source.Host = "proxy"
	request.Recall = true
	prepared, err := m.Prepare(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	sent = slices.Concat(prepared.Start, prepared.Rest)
	reply := Reply{Answered: true}
	if usageOf != nil {
		reply.Usage = usageOf(sent)
	}
	noteErr := prepared.Note(t.Context(), reply)
	if err := errors.Join(prepared.Failure, noteErr, prepared.Save(t.Context())); err != nil {
		t.Fatal(err)
	}
	return prepared.Branch(), sent
}

// claimedShare returns the share of the bill that gain says was saved, and how many branches there are.
func claimedShare(t *testing.T, store *objects.Store) (share float64, branches int) {
	t.Helper()
	repo := &branch.Repo{Store: store}
	defer repo.Close()
	tips, err := repo.Branches("")
	if err != nil {
		t.Fatal(err)
	}
	config, _ := settings.Layers{}.Resolve(nil)
	var sum gain.Sum
	for _, tip := range tips {
		s, err := repo.Open(tip.Name)
		if err == nil {
			err = sum.Add(s, config)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	total := sum.Report(nil).Total
	return total.Net / total.RawCost, len(tips)
}

// Runs of one task take their turns in a random order, across restarts.
func TestOrdinaryClientsCostNoMoreAndGainTellsTheTruth(t *testing.T) {
	const stepsEach = 36
	for name, h := range habits {
		t.Run(name, func(t *testing.T) {
			seed := xxh3.HashString(name)
			store := objects.Memory()
			manager := New(store, Options{})
			random := rand.New(rand.NewPCG(seed, 1))
			without := sharedCache{map[uint64]bool{}, h.anyPrefix}
			with := sharedCache{map[uint64]bool{}, h.anyPrefix}
			var all []*run
			start := func(from run) {
				from.name = fmt.Sprint("run", len(all))
				from.random = rand.New(rand.NewPCG(seed, uint64(2+len(all))))
				from.steps = slices.Clone(from.steps)
				from.visited = map[string]bool{}
				all = append(all, &from)
			}
			for range 4 {
				start(run{prompt: "Fix the failing test."})
			}

			var whole, pruned float64
			for clock := 0; ; clock++ {
				going := slices.DeleteFunc(slices.Clone(all), func(r *run) bool { return r.made == stepsEach })
				if len(going) == 0 {
					break
				}
				if random.IntN(40) == 0 {
					manager = New(store, Options{})
				}
				r := going[random.IntN(len(going))]
				body := r.body(h, clock)
				_, price := without.bill(body)
				r.whole += price
				whole += price
				on, _ := exchange(t, manager, Request{Body: body}, func(sent []byte) []byte {
					usage, price := with.bill(sent)
					r.pruned += price
					pruned += price
					return usage
				})
				r.visited[on] = true
				if len(all) < 8 && random.Float64() < h.bestOf {
					start(*r)
					all[len(all)-1].step(h)
				}
				if random.Float64() >= h.retries {
					r.step(h)
				}
			}

			for _, r := range all {
				if r.pruned > 1.10*r.whole || len(r.visited) > 5 {
					t.Errorf("%s cost %.2f of no pruning, on %d branches", r.name, r.pruned/r.whole, len(r.visited))
				}
			}
			claimed, branches := claimedShare(t, store)
			saved := 1 - pruned/whole
			t.Logf("%d runs on %d branches saved %.1f%%, and gain says %.1f%%", len(all), branches, 100*saved, 100*claimed)
			if math.Abs(claimed-saved) > 0.03 || branches < len(all) || branches > 3*len(all) {
				t.Fail()
			}
		})
	}
}

func TestAForkInheritsOnlyTheViewOfTheSharedPart(t *testing.T) {
	for _, request := range []Request{{}, {Branch: "fork", FindParent: true}, {Branch: "fork", Parent: "first"}} {
		manager := New(objects.Memory(), Options{})
		var sent [][]byte
		for reads := range 40 {
			_, body := exchange(t, manager, Request{Branch: "first", Body: reading(t, reads)}, nil)
			sent = append(sent, body)
		}
		swept := slices.IndexFunc(sent, func(body []byte) bool { return bytes.Contains(body, []byte("[jevctx")) })
		for _, reads := range []int{swept - 1, swept, 38} {
			request.Body = reading(t, reads)
			if request.Branch != "" {
				request.Branch += "+"
			}
			if on, body := exchange(t, manager, request, nil); on == "first" || !bytes.Equal(body, sent[reads]) {
				t.Errorf("after %d reads, %q is not sent what its parent was; the sweep came after %d", reads, on, swept)
			}
		}
	}
}
