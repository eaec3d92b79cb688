package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jevctx/jevctx/branch/transcript/sample"
)

// manySessions measures the commands that read a whole store, on one of 1,500 sessions.
func (b *bench) manySessions() {
	filled := oncePerBuild(b, func() *session { return b.storeOf(1500) })
	besideBranch := func(name string, target limits, args ...string) {
		b.compare(name+", 1,500 sessions", target, func() (job, rival) {
			s := filled()
			return s.command(args...), rival{"jevctx branch", s.command("branch")}
		})
	}
	besideBranch("gain", limits{maxRatio: 3}, "gain")
	besideBranch("grep --all", limits{}, "grep", "--all", "Error")

	const name = "search cache, 1,500 sessions"
	if !b.Only.MatchString(name) {
		return
	}
	s := b.storeOf(1500)
	before := b.folderSize(s.store)
	b.run(s.command("grep", "--all", "Error"))
	added := b.folderSize(s.store) - before
	row{
		name: name, figure: megabytes(added), beside: "the store, " + megabytes(before),
		ratio: float64(added) / float64(before), limits: limits{maxRatio: 0.25},
	}.print()
}

// storeOf imports so many generated sessions into a new store.
func (b *bench) storeOf(count int) *session {
	folder := b.path("sessions")
	b.check(os.Mkdir(folder, 0o700))
	for i := range count {
		lines := sample.Session(uint64(i), 20+i%100)
		b.check(os.WriteFile(filepath.Join(folder, fmt.Sprintf("%d.jsonl", i)), bytes.Join(lines, nil), 0o600))
	}
	s := &session{bench: b, store: b.path("store")}
	b.run(s.command("import", folder))
	return s
}
