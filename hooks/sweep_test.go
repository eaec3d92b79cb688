package hooks_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/jevctx/jevctx/hooks/internal/claude"
	"github.com/jevctx/jevctx/hooks/internal/health"
)

// A rewriter plays Claude Code with its plugin: it holds rows, writes them, and writes them again for a sweep.
type rewriter struct {
	caller
	session string
	rows    []row
	file    []row
	clock   time.Time
	// originals are the results as the tools gave them, by call id.
	originals map[string]string
}

type row struct {
	id, kind, reply string
	time            time.Time
	block           object
}

func newRewriter(t *testing.T) *rewriter {
	c := newCaller(t, claude.Host)
	t.Setenv("JEVCTX_BUFFER", "1")
	t.Setenv("JEVCTX_SWEEPS", "on")
	return &rewriter{caller: c, session: "s", clock: time.Now().Add(-time.Minute), originals: map[string]string{}}
}

func (r *rewriter) put(next row) {
	if r.clock = r.clock.Add(time.Millisecond); next.time.IsZero() {
		next.time = r.clock
	}
	next.id = fmt.Sprint("row", r.clock.UnixMilli())
	r.rows, r.file = append(r.rows, next), append(r.file, next)
}

// ask writes the transcript and sends an event.
func (r *rewriter) ask(event object) gjson.Result {
	r.Helper()
	var text strings.Builder
	var parent any
	for _, row := range r.file {
		line := object{"uuid": row.id, "parentUuid": parent, "sessionId": r.session, "type": row.kind, "timestamp": row.time}
		if parent = row.id; row.kind == "system" {
			line["subtype"], line["parentUuid"] = "compact_boundary", nil
		} else {
			line["message"] = object{"id": row.reply, "model": "claude-opus-5-6", "content": []object{row.block}}
		}
		check(r.T, json.NewEncoder(&text).Encode(line))
	}
	write(r.T, r.path, text.String())
	event["host_version"], event["path"], event["session"] = "1", r.path, r.session
	data, err := json.Marshal(event)
	check(r.T, err)
	answer := r.sendRaw(string(data))
	if answer.Get("error").Exists() {
		r.Fatalf("%v was answered with %s", event, answer.Raw)
	}
	return answer
}

// turn takes a prompt, sweeps if that is due, and reads two files. Unless faithful, the copies keep their text.
func (r *rewriter) turn(cache string, faithful bool) (swept bool) {
	r.Helper()
	swept = r.ask(object{"event": "due", "new_turn": true, "cache": cache}).Get("due").Bool()
	r.put(row{kind: "user", block: object{"type": "text", "text": "go on"}})
	var view gjson.Result
	if swept {
		view = r.ask(object{"event": "sweep", "new_turn": true, "cache": cache, "row": r.rows[len(r.rows)-1].id}).Get("view")
		held := r.rows
		r.put(row{kind: "system"})
		r.rows = nil
		for _, copied := range held {
			if text := view.Get(fmt.Sprint("results.", copied.block["tool_use_id"])); text.Exists() && faithful {
				copied.block = object{"type": "tool_result", "tool_use_id": copied.block["tool_use_id"], "content": text.Str}
			}
			if !strings.Contains(view.Get("drop_rows").Raw, copied.id) {
				r.put(copied)
			}
		}
	}
	for range 2 {
		id := fmt.Sprint("call", len(r.originals))
		for line := range 200 {
			r.originals[id] += fmt.Sprintf("Paragraph %d of %s goes on about nothing in particular.\n", line, id)
		}
		r.put(row{kind: "assistant", reply: id, block: object{"type": "thinking", "thinking": "hm", "signature": id}})
		r.put(row{kind: "assistant", reply: id, block: object{"type": "tool_use", "id": id, "name": "Read", "input": object{"file_path": id}}})
		r.put(row{kind: "user", block: object{"type": "tool_result", "tool_use_id": id, "content": r.originals[id]}})
	}
	r.put(row{kind: "assistant", reply: fmt.Sprint("end", len(r.originals)), block: object{"type": "text", "text": "Done."}})
	if swept {
		r.ask(object{"event": "swept", "view": view.Get("epoch").Int(), "row": r.rows[len(r.rows)-1].id})
	}
	r.ask(object{"event": "turn"})
	return swept
}

// results returns what the host would send, by call id.
func (r *rewriter) results() map[string]string {
	results := map[string]string{}
	for _, row := range r.rows {
		if id, isResult := row.block["tool_use_id"].(string); isResult {
			results[id] = row.block["content"].(string)
		}
	}
	return results
}

// fork goes on in a new file, which starts at the last rewrite.
func (r *rewriter) fork() {
	for i, row := range slices.Backward(r.file) {
		if row.kind == "system" {
			r.file = r.file[i:]
			break
		}
	}
	r.session += "f"
	r.path = filepath.Join(filepath.Dir(r.path), r.session+".jsonl")
}

func TestOriginalsComeBackAfterAnySweepsAndForks(t *testing.T) {
	for seed := range uint64(4) {
		r, random := newRewriter(t), rand.New(rand.NewPCG(seed, 0))
		r.turn("warm", true)
		for range 6 {
			if random.IntN(3) == 0 {
				r.fork()
			}
			r.turn([]string{"warm", "cold"}[random.IntN(2)], true)
		}
		// Whether a warm sweep pays is the planner's to say. A cold one is certain.
		r.turn("cold", true)
		if maps.Equal(r.results(), r.originals) {
			t.Fatalf("seed %d: nothing was swept", seed)
		}
		r.ask(object{"event": "command", "name": "jev", "text": "off"})
		if r.turn("warm", true); !maps.Equal(r.results(), r.originals) {
			t.Errorf("seed %d: with jevctx off, the host does not hold the originals", seed)
		}
		if r.turn("cold", true) || claude.Host.SweepsStopped(r.setup.Store) != "" {
			t.Errorf("seed %d: the host was asked for a needless rewrite, or taken to have failed one", seed)
		}
	}
}

func TestSweepsStopWhereTheHostIgnoresThem(t *testing.T) {
	r := newRewriter(t)
	tries := 0
	for range 6 {
		if r.turn("cold", false) {
			tries++
		}
	}
	if tries != 1 {
		t.Errorf("a sweep was tried %d times, want once", tries)
	}
	status := r.ask(object{"event": "command", "name": "jev"}).Get("text").Str
	if !strings.Contains(status, "0 results shortened") || !strings.Contains(status, "/compact") {
		t.Errorf("the status is:\n%s", status)
	}
	if _, logged := health.LastFailure(r.setup.Store); logged {
		t.Error("the host's fault was logged as a failure of the hook")
	}
	r.ask(object{"event": "command", "name": "jev", "text": "on"})
	if !r.turn("cold", true) || claude.Host.SweepsStopped(r.setup.Store) != "" {
		t.Error("/jev on did not start the sweeps again")
	}
}
