package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jevctx/jevctx/branch/transcript/sample"
)

// logFile writes a log of so many lines, repeated so many times.
func (b *bench) logFile(lines, times int) string {
	var log bytes.Buffer
	b.check(sample.Log(&log, 1, lines))
	file, err := os.Create(b.path("test.log"))
	for range times {
		b.check(err)
		_, err = file.Write(log.Bytes())
	}
	b.check(errors.Join(err, file.Sync(), file.Close()))
	return file.Name()
}

// pruning returns a job that stores a log anew each time, in a store that already exists.
func (b *bench) pruning(args ...string) job {
	s := &session{bench: b, store: b.path("store")}
	s.run(s.command("prune", b.logFile(500, 1)))
	j := s.restoring(s.command(args...))
	j.mustPrint = "[jevctx"
	return j
}

func (b *bench) outputs() {
	b.compare("prune, 3,000 lines", limits{maxRatio: 0.5}, func() (job, rival) {
		return b.pruning("prune", b.logFile(3000, 1)), nodeStart()
	})
	b.compare("run, 3,000 lines", limits{}, func() (job, rival) {
		return b.pruning("run", "--", "cat", b.logFile(3000, 1)), nodeStart()
	})
	b.compare("output hook, 3,000 lines", limits{maxRatio: 0.5}, func() (job, rival) {
		log, err := os.ReadFile(b.logFile(3000, 1))
		b.check(err)
		event := map[string]any{
			"hook_event_name": "PostToolUse", "session_id": "s", "cwd": b.dir, "tool_name": "Bash", "tool_use_id": "toolu_1",
			"tool_input": map[string]string{"command": "go test -v ./..."}, "tool_response": map[string]string{"stdout": string(log), "stderr": ""},
		}
		return b.withInput(b.pruning("hook", "claude"), event, "[jevctx"), nodeStart()
	})
	// Each repeat lies far outside the compressor's window.
	const linesIn100MB = 3_400_000
	for _, c := range []struct {
		name   string
		times  int
		target limits
	}{{"prune, 100 MB", 1, limits{maxRatio: 1}}, {"prune, 1 GB", 10, limits{maxMemory: 200e6}}} {
		if !b.Only.MatchString(c.name) {
			continue
		}
		log := b.logFile(linesIn100MB, c.times)
		if b.comparesBuilds() {
			b.compareBuilds(c.name, func() job { return b.pruning("prune", log) })
			b.check(os.Remove(log))
			continue
		}
		var ours cost
		j := b.pruning("prune", log)
		if c.times == 1 {
			ours = b.measure(j)[0]
		} else {
			ours = b.run(j)
		}
		size := b.folderSize(log)
		r := versus(c.name, ours, "166 MB/s", cost{time: time.Duration(size) * time.Second / 166e6}, c.target)
		r.figure += fmt.Sprintf(", %.0f MB/s", float64(size)/1e6/ours.time.Seconds())
		r.print()
		b.check(os.Remove(log))
	}
}

func (b *bench) skills() {
	store := b.path("store")
	for _, c := range []struct {
		name   string
		count  int
		target limits
	}{{"skills search, 836 skills", 836, limits{maxRatio: 0.5}}, {"skills search, 8,360 skills", 8360, limits{}}} {
		b.compare(c.name, c.target, func() (job, rival) {
			dir := b.path("skills")
			task, err := sample.Skills(dir, c.count)
			b.check(err)
			return b.jevctx(store, "skills", "search", task, "--dir", dir, "--json"), nodeStart()
		})
	}
	b.compare("ask rerank, 480 passages", limits{}, func() (job, rival) {
		var passages []map[string]string
		for i, line := range sample.Session(1, 480) {
			passages = append(passages, map[string]string{"id": fmt.Sprint(i), "text": string(line[:min(len(line), 800)])})
		}
		return b.withInput(b.jevctx(store, "ask", "rerank"), map[string]any{"query": "which test failed", "candidates": passages}, "selected_ids"), nodeStart()
	})
	for _, command := range []string{"--version", "mcp"} {
		b.compare(command+", start and exit", limits{}, func() (job, rival) { return b.jevctx(store, command), nodeStart() })
	}
}
