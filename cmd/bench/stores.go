package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/jevctx/jevctx/branch/ingest/stream"
	"github.com/jevctx/jevctx/branch/transcript/sample"
	"github.com/jevctx/jevctx/objects"
)

// corpusFolder returns a folder of uncompressed sessions, so that git and jevctx start from the same bytes.
func (b *bench) corpusFolder() string {
	dir := b.path("corpus")
	add := func(name string, data []byte) {
		b.check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		b.check(os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	if b.Corpus == "" {
		for i := range 100 {
			add(fmt.Sprintf("%d.jsonl", i), bytes.Join(sample.Session(uint64(i), 20+i*i/12), nil))
		}
		return dir
	}
	b.check(fs.WalkDir(os.DirFS(b.Corpus), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		data, err := stream.Read(filepath.Join(b.Corpus, name), nil)
		add(strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".zst"), data)
		return err
	}))
	return dir
}

func (b *bench) corpus() {
	folder := sync.OnceValue(b.corpusFolder)
	s := &session{bench: b, store: b.path("store")}
	repository := b.path("git")
	both := func(judge string) (job, rival) {
		theirs := gitCommit(repository, folder())
		theirs.prepare = func() {
			b.check(os.RemoveAll(repository))
			b.gitInit(repository, folder())
		}
		return s.command("import", folder(), "--judge", judge).after(s.empty), theirs
	}
	b.compare("corpus import --judge none", limits{maxRatio: 1}, func() (job, rival) { return both("none") })
	b.compare("corpus import --judge local", limits{}, func() (job, rival) { return both("local") })
	if !b.Only.MatchString("corpus gc") && !b.Only.MatchString("corpus size after gc") {
		return
	}
	if b.comparesBuilds() {
		b.compareBuilds("corpus gc", func() job {
			filled := &session{bench: b, store: b.path("store")}
			b.run(filled.command("import", folder(), "--judge", "none"))
			return filled.restoring(filled.command("gc"))
		})
		return
	}
	ours, theirs := both("none")
	b.run(ours)
	b.run(theirs.job)
	versus("corpus gc", b.run(s.command("gc")), "git gc", b.run(git(repository, folder(), []string{"gc", "-q"}).job), limits{}).print()
	source := b.folderSize(folder())
	size := b.folderSize(s.store)
	packed := b.folderSize(filepath.Join(repository, "objects"))
	share := func(size int64) string {
		return fmt.Sprintf("%s (%.1f%%)", megabytes(size), 100*float64(size)/float64(source))
	}
	row{
		name: "corpus size after gc, of " + megabytes(source), figure: share(size), beside: "git packed, " + share(packed),
		ratio: float64(size) / float64(packed), limits: limits{maxRatio: 1},
	}.print()
}

// usedStore returns a store that has seen so many imports, each by its own process, of 20 turns a session.
func (b *bench) usedStore(imports int) string {
	store := b.path("store")
	var s *session
	for i := range imports {
		if i%20 == 0 {
			s = b.newSession(sample.Session(uint64(1000+i), 60), 20)
		}
		s.addTurn()
		b.run(b.jevctx(store, "import", s.file))
	}
	return store
}

// largeStore fills a store through the library, since importing the 6 GB that leave 1 GB would take minutes.
// Its objects, links and refs are as many as real sessions of that size would leave.
func (b *bench) largeStore() string {
	store := objects.Open(b.usedStore(19))
	defer store.Close()
	random := rand.NewChaCha8([32]byte{})
	const sessions, messages, size = 4000, 400, 560
	for first := 0; first < sessions; first += 50 {
		var batch objects.Batch
		for i := first; i < first+50; i++ {
			data := make([]byte, messages*size)
			_, _ = random.Read(data)
			var id objects.ID
			for n := range messages {
				id = batch.Put(objects.Message, data[n*size:][:size])
				if n%3 == 0 {
					batch.Link(objects.Sum(objects.Text, id[:]), id)
				}
			}
			batch.SetRef(fmt.Sprint("branch/filler-", i), fmt.Appendf(nil, `{"head":%q,"source":{"path":"/sessions/%[1]s.jsonl"}}`, id))
		}
		b.check(store.Write(context.Background(), &batch))
		b.check(store.Tidy())
	}
	return store.Dir()
}

// growth measures the same commands in a new store and in older ones.
func (b *bench) growth() {
	seed := uint64(0)
	oneMoreTurn := func(store string) job {
		s := b.newSession(sample.Session(seed, 200), mostRepeats)
		s.store = store
		return s.imported().importing().after(s.addTurn)
	}
	newSession := func(store string) job {
		j := b.jevctx(store, "import", "")
		next := seed << 20
		return j.after(func() {
			next++
			j.commands[0][len(j.commands[0])-1] = b.file("session.jsonl", bytes.Join(sample.Session(next, 40), nil))
		})
	}
	for _, older := range []struct {
		name  string
		store func() string
	}{{"after 2,000 imports", func() string { return b.usedStore(1999) }}, {"in a 1 GB store", b.largeStore}} {
		store := oncePerBuild(b, older.store)
		compare := func(what string, importing func(string) job) {
			b.compare(what+", "+older.name, limits{maxRatio: 1.5}, func() (job, rival) {
				seed++
				return importing(store()), rival{"after 20 imports", importing(b.usedStore(19))}
			})
		}
		compare("import one more turn", oneMoreTurn)
		compare("import a new session", newSession)
		compare("prune", func(store string) job { return b.jevctx(store, "prune", b.logFile(3000, 1)) })
	}
}
