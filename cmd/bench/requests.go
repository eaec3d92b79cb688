package main

import (
	"context"
	"os"
	"time"

	"github.com/jevctx/jevctx/render/engine"
)

// withoutProxy measures the other ways of pruning a request, each with one more step than the last.
func (b *bench) withoutProxy() {
	for _, size := range []struct {
		name  string
		bytes int
	}{{"20 KB", smallRequest}, {"1 MB", 1e6}, {"10 MB", 10e6}} {
		b.enginePrune("Engine.Prune, "+size.name, size.bytes)
		b.compare("render -, "+size.name, limits{}, func() (job, rival) { return b.renderPiped(size.bytes) })
	}
	b.compare("wrap, start and exit", limits{}, func() (job, rival) {
		return b.jevctx(b.path("store"), "wrap", "--", "true"), nodeStart()
	})
}

// enginePrune measures the package that this program was built with, whichever binary was named.
func (b *bench) enginePrune(name string, size int) {
	if !b.Only.MatchString(name) {
		return
	}
	talk := newConversation(apis[0], 1, size)
	// The engine reads the user's settings, which may choose Jev.
	e := engine.Open(b.path("store"), engine.WithSetting("judge", "local"), engine.WithWarnings(b.check))
	var times []time.Duration
	for range 51 {
		body := talk.next()
		start := time.Now()
		_, err := e.Prune(context.Background(), "s", body)
		times = append(times, time.Since(start))
		b.check(err)
	}
	b.check(e.Close())
	versus(name, cost{time: median(times)}, inProcess, cost{time: b.nodeInProcess(talk.next())}, limits{}).print()
}

func (b *bench) renderPiped(size int) (job, rival) {
	talk := newConversation(apis[0], 1, size)
	j := b.jevctx(b.path("store"), "render", "-", "--branch", "s")
	j.stdin = b.file("request.json", talk.body())
	j.mustPrint = `"messages"`
	b.run(j)
	addStep := func() { b.check(os.WriteFile(j.stdin, talk.next(), 0o600)) }
	return j.after(addStep), nodeParse(j.stdin)
}
